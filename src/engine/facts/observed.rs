//! What a group's controller reports of it, as against what its spec asks for.

use jiff::Timestamp;
use serde_json::Value;
use smol_str::SmolStr;

use super::machines::digest;
use super::{Generation, Reader};
use crate::engine::model::{Version, fingerprint};
use crate::engine::profile::KindProfile;

/// Where [`KindProfile::status_stands_apart`], this depends on the status and on nothing else.
#[derive(Clone, Debug, Default)]
pub struct Observed {
    pub running: Option<Version>,
    /// The version that its hosted control plane has reached, which takes no nodes.
    pub hosted: Option<Version>,
    /// Its cloud upgrades it unasked, so a later version meets the one asked for.
    pub automatic: bool,
    /// The versions that it says it runs, and on how many nodes.
    pub counts: Box<[(Version, Option<u32>)]>,
    /// The version behind each digest that it knows.
    pub releases: Box<[(SmolStr, Version)]>,

    pub current: Option<u32>,
    pub done: Option<u32>,

    pub started: bool,
    pub upgrading: bool,
    pub rolling: bool,
    pub failure: Option<Box<str>>,
    pub trouble: Option<Box<str>>,
    pub obstacles: Box<[Obstacle]>,
    pub since: Option<Timestamp>,
    pub unready_since: Option<Timestamp>,
    pub finished: Option<Timestamp>,

    /// Since when its controller says that nothing is under way, and of which generation.
    pub(super) idle: Option<(Timestamp, Option<u32>)>,
    pub(super) generation: Option<u32>,
    /// The fingerprint of the status as compact JSON, if all this may be used in its place.
    pub(super) status: Option<u64>,
}

/// Something that would keep the cluster's next upgrade from starting or ending.
#[derive(Clone, Debug)]
pub struct Obstacle {
    pub text: Box<str>,
    /// A patch release is not held up.
    pub minor_only: bool,
}

impl Observed {
    /// `profile/status.rs` lists the keys that are read here.
    pub(super) fn read(kind: &KindProfile, reader: &Reader) -> Self {
        let (versions, replicas, signals) = (&kind.version, &kind.replicas, &kind.signals);
        let counts = versions.counts.iter().flat_map(|counts| {
            let count = |entry: &Reader| {
                Some((entry.version(&counts.version)?, entry.count(&counts.ready)))
            };
            let entries = counts.each.select(reader.object).into_iter();
            entries.filter_map(move |entry| reader.within(entry, count))
        });
        let release = |entry: &Value| {
            Some((
                digest(entry["image"].as_str()?)?,
                Version::parse(entry["version"].as_str()?)?,
            ))
        };
        let releases = versions.releases.select(reader.object).into_iter();
        let obstacles = signals.obstacles.iter().filter_map(|obstacle| {
            let said = reader.quote(&obstacle.when)?;
            Some(Obstacle {
                text: obstacle.reason.as_deref().map_or(said, Into::into),
                minor_only: obstacle.minor_only,
            })
        });
        let idle = |condition: &&Value| {
            let since = condition["lastTransitionTime"].as_str()?.parse().ok()?;
            Some((since, Generation::noted_in(condition)))
        };
        let automatic = reader.holds(&versions.automatic);
        Self {
            running: match automatic {
                true => reader.highest_version(&versions.running),
                false => reader.version(&versions.running),
            },
            hosted: reader.version(&versions.hosted),
            automatic,
            counts: counts.collect(),
            releases: releases.filter_map(release).collect(),
            current: reader.count(&replicas.current),
            done: reader.count(&replicas.done),
            started: reader.holds(&signals.started),
            upgrading: reader.holds(&signals.upgrading),
            rolling: reader.holds(&signals.rolling),
            failure: reader.quote(&signals.failure),
            trouble: reader.quote(&signals.trouble),
            obstacles: obstacles.collect(),
            since: reader.time(&signals.since),
            unready_since: reader.time(&signals.unready),
            finished: reader.time(&signals.finished),
            idle: signals.idle.select(reader.object).first().and_then(idle),
            generation: Generation::observed_in(reader.object),
            status: None,
        }
    }

    /// Whether it was read from this JSON text. Unlike a `resourceVersion`, that also holds after a
    /// restore of etcd, and for a fleet from a file.
    pub fn is_of(&self, status: &str) -> bool {
        self.status == Some(fingerprint(status))
    }
}
