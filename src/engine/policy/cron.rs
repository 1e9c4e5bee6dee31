//! A schedule in the five fields of standard cron, read as a CronJob reads it.

use std::sync::LazyLock;

use croner::parser::CronParser;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use regex::Regex;
use serde::Deserialize;

/// No change of daylight saving moves the clock further.
const LARGEST_SHIFT: SignedDuration = SignedDuration::from_hours(2);
const FIELD_ERRORS: [&str; 5] = [
    "the minute must be 0-59",
    "the hour must be 0-23",
    "the day must be 1-31",
    "the month must be 1-12 or Jan-Dec",
    "the day of the week must be 0-7 or Sun-Sat, with ranges in that order",
];

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Cron {
    pub text: String,
    schedule: croner::Cron,
}

impl TryFrom<String> for Cron {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let parser = CronParser::builder().sloppy_ranges(true).build();
        let schedule = match text.split_whitespace().collect::<Vec<_>>()[..] {
            [name] if name.starts_with('@') => (parser.parse(name))
                .map_err(|_| "expected @hourly, @daily, @weekly, @monthly or @yearly")?,
            [minute, hour, day, month, weekday] => {
                let (month, weekday) = (respell(0..1, month), respell(1..4, weekday));
                let fields = [minute, hour, day, &month, &weekday];
                // The crate's errors do not name the field, so each is tried alone.
                let is_invalid = |&index: &usize| {
                    let mut alone = ["*"; 5];
                    alone[index] = fields[index];
                    parser.parse(&alone.join(" ")).is_err()
                };
                (parser.parse(&fields.join(" ")))
                    .map_err(|_| FIELD_ERRORS[(0..5).find(is_invalid).unwrap_or(4)])?
            }
            _ => {
                return Err(
                    "expected five fields (minute, hour, day, month, day of the week), \
                            such as \"0 22 * * Mon-Thu\"",
                );
            }
        };
        let cron = Self { text, schedule };
        let first = cron.next_after(Timestamp::UNIX_EPOCH, &TimeZone::UTC);
        first.map(|_| cron).ok_or("that day never comes")
    }
}

/// Rewrites what stored policies may hold and the crate would refuse or misread: `March`, and the
/// weekdays `Sun-Sun`, `Fri-0`, and `1/3`, which ends on Saturday.
fn respell(rules: std::ops::Range<usize>, field: &str) -> String {
    static RULES: LazyLock<[(Regex, &str); 4]> = LazyLock::new(|| {
        [
            (r"([A-Z]{3})[A-Z]+", "$1"),
            (r"\b([1-7]|MON|TUE|WED|THU|FRI|SAT)-0\b", "$1-7"),
            (r"\b(0|SUN)-SUN\b", "0-0"),
            (r"(^|,)([0-6]|[A-Z]{3})/", "$1$2-6/"),
        ]
        .map(|(pattern, new)| (Regex::new(pattern).expect("a test uses it"), new))
    });
    let apply = |field: String, (old, new): &(Regex, &str)| old.replace_all(&field, *new).into();
    RULES[rules].iter().fold(field.to_uppercase(), apply)
}

impl Cron {
    /// The first time that it names after `moment`. A time that daylight saving skips comes that
    /// much later, and one that it repeats comes once, at its first pass.
    pub fn next_after(&self, moment: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
        let earliest = zone.to_datetime(moment).saturating_sub(LARGEST_SHIFT);
        let next = |time: &_| self.schedule.find_next_occurrence(time, false).ok();
        std::iter::successors(next(&earliest), next)
            .filter_map(|time| zone.to_timestamp(time).ok())
            .find(|time| *time > moment)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The days of March 2026, which begins on a Sunday, that `text` names up to the 14th.
    fn days(text: &str) -> Vec<i8> {
        let cron = Cron::try_from(text.to_owned()).unwrap();
        let start = "2026-02-28T23:59:59Z".parse().unwrap();
        std::iter::successors(Some(start), |time| cron.next_after(*time, &TimeZone::UTC))
            .skip(1)
            .map(|time| TimeZone::UTC.to_datetime(time))
            .take_while(|time| time.month() == 3 && time.day() <= 14)
            .map(|time| time.day())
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
            ("0 22 4 February-March *", &[4]),
            ("0 22 * * Sat-0", &[1, 7, 8, 14]),
            ("0 22 * * Sun-Sun", &[1, 8]),
            ("0 22 * * Mon/2,Tue", &[2, 3, 4, 6, 9, 10, 11, 13]),
            ("0 22 2/5 * ?", &[2, 7, 12]),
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
