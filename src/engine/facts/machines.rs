//! The facts of machines, and of the things that are made of them.

use std::ops::Deref;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use smol_str::SmolStr;

use super::{Generation, Observed, PartName, Reader};
use crate::engine::model::{ObjectId, Version};
use crate::engine::profile::{KindProfile, Part};

/// A cluster, a control plane or a pool: something that asks for a version and runs some.
#[derive(Clone, Debug, Default)]
pub struct MachineGroup {
    pub asked: Option<Version>,
    /// The digest of the release image that it asks for, which outranks the image's tag.
    pub digest: Option<SmolStr>,
    /// When that was asked for, at the latest.
    pub asked_at: Option<Timestamp>,
    /// Its platform picks the patch. A control plane's holds for its pools too.
    pub minor_only: bool,
    /// It turns a jump of several minors into single steps.
    pub stepwise: bool,

    pub replicas: Option<u32>,
    pub autoscaled: bool,
    /// Its machines are updated where they stand.
    pub in_place: bool,
    /// The label selector by which it takes up templates.
    pub selector: Option<Box<Value>>,

    pub paused_until: Option<Timestamp>,
    pub unpausable: bool,
    /// The time that its spec gives for a rollout.
    pub scheduled: Option<Timestamp>,
    pub waiting_reason: Option<SmolStr>,
    /// How long one healthy step may take, where that is longer than usual.
    pub stalled_after: Option<SignedDuration>,
    /// Since when its controller, having seen the present spec, says that nothing is under way.
    pub idle_since: Option<Timestamp>,

    /// A pool's name in its cluster's topology.
    pub entry: Option<SmolStr>,
    /// A cluster's topology.
    pub entries: Box<[TopologyEntry]>,

    pub observed: Observed,
}

impl Deref for MachineGroup {
    type Target = Observed;

    fn deref(&self) -> &Observed {
        &self.observed
    }
}

#[derive(Clone, Debug)]
pub struct TopologyEntry {
    pub part: PartName,
    pub class: SmolStr,
    pub deferred: bool,
    pub replicas: Option<u32>,
    pub autoscaled: bool,
    /// The roles that the cluster cannot do without.
    pub roles: Box<[SmolStr]>,
}

impl TopologyEntry {
    /// The pool's kind, and its name in the cluster's spec.
    pub fn key(&self) -> (&str, &str) {
        (&self.part.pool, &self.part.name)
    }

    /// Whether the pool is made from this worker class, whose name may start or end in `*`.
    pub fn is_of(&self, class: &PartName) -> bool {
        let is_named = match (class.name.strip_prefix('*'), class.name.strip_suffix('*')) {
            (Some(ending), _) => self.class.ends_with(ending),
            (_, Some(start)) => self.class.starts_with(start),
            _ => self.class == class.name,
        };
        self.part.pool == class.pool && is_named
    }
}

impl MachineGroup {
    pub(super) fn read(kind: &KindProfile, reader: &Reader, observed: Option<Observed>) -> Self {
        let (versions, replicas, signals) = (&kind.version, &kind.replicas, &kind.signals);
        let asked = reader.text(&versions.asked, "version");
        let waiting = (signals.waiting.iter()).find(|state| reader.meets(state.when.as_ref()));
        let stalled_after = signals
            .stalled_after
            .iter()
            .find(|limit| reader.meets(limit.when.as_ref()));
        let observed = observed.unwrap_or_else(|| Observed::read(kind, reader));
        let current = Generation::current_in(reader.object);
        let idle =
            (observed.idle).filter(|&(_, observed)| !Generation { current, observed }.is_unseen());
        Self {
            digest: asked.as_deref().and_then(digest),
            asked: asked.as_deref().and_then(Version::parse),
            asked_at: reader.written(&kind.edits.version),
            minor_only: reader.holds(&versions.minor_only),
            stepwise: reader.holds(&versions.stepwise),
            replicas: reader.count(&replicas.asked),
            selector: kind.effects.selector_in(reader.object),
            in_place: reader.holds(&kind.effects.in_place),
            autoscaled: reader.holds(&replicas.autoscaled),
            paused_until: paused_until(kind, reader),
            scheduled: kind.effects.schedule_in(reader.object),
            unpausable: reader.holds(&signals.unpausable),
            waiting_reason: waiting.map(|state| state.reason.clone()),
            stalled_after: stalled_after
                .map(|limit| SignedDuration::from_mins(limit.minutes.into())),
            idle_since: idle.map(|(since, _)| since),
            entry: reader.text(&kind.links.entry, "name in the topology"),
            entries: kind
                .parts
                .iter()
                .flat_map(|part| topology(part, reader))
                .collect(),
            observed,
        }
    }

