//! The record of refusals: daily counts for each rule and asker, bounded in size and in age.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::store::{Record, Unreadable, parse_rows, rows_to_json};
use super::{Entry, Fate, clip};

pub const RETENTION_DAYS: u16 = 14;
/// Stands for the askers that came when the ledger was full.
const OTHERS: &str = "(others)";

// Together these keep the worst case under a ConfigMap's 1 MiB.
const MOST_ROWS: usize = 300;
const MOST_NAMESPACES: usize = 8;
const LONGEST_TEXT: usize = 350;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ledger {
    rows: Vec<RefusalRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RefusalRow {
    pub rule: String,
    pub user: String,
    /// By UTC date.
    days: BTreeMap<Date, RefusalCounts>,
    /// The first few in which this happened.
    pub namespaces: BTreeSet<String>,
    pub last_time: Timestamp,
    pub last_message: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RefusalCounts {
    pub refused: u64,
    pub would_refuse: u64,
}

impl Record for Ledger {
    const NAME: &str = "upgrade-guard-refusals";
    const KEY: &str = "refusals.json";

    fn parse(json: &str) -> Result<Self, Unreadable> {
        parse_rows(json).map(|rows| Self { rows })
    }

    fn to_json(&self) -> String {
        rows_to_json(&self.rows)
    }

    /// Adds their counts.
    fn merge(&mut self, other: Self) {
        other.rows.into_iter().for_each(|row| self.add_row(row));
    }

    fn expire(&mut self, now: Timestamp) {
        self.keep_last(RETENTION_DAYS, now);
    }
}

impl Ledger {
    pub fn rows(&self) -> &[RefusalRow] {
        &self.rows
    }

    /// Counts the entry if it is a refusal, made or not.
    pub fn add(&mut self, entry: &Entry) {
        let counts = RefusalCounts {
            refused: (entry.fate == Fate::Refused).into(),
            would_refuse: (entry.fate == Fate::WouldRefuse).into(),
        };
        if counts == RefusalCounts::default() {
            return;
        }
        let text = |text| clip(text, LONGEST_TEXT).replace(char::is_control, " ");
        self.add_row(RefusalRow {
            rule: entry.rule.to_owned(),
            user: text(entry.user),
            days: [(date(entry.time), counts)].into(),
            namespaces: entry
                .object
                .namespace
                .iter()
                .map(|namespace| clip(namespace, 63).to_owned())
                .collect(),
            last_time: entry.time,
            last_message: text(entry.headline),
        });
    }

    /// Keeps today and the `days` whole days before it.
    pub fn keep_last(&mut self, days: u16, now: Timestamp) {
        let start = now.checked_sub(SignedDuration::from_hours(24 * i64::from(days)));
        let first = start.map_or(Date::MIN, date);
        self.rows.retain_mut(|row| {
            row.days.retain(|day, _| *day >= first);
            !row.days.is_empty()
        });
    }

    fn add_row(&mut self, mut new: RefusalRow) {
        if self.rows.len() >= MOST_ROWS && !self.rows.iter().any(|row| row.is_about(&new)) {
            OTHERS.clone_into(&mut new.user);
        }
        match self.rows.iter_mut().find(|row| row.is_about(&new)) {
            Some(row) => row.absorb(new),
            None => self.rows.push(new),
        }
    }
}

impl RefusalRow {
    pub fn total(&self) -> RefusalCounts {
        self.days
            .values()
            .fold(RefusalCounts::default(), |sum, day| sum.plus(*day))
    }

    fn is_about(&self, other: &Self) -> bool {
        self.user == other.user && self.rule == other.rule
    }

    fn absorb(&mut self, other: Self) {
        for (day, counts) in other.days {
            let sum = self.days.entry(day).or_default();
            *sum = sum.plus(counts);
        }
        for namespace in other.namespaces {
            if self.namespaces.len() < MOST_NAMESPACES {
                self.namespaces.insert(namespace);
            }
        }
        if other.last_time >= self.last_time {
            (self.last_time, self.last_message) = (other.last_time, other.last_message);
        }
    }
}

impl RefusalCounts {
    pub fn all(self) -> u64 {
        self.refused.saturating_add(self.would_refuse)
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            refused: self.refused.saturating_add(other.refused),
            would_refuse: self.would_refuse.saturating_add(other.would_refuse),
        }
    }
}

fn date(time: Timestamp) -> Date {
    Offset::UTC.to_datetime(time).date()
}

#[cfg(test)]
mod tests {
    use k8s_openapi::api::core::v1::ObjectReference;

    use super::*;

    fn day(number: i64) -> Timestamp {
        "2026-03-01T12:00:00Z".parse::<Timestamp>().unwrap()
            + SignedDuration::from_hours(24 * number)
    }

    fn add(ledger: &mut Ledger, user: &str, namespace: &str, fate: Fate, time: Timestamp) {
        let object = ObjectReference {
            namespace: Some(namespace.to_owned()),
            ..ObjectReference::default()
        };
        ledger.add(&Entry {
            object: &object,
            user,
            rule: "pool-upgrading",
            fate,
            headline: user,
            overridden: None,
            time,
        });
    }

    #[test]
    fn counts_of_two_replicas_add_up_in_the_stored_format() {
        let (mut one, mut other) = (Ledger::default(), Ledger::default());
        add(&mut one, "flux", "a", Fate::WouldRefuse, day(1));
        add(&mut one, "flux", "a", Fate::Warned, day(1));
        add(&mut other, "flux", "b", Fate::WouldRefuse, day(1));
        add(&mut other, "flux", "b", Fate::Refused, day(0));
        one.merge(other);
        let stored = r#"{"format": 1, "rows": [{"rule": "pool-upgrading", "user": "flux",
            "days": {"2026-03-01": {"refused": 1, "wouldRefuse": 0},
                     "2026-03-02": {"refused": 0, "wouldRefuse": 2}},
            "namespaces": ["a", "b"], "lastTime": "2026-03-02T12:00:00Z", "lastMessage": "flux"}]}"#;
        assert_eq!(one, Ledger::parse(stored).unwrap());
        assert_eq!(one, Ledger::parse(&one.to_json()).unwrap());
    }

    #[test]
    fn a_refusal_is_kept_for_the_retention_and_no_longer() {
        let mut ledger = Ledger::default();
        add(&mut ledger, "flux", "a", Fate::Refused, day(0));
        ledger.keep_last(RETENTION_DAYS, day(14));
        assert_eq!(ledger.rows().len(), 1);
        ledger.keep_last(RETENTION_DAYS, day(15));
        assert_eq!(ledger.rows(), []);
    }

    #[test]
    fn the_worst_case_fits_a_config_map_and_loses_no_count() {
        let mut ledger = Ledger::default();
        for user in 0..400 {
            let user = format!("{user}{}", "\"".repeat(400));
            for number in 0..=i64::from(RETENTION_DAYS) {
                add(
                    &mut ledger,
                    &user,
                    &format!("{number:063}"),
                    Fate::Refused,
                    day(number),
                );
            }
        }
        assert!(
            ledger.to_json().len() < 1_000_000,
            "{}",
            ledger.to_json().len()
        );
        assert_eq!(ledger.rows().last().unwrap().user, OTHERS);
        let counted: u64 = ledger.rows().iter().map(|row| row.total().refused).sum();
        assert_eq!(counted, 400 * 15);
    }

    #[test]
    fn a_newer_format_is_told_from_damage() {
        assert!(matches!(
            Ledger::parse(r#"{"format": 2}"#),
            Err(Unreadable::Newer(2))
        ));
        assert!(matches!(
            Ledger::parse(r#"{"format": 1}"#),
            Err(Unreadable::Damaged(_))
        ));
    }
}
