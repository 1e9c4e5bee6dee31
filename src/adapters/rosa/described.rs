//! A pool as `rosa describe machinepool -o json` prints it.

use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::engine::model::Version;
use crate::engine::model::text::shorten;

/// Nothing closes the gap between a look at the pool and its edit, so an upgrade that is due this
/// soon counts as begun. Terraform schedules its upgrades ten minutes ahead.
const IMMINENT: SignedDuration = SignedDuration::from_mins(15);
const CHANNELS: [&str; 5] = ["-stable", "-candidate", "-fast", "-eus", "-nightly"];

#[derive(Debug, thiserror::Error)]
pub enum UnreadablePool {
    #[error(
        "this is not the output of `rosa describe machinepool -o json`: its kind is not NodePool"
    )]
    NotAPool,
    #[error("the pool's {0} is {1}, which upgrade-guard cannot read")]
    Field(&'static str, String),
}

/// A pool of a cluster with a hosted control plane.
pub struct DescribedPool {
    pub runs: Version,
    /// Nothing for one that is over.
    pub upgrade: Option<ScheduledUpgrade>,
    document: Value,
}

pub struct ScheduledUpgrade {
    pub to: Version,
    pub stage: UpgradeStage,
    /// Its version, state and start, for a message.
    pub words: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum UpgradeStage {
    /// Far off, and not yet scheduled. An automatic policy rests here between its runs.
    Pending,
    Scheduled,
    Begun,
    Delayed,
    Failed,
}

impl DescribedPool {
    /// Gives nothing for a pool of a classic cluster, which has no version and no upgrade.
    pub fn read(document: Value, now: Timestamp) -> Result<Option<Self>, UnreadablePool> {
        match document["kind"].as_str() {
            Some("NodePool") => {}
            Some("MachinePool") => return Ok(None),
            _ => return Err(UnreadablePool::NotAPool),
        }
        let version = &document["version"];
        let id = version["raw_id"].as_str().or(version["id"].as_str());
        let runs = id
            .and_then(release)
            .ok_or_else(|| unreadable("version.id", &version["id"]))?;
        let upgrade = ScheduledUpgrade::read(&document["scheduledUpgrade"], now)?;
        Ok(Some(Self {
            runs,
            upgrade,
            document,
        }))
    }

    /// Whether it is the pool with this name, in the cluster with this id.
    pub fn is(&self, cluster: &str, name: &str) -> bool {
        let href = self.document["href"].as_str().unwrap_or_default();
        href.ends_with(&format!("/clusters/{cluster}/node_pools/{name}"))
    }

    /// The version that it is bound for, and its status as `kinds.yaml` reads it.
    pub(super) fn standing(&self) -> (&Version, Value) {
        let mut status = json!({"version": self.runs});
        let upgrade = self.upgrade.as_ref();
        let Some(upgrade) = upgrade.filter(|upgrade| upgrade.stage != UpgradeStage::Pending) else {
            return (&self.runs, status);
        };
        let is_stuck = matches!(upgrade.stage, UpgradeStage::Delayed | UpgradeStage::Failed);
        status["upgrading"] = true.into();
        status["scheduled"] = (upgrade.stage == UpgradeStage::Scheduled).into();
        status[if is_stuck { "failure" } else { "note" }] = upgrade.words.as_str().into();
        (&upgrade.to, status)
    }

