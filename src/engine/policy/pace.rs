//! How many rollouts may start, and when. The doc comments become the CRD's descriptions.

use std::num::NonZeroU32;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de::Error};

use super::Length;
use super::cron::Cron;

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
    pub fn opening(&self, now: Timestamp) -> Option<Timestamp> {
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

impl Freeze {
    pub fn is_in_force(&self, now: Timestamp) -> bool {
        self.from <= Some(now) && now < self.until
    }
}

const NO_TIME: &str = "expected a time with its offset, such as 2031-11-25T00:00:00Z";

fn optional_time<'de, D: Deserializer<'de>>(text: D) -> Result<Option<Timestamp>, D::Error> {
    Option::deserialize(text).map_err(|_| D::Error::custom(NO_TIME))
}

fn time<'de, D: Deserializer<'de>>(text: D) -> Result<Timestamp, D::Error> {
    optional_time(text)?.ok_or_else(|| D::Error::custom(NO_TIME))
}
