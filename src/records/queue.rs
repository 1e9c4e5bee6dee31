//! The queue: the clusters whose Start was lately refused for a reason that passes. It is a record
//! for people, and no verdict reads it.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::clip;
use super::store::{Record, Unreadable, parse_rows, rows_to_json};
use crate::engine::model::ObjectId;

/// A cluster leaves the queue when nothing has retried for this long.
const LIFETIME: SignedDuration = SignedDuration::from_mins(35);
/// A retry that brings no news is stored only this often, to spare etcd.
const RENEWAL: SignedDuration = SignedDuration::from_mins(5);
const LONGEST_TEXT: usize = 250;
/// Under a ConfigMap's 1 MiB.
const MOST_BYTES: usize = 900_000;

/// The latest answer to each cluster's Start. An admission is kept too, so that a refusal which
/// another replica stores late cannot put the cluster back.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Queue(BTreeMap<String, Answered>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Answered {
    cluster: String,
    time: Timestamp,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    queued: Option<Queued>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Queued {
    /// A version, `class NAME`, or `new machines`.
    pub asks: String,
    /// The first refusal of this request.
    pub since: Timestamp,
    pub rule: String,
    pub waits_for: String,
}

impl Queue {
    /// The queue in an object of saved state, if that is its ConfigMap.
    pub fn saved_in(object: &Value) -> Option<Self> {
        let json = object["data"][Self::KEY].as_str()?;
        (object["metadata"]["name"] == Self::NAME).then(|| Self::parse(json).ok())?
    }

    /// What `cluster` waits for, if it is queued.
    pub fn of(&self, cluster: &ObjectId, now: Timestamp) -> Option<&Queued> {
        let answered = self.0.get(&cluster.to_string())?;
        answered.queued.as_ref().filter(|_| answered.is_recent(now))
    }

    /// Notes a refusal, or with `None` an admission.
    pub fn note(&mut self, cluster: &ObjectId, queued: Option<Queued>, time: Timestamp) {
        let clipped = |queued: Queued| Queued {
            asks: clip(&queued.asks, LONGEST_TEXT).to_owned(),
            waits_for: clip(&queued.waits_for, LONGEST_TEXT).to_owned(),
            ..queued
        };
        self.add(Answered {
            cluster: cluster.to_string(),
            time,
            queued: queued.map(clipped),
        });
    }

    fn add(&mut self, mut new: Answered) {
        if let Some(old) = self.0.get(&new.cluster) {
            if let Some((old, new)) = old.queued.as_ref().zip(new.queued.as_mut())
                && old.asks == new.asks
            {
                new.since = new.since.min(old.since);
            }
            let age = new.time.duration_since(old.time);
            let is_retry = new.queued.is_some() && new.queued == old.queued;
            if age.is_negative() || is_retry && age < RENEWAL {
                return;
            }
        }
        self.0.insert(new.cluster.clone(), new);
    }
}

impl Answered {
    fn is_recent(&self, now: Timestamp) -> bool {
        now.duration_since(self.time) < LIFETIME
    }
}

impl Record for Queue {
    const NAME: &str = "upgrade-guard-queue";
    const KEY: &str = "queue.json";

    fn parse(json: &str) -> Result<Self, Unreadable> {
        let rows = parse_rows::<Answered>(json)?.into_iter();
        Ok(Self(rows.map(|row| (row.cluster.clone(), row)).collect()))
    }

    /// If they do not all fit, those that have waited longest are kept.
    fn to_json(&self) -> String {
        let mut rows: Vec<_> = self.0.values().collect();
        rows.sort_by_key(|row| (row.queued.as_ref()).map_or(Timestamp::MAX, |queued| queued.since));
        let mut bytes = 0;
        rows.retain(|row| {
            bytes += serde_json::json!(row).to_string().len() + 1;
            bytes < MOST_BYTES
        });
        rows_to_json(&rows)
    }

    fn merge(&mut self, other: Self) {
        other.0.into_values().for_each(|row| self.add(row));
    }

    fn expire(&mut self, now: Timestamp) {
        self.0.retain(|_, row| row.is_recent(now));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::model::GroupKind;

    fn minute(number: i64) -> Timestamp {
        "2026-03-01T12:00:00Z".parse::<Timestamp>().unwrap() + SignedDuration::from_mins(number)
    }

    fn cluster(name: &str) -> ObjectId {
        ObjectId::new(GroupKind::new("cluster.x-k8s.io", "Cluster"), "fleet", name)
    }

    /// What one replica has to store after one answer.
    fn answer(name: &str, asks: Option<&str>, time: Timestamp) -> Queue {
        let queued = asks.map(|asks| Queued {
            asks: asks.to_owned(),
            since: time,
            rule: "too-many-rollouts".to_owned(),
            waits_for: "no slot".to_owned(),
        });
        let mut queue = Queue::default();
        queue.note(&cluster(name), queued, time);
        queue
    }

    #[test]
    fn retries_keep_a_place_and_silence_or_another_request_ends_it() {
        let since = |queue: &Queue, now| Some(queue.of(&cluster("a"), minute(now))?.since);
        let mut queue = answer("a", Some("v1.33.4"), minute(0));
        let stored = r#"{"format": 1, "rows": [{"cluster": "Cluster fleet/a", "time": "2026-03-01T12:00:00Z",
            "queued": {"asks": "v1.33.4", "since": "2026-03-01T12:00:00Z", "rule": "too-many-rollouts", "waitsFor": "no slot"}}]}"#;
        queue.merge(answer("a", Some("v1.33.4"), minute(4)));
        assert_eq!(queue, Queue::parse(stored).unwrap());
        assert_eq!(queue, Queue::parse(&queue.to_json()).unwrap());
        assert_eq!(
            [34, 35].map(|now| since(&queue, now)),
            [Some(minute(0)), None]
        );

        queue.merge(answer("a", Some("v1.33.4"), minute(30)));
        assert_eq!(since(&queue, 60), Some(minute(0)));
        queue.merge(answer("a", Some("v1.33.5"), minute(31)));
        assert_eq!(since(&queue, 60), Some(minute(31)));
    }

    #[test]
    fn an_admission_outranks_an_earlier_refusal_that_is_stored_after_it() {
        let mut queue = answer("a", None, minute(1));
        queue.merge(answer("a", Some("v1.33.4"), minute(0)));
        assert_eq!(queue.of(&cluster("a"), minute(2)), None);
    }

    #[test]
    fn a_queue_too_long_for_a_config_map_keeps_its_head() {
        let mut queue = Queue::default();
        for number in 0..3000 {
            let time = minute(0) + SignedDuration::from_millis(number);
            queue.merge(answer(&number.to_string(), Some(&"\"".repeat(999)), time));
        }
        let json = queue.to_json();
        assert!(json.len() < 1_000_000, "{}", json.len());
        let stored = Queue::parse(&json).unwrap();
        let is_kept = |name| stored.of(&cluster(name), minute(1)).is_some();
        assert_eq!(["0", "999", "2999"].map(is_kept), [true, true, false]);
    }
}