    pub fn is_paused(&self, now: Timestamp) -> bool {
        self.paused_until.is_some_and(|until| now < until)
    }
}

pub(super) fn digest(image: &str) -> Option<SmolStr> {
    image.split_once('@').map(|(_, digest)| digest.into())
}

fn paused_until(kind: &KindProfile, reader: &Reader) -> Option<Timestamp> {
    match reader.text(&kind.signals.paused_until, "pause") {
        Some(until) if until.eq_ignore_ascii_case("true") => Some(Timestamp::MAX),
        _ if reader.holds(&kind.signals.paused) => Some(Timestamp::MAX),
        until => until?.parse().ok(),
    }
}

fn topology(part: &Part, reader: &Reader) -> Vec<TopologyEntry> {
    let mut rest_deferred = false;
    let mut entry = |entry: &Reader| {
        rest_deferred |= entry.holds(&part.defers_rest);
        Some(TopologyEntry {
            part: PartName {
                pool: part.pool.clone(),
                name: entry.text(&part.name, "pool name")?,
            },
            class: entry.text(&part.class, "pool class").unwrap_or_default(),
            deferred: rest_deferred || entry.holds(&part.deferred),
            replicas: entry.count(&part.replicas),
            autoscaled: entry.holds(&part.autoscaled),
            roles: (part.roles.iter())
                .filter(|(_, has)| entry.holds(has))
                .map(|(role, _)| role.clone())
                .collect(),
        })
    };
    part.each
        .select(reader.object)
        .into_iter()
        .filter_map(|value| reader.within(value, &mut entry))
        .collect()
}

#[derive(Clone, Debug)]
pub struct Machine {
    pub asked: Option<Version>,
    /// Known only once it has a Node.
    pub runs: Option<Version>,
    pub has_node: bool,
    pub node: Option<SmolStr>,
    /// When its Node joined, or came back from an update in place.
    pub joined: Option<Timestamp>,
    pub failed: bool,
    /// Its platform has marked it to be replaced.
    pub outdated: bool,
    pub outdated_since: Option<Timestamp>,
    /// It is being updated in place.
    pub updating: bool,
    pub trouble: Option<Box<str>>,
}

impl Machine {
    /// A `foreign` machine's version is its platform's, which no kubelet reports.
    pub(super) fn read(kind: &KindProfile, id: &ObjectId, reader: &Reader, foreign: bool) -> Self {
        let signals = &kind.signals;
        let (asked, has_node) = (
            reader.version(&kind.version.asked),
            reader.holds(&signals.started),
        );
        let updating = reader.holds(&signals.upgrading);
        let runs = match (
            &asked,
            reader.version(&kind.version.running).filter(|_| !foreign),
        ) {
            (Some(asked), Some(kubelet)) if !updating => Some(asked.as_run_by(&kubelet)),
            (asked, kubelet) => kubelet.or_else(|| asked.clone().filter(|_| has_node)),
        };
        let outdated = reader.values(&signals.rolling);
        let (failure, joined) = (reader.quote(&signals.failure), reader.time(&signals.since));
        Self {
            asked,
            runs,
            has_node,
            // It is mostly the machine's own name, which need not be in memory twice.
            node: (reader.text(&signals.node, "Node's name")).map(|node| {
                if node == id.name {
                    id.name.clone()
                } else {
                    node
                }
            }),
            joined: joined
                .map(|joined| joined.max(reader.time(&signals.finished).unwrap_or(joined))),
            failed: failure.is_some(),
            outdated: !outdated.is_empty() && reader.holds(&signals.rolling),
            outdated_since: (outdated.iter())
                .find_map(|condition| condition["lastTransitionTime"].as_str()?.parse().ok()),
            updating,
            trouble: failure.or_else(|| reader.quote(&signals.trouble)),
        }
    }
}