    /// Its settings, as the flags of `rosa edit machinepool` spell them.
    pub(super) fn as_flags(&self) -> Value {
        let pool = &self.document;
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let joined = |list: &Value, entry: &dyn Fn(&Value) -> String| {
            let entries: Vec<_> = list.as_array()?.iter().map(entry).collect();
            Some(entries.join(","))
        };
        let taint = |entry: &Value| {
            format!(
                "{}={}:{}",
                text(&entry["key"]),
                text(&entry["value"]),
                text(&entry["effect"])
            )
        };
        let labels = pool["labels"].as_object().map(|labels| {
            let pairs = labels
                .iter()
                .map(|(key, value)| format!("{key}={}", text(value)));
            pairs.collect::<Vec<_>>().join(",")
        });
        let grace = pool["node_drain_grace_period"]["value"].as_f64();
        json!({
            "replicas": pool["replicas"],
            "enable-autoscaling": pool["autoscaling"].is_object(),
            "min-replicas": pool["autoscaling"]["min_replica"],
            "max-replicas": pool["autoscaling"]["max_replica"],
            "tuning-configs": joined(&pool["tuning_configs"], &text),
            "kubelet-configs": joined(&pool["kubelet_configs"], &text),
            "labels": labels,
            "taints": joined(&pool["taints"], &taint),
            "autorepair": pool["auto_repair"],
            "node-drain-grace-period": grace.map(|minutes| format!("{minutes} minutes")),
            "max-surge": pool["management_upgrade"]["max_surge"],
            "max-unavailable": pool["management_upgrade"]["max_unavailable"],
        })
    }
}

impl ScheduledUpgrade {
    fn read(policy: &Value, now: Timestamp) -> Result<Option<Self>, UnreadablePool> {
        if policy.is_null() {
            return Ok(None);
        }
        let next_run = policy["nextRun"].as_str().unwrap_or_default();
        let unless_imminent = |stage| {
            let due = due_time(next_run);
            let due =
                due.ok_or_else(|| unreadable("scheduledUpgrade.nextRun", &policy["nextRun"]))?;
            Ok(if due.duration_since(now) <= IMMINENT {
                UpgradeStage::Begun
            } else {
                stage
            })
        };
        let state = policy["state"].as_str().unwrap_or_default();
        let stage = match state {
            "completed" | "cancelled" => return Ok(None),
            "pending" => unless_imminent(UpgradeStage::Pending)?,
            "scheduled" => unless_imminent(UpgradeStage::Scheduled)?,
            "started" => UpgradeStage::Begun,
            "delayed" => UpgradeStage::Delayed,
            "failed" => UpgradeStage::Failed,
            _ => return Err(unreadable("scheduledUpgrade.state", &policy["state"])),
        };
        let to = policy["version"].as_str().and_then(release);
        let to = to.ok_or_else(|| unreadable("scheduledUpgrade.version", &policy["version"]))?;
        let start = match next_run {
            "" => String::new(),
            time => format!(", with its start set for {}", shorten(time, 40)),
        };
        let words = format!("the upgrade to {to} is in the state \"{state}\"{start}");
        Ok(Some(Self { to, stage, words }))
    }
}

fn unreadable(field: &'static str, value: &Value) -> UnreadablePool {
    UnreadablePool::Field(field, shorten(&value.to_string(), 60).into_owned())
}

/// The version in an id such as `openshift-v4.16.0-rc.1-candidate`.
pub(super) fn release(id: &str) -> Option<Version> {
    let id = id.strip_prefix("openshift-v").unwrap_or(id);
    let without_channel = CHANNELS.iter().find_map(|channel| id.strip_suffix(channel));
    Version::parse(without_channel.unwrap_or(id))
}

/// `rosa` prints the service's own time zone, which is UTC.
fn due_time(text: &str) -> Option<Timestamp> {
    let civil = DateTime::strptime("%Y-%m-%d %H:%M UTC", text);
    civil
        .and_then(|time| Offset::UTC.to_timestamp(time))
        .or_else(|_| text.parse())
        .ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_loses_its_prefix_and_channel_but_not_its_pre_release() {
        for (id, version) in [
            ("openshift-v4.15.14", "4.15.14"),
            ("openshift-v4.15.14-fast", "4.15.14"),
            ("openshift-v4.16.0-rc.1", "4.16.0-rc.1"),
            ("openshift-v4.16.0-rc.1-candidate", "4.16.0-rc.1"),
        ] {
            assert_eq!(release(id).unwrap().to_string(), version);
        }
    }
}
