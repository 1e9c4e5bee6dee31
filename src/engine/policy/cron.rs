//! A schedule in the five fields of standard cron, read as a CronJob reads it.
//!
//! `jiff-cron` speaks another dialect: it has a field for seconds, counts weekdays from Sunday as 1,
//! and wants both fields for the day to match. So it parses, and the walk over the calendar is here.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ToSpan};
use jiff_cron::{Schedule, TimeUnitSpec};
use serde::Deserialize;

const WEEKDAYS: [&str; 7] = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
/// The longest wait for a day that exists: from one 29 February to the next, across a century.
const HORIZON_DAYS: usize = 8 * 366;
/// No change of daylight saving moves the clock further.
const LARGEST_SHIFT: SignedDuration = SignedDuration::from_hours(2);

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Cron {
    pub text: String,
    fields: Schedule,
    /// Both the day of the month and the day of the week are given, so either will do.
    either_day: bool,
}

impl TryFrom<String> for Cron {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let parse = |dialect: &str, fault: &str| dialect.parse().map_err(|_| fault.to_owned());
        let (fields, either_day) = match text.split_whitespace().collect::<Vec<_>>()[..] {
            [name] if name.starts_with('@') => {
                let fault = "expected @hourly, @daily, @weekly, @monthly or @yearly";
                (parse(name, fault)?, false)
            }
            [minute, hour, day, month, weekday] => {
                // The crate's errors do not name the field, so each is tried alone.
                for (alone, fault) in [
                    (format!("0 {minute} * * * *"), "the minute must be 0-59"),
                    (format!("0 0 {hour} * * *"), "the hour must be 0-23"),
                    (format!("0 0 0 {day} * *"), "the day must be 1-31"),
                ] {
                    parse(&alone, fault)?;
                }
                let weekdays = weekdays(weekday).ok_or(
                    "the day of the week must be 0-7 or Sun-Sat, with ranges in that order",
                )?;
                let all = format!("0 {minute} {hour} {day} {month} {weekdays}");
                let is_given = |field| !matches!(field, "*" | "?");
                (
                    parse(&all, "the month must be 1-12 or Jan-Dec")?,
                    is_given(day) && is_given(weekday),
                )
            }
            _ => {
                return Err(
                    "expected five fields (minute, hour, day, month, day of the week), \
                            such as \"0 22 * * Mon-Thu\""
                        .into(),
                );
            }
        };
        let cron = Self {
            text,
            fields,
            either_day,
        };
        match cron.next_after(Timestamp::UNIX_EPOCH, &TimeZone::UTC) {
            Some(_) => Ok(cron),
            None => Err("that day never comes".into()),
        }
    }
}

/// A standard field for the day of the week, where 0 and 7 are Sunday, as a list of names.
fn weekdays(field: &str) -> Option<String> {
    let number = |day: &str| {
        let named = WEEKDAYS.iter().position(|it| it.eq_ignore_ascii_case(day));
        named.or_else(|| day.parse().ok().filter(|day| *day <= 7))
    };
    let mut names = Vec::new();
    for item in field.split(',') {
        let (range, step) = match item.split_once('/') {
            Some((range, step)) => (range, Some(step.parse().ok().filter(|step| *step > 0)?)),
            None => (item, None),
        };
        let (first, last) = match range.split_once('-') {
            Some((first, last)) => match (number(first)?, number(last)?) {
                (first @ 1.., 0) => (first, 7),
                (first, last) => (first <= last).then_some((first, last))?,
            },
            None if matches!(range, "*" | "?") => (0, 6),
            None => number(range).map(|day| (day, step.map_or(day, |_| day.max(6))))?,
        };
        let days = (first..=last).step_by(step.unwrap_or(1));
        names.extend(days.map(|day| WEEKDAYS[day % 7]));
    }
    Some(names.join(","))
}

impl Cron {
    /// The first time that it names after `moment`. A time that daylight saving skips comes that
    /// much later, and one that it repeats comes once, at its first pass.
    pub fn next_after(&self, moment: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
        let earliest = zone.to_datetime(moment).saturating_sub(LARGEST_SHIFT);
        let times_on = |date: Date| {
            self.fields.hours().iter().flat_map(move |hour| {
                let minutes = self.fields.minutes().iter();
                minutes.map(move |minute| date.at(hour as i8, minute as i8, 0, 0))
            })
        };
        let days = earliest.date().series(1.day()).take(HORIZON_DAYS);
        days.filter(|date| self.names(*date))
            .flat_map(times_on)
            .filter(|time| *time >= earliest)
            .filter_map(|time| zone.to_timestamp(time).ok())
            .find(|time| *time > moment)
    }

