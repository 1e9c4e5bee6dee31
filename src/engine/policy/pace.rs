//! How many rollouts may start, and when. The doc comments become the CRD's descriptions.

use std::num::NonZeroU32;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de::Error};

use super::cron::Cron;
use super::{GuardPolicy, Length, PolicySpec};

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Limits {
    /// The most machines that one edit may replace.
    pub machines_per_edit: Option<NonZeroU32>,
    /// The most clusters in which one edit may start a rollout.
    pub clusters_per_edit: Option<NonZeroU32>,
    /// The most clusters that may be upgrading or replacing machines at one time.
    pub clusters_at_once: Option<NonZeroU32>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Window {
    /// When it opens, in the five fields of cron, such as "0 22 * * Mon-Thu".
    #[schemars(with = "String")]
    pub schedule: Cron,
    /// How long it stays open, such as 6h.
    pub duration: Length,
    /// The schedule's IANA time zone, such as America/New_York. Default: UTC.
    #[serde(default, deserialize_with = "zone")]
    #[schemars(with = "Option<String>")]
    time_zone: Option<TimeZone>,
}

impl Window {
    pub fn zone(&self) -> TimeZone {
        self.time_zone.clone().unwrap_or(TimeZone::UTC)
    }

    /// When it opened, if it is open at `now`, and else when it next opens.
    fn opening(&self, now: Timestamp) -> Option<Timestamp> {
        let since = now.saturating_sub(self.duration.0).ok()?;
        self.schedule.next_after(since, &self.zone())
    }
}

/// From the built-in data alone, so that `check` and the webhook agree on any machine.
fn zone<'de, D: Deserializer<'de>>(text: D) -> Result<Option<TimeZone>, D::Error> {
    let zones = jiff::tz::TimeZoneDatabase::bundled();
    let find = |name: String| zones.get(&name).ok().filter(|zone| !zone.is_unknown());
    let fault = || D::Error::custom("expected an IANA time zone, such as Europe/Berlin or UTC");
    let name = Option::deserialize(text)?;
    name.map(|name| find(name).ok_or_else(fault)).transpose()
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Freeze {
    /// When it begins, such as 2031-11-25T00:00:00Z. Without it: at once.
    #[serde(default, deserialize_with = "optional_time")]
    #[schemars(with = "Option<String>")]
    pub from: Option<Timestamp>,
    /// When it ends.
    #[serde(deserialize_with = "time")]
    #[schemars(with = "String")]
    pub until: Timestamp,
    /// Why, for whoever is refused.
    #[serde(default)]
    pub reason: String,
}

impl PolicySpec {
    /// Whether it has any of the settings that add to other policies' and never replace them.
    pub(super) fn adds_pace(&self) -> bool {
        self.limits != Limits::default() || !self.freezes.is_empty()
    }
}

impl GuardPolicy {
    /// Of its freezes that are in force at `time`, the one that ends last.
    pub fn freeze_at(&self, time: Timestamp) -> Option<&Freeze> {
        let freezes = self.spec.freezes.iter();
        let in_force = freezes.filter(|freeze| freeze.from <= Some(time) && time < freeze.until);
        in_force.max_by_key(|freeze| freeze.until)
    }

    /// A window that is open at `time` and when it opened, or else the next and when it opens.
    pub fn opening(&self, time: Timestamp) -> Option<(Timestamp, &Window)> {
        let windows = self.spec.windows.iter().flatten();
        let openings = windows.filter_map(|window| Some((window.opening(time)?, window)));
        openings.min_by_key(|(opening, _)| *opening)
    }
}

const NO_TIME: &str = "expected a time with its offset, such as 2031-11-25T00:00:00Z";

fn optional_time<'de, D: Deserializer<'de>>(text: D) -> Result<Option<Timestamp>, D::Error> {
    Option::deserialize(text).map_err(|_| D::Error::custom(NO_TIME))
}

fn time<'de, D: Deserializer<'de>>(text: D) -> Result<Timestamp, D::Error> {
    optional_time(text)?.ok_or_else(|| D::Error::custom(NO_TIME))
}