    fn names(&self, date: Date) -> bool {
        let fields = &self.fields;
        let day = fields.days_of_month().includes(date.day() as u32);
        let weekday = date.weekday().to_sunday_one_offset() as u32;
        let weekday = fields.days_of_week().includes(weekday);
        fields.months().includes(date.month() as u32)
            && (day && weekday || self.either_day && (day || weekday))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The days of March 2026, which begins on a Sunday, that `text` names up to the 14th.
    fn days(text: &str) -> Vec<i8> {
        let cron = Cron::try_from(text.to_owned()).unwrap();
        let start = "2026-02-28T23:59:59Z".parse().unwrap();
        std::iter::successors(Some(start), |it| cron.next_after(*it, &TimeZone::UTC))
            .skip(1)
            .map(|it| TimeZone::UTC.to_datetime(it))
            .take_while(|it| it.month() == 3 && it.day() <= 14)
            .map(|it| it.day())
            .collect()
    }

    #[test]
    fn days_are_numbered_and_combined_as_in_standard_cron() {
        for (text, expected) in [
            ("0 0 * * 0", &[1, 8][..]),
            ("0 0 * * 7", &[1, 8]),
            ("@weekly", &[1, 8]),
            ("0 22 * * 1", &[2, 9]),
            ("0 22 * * 1-4", &[2, 3, 4, 5, 9, 10, 11, 12]),
            ("0 22 * * Mon-Thu", &[2, 3, 4, 5, 9, 10, 11, 12]),
            ("0 22 * * 6-7", &[1, 7, 8, 14]),
            ("0 22 * * SAT-SUN", &[1, 7, 8, 14]),
            ("0 22 ? Mar tue,5", &[3, 6, 10, 13]),
            ("0 22 * * */3", &[1, 4, 7, 8, 11, 14]),
            ("0 22 * * 1/3", &[2, 5, 9, 12]),
            (" 0  22 4,5 * * ", &[4, 5]),
            ("0 22 4 * Mon", &[2, 4, 9]),
            ("0 22 * Apr *", &[]),
        ] {
            assert_eq!(days(text), expected, "{text}");
        }
    }

    #[test]
    fn a_bad_schedule_names_its_fault() {
        for (text, fault) in [
            ("", "five fields"),
            ("0 0 22 * * Mon", "five fields"),
            ("TZ=UTC 0 22 * * *", "five fields"),
            ("60 22 * * *", "minute"),
            ("*/0 22 * * *", "minute"),
            ("0 24 * * *", "hour"),
            ("0 22-2 * * *", "hour"),
            ("0 22 0 * *", "the day must"),
            ("0 22 * 13 *", "month"),
            ("0 22 * * 8", "day of the week"),
            ("0 22 * * Fri-Mon", "day of the week"),
            ("0 22 * * */0", "day of the week"),
            ("0 22 * * Mon,", "day of the week"),
            ("0 22 30 2 *", "never"),
            ("@often", "@daily"),
        ] {
            let error = Cron::try_from(text.to_owned()).unwrap_err();
            assert!(error.contains(fault), "{text}: {error}");
        }
    }

    #[test]
    fn daylight_saving_neither_skips_nor_repeats_a_time() {
        let zone = TimeZone::get("America/New_York").unwrap();
        for (text, after, expected) in [
            ("30 2 * * *", "2026-03-08T00:00Z", "2026-03-08T07:30Z"),
            ("30 2 * * *", "2026-03-08T07:10Z", "2026-03-08T07:30Z"),
            ("30 2 * * *", "2026-03-08T07:30Z", "2026-03-09T06:30Z"),
            ("30 1 * * *", "2026-11-01T00:00Z", "2026-11-01T05:30Z"),
            ("30 1 * * *", "2026-11-01T05:30Z", "2026-11-02T06:30Z"),
            ("0 0 29 2 *", "2096-03-01T00:00Z", "2104-02-29T05:00Z"),
        ] {
            let cron = Cron::try_from(text.to_owned()).unwrap();
            let next = cron.next_after(after.parse().unwrap(), &zone);
            assert_eq!(next, Some(expected.parse().unwrap()), "{text}, {after}");
        }
    }
}
