//! What one pool or control plane is doing.
//!
//! An upgrade starts with the write that asks for it, so asked versions are compared with running
//! ones. Conditions lag and have gaps: they only add evidence.

use std::borrow::Cow;
use std::fmt;
use std::sync::LazyLock;

use jiff::Timestamp;
use serde::Serialize;

use super::Progress;
use crate::engine::facts::{Facts, Machine, MachineGroup};
use crate::engine::fleet::View;
use crate::engine::model::Version;
use crate::engine::model::text::duration;
use crate::engine::profile::Role;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Activity {
    /// It has never run any version.
    Provisioning,
    /// A new version is asked for, but parked with no end date.
    Waiting,
    /// Upgrading, with a failure or without progress.
    Stalled,
    Upgrading,
    /// Machines are being replaced at the same version.
    Rolling,
    Scaling,
    Settled,
}

impl Activity {
    /// An upgrade has begun, and is not over.
    pub fn is_mid_upgrade(self) -> bool {
        matches!(self, Self::Upgrading | Self::Stalled)
    }

    pub fn is_between_versions(self) -> bool {
        self.is_mid_upgrade() || self == Self::Waiting
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Provisioning => "provisioning",
            Self::Waiting => "waiting",
            Self::Stalled => "stalled",
            Self::Upgrading => "upgrading",
            Self::Rolling => "rolling",
            Self::Scaling => "scaling",
            Self::Settled => "settled",
        }
    }
}

impl fmt::Display for Activity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// What a cluster, control plane or pool is doing, and how far it is.
#[derive(Clone, Debug)]
pub struct Rollout<'a> {
    pub facts: &'a Facts,
    pub activity: Activity,
    /// It counts as upgrading because its topology does, but has not been handed the version yet.
    pub queued: bool,
    /// Why it is waiting or stalled.
    pub cause: Option<Cow<'a, str>>,
    /// The version that it is leaving, while it is between versions.
    pub from: Option<Version>,
    /// The version that it asks for, or that its topology will hand it.
    pub to: Option<Version>,
    /// The versions that it runs, the lowest first.
    pub runs: Vec<Version>,
    /// Some machine has the new version, if only in its spec.
    pub target_on_any_machine: bool,
    /// Nothing shows what it runs, so it is taken to run what it asks for.
    pub running_unknown: bool,
    /// It is paused, or its cluster is.
    pub paused: bool,
    pub progress: Progress,
    pub machines: Vec<&'a Facts>,
}

impl Rollout<'_> {
    /// Whether its own machines are in mid-upgrade.
    pub fn is_under_way(&self) -> bool {
        self.activity.is_mid_upgrade() && !self.queued
    }

    /// Its platform has turned the version down, and has begun nothing.
    pub fn was_turned_down(&self) -> bool {
        let is_refusal = |group: &MachineGroup| group.failure.is_some() && !group.upgrading;
        self.activity == Activity::Stalled
            && !self.target_on_any_machine
            && self.facts.group().is_some_and(is_refusal)
    }

    pub fn runs_version(&self, version: &Version) -> bool {
        self.runs.iter().any(|running| version.is_met_by(running))
    }
}

impl<'a> View<'a> {
    /// The state of `facts` by its own spec and status, leaving its topology aside.
    pub(super) fn own_state(
        &self,
        facts: &'a Facts,
        cluster: Option<&'a Facts>,
        control_plane: Option<&Rollout>,
    ) -> Rollout<'a> {
        static NOTHING: LazyLock<MachineGroup> = LazyLock::new(MachineGroup::default);
        let group = facts.group().unwrap_or(&NOTHING);
        let mut state = observe(
            facts,
            group,
            self.asked(facts, cluster),
            self.machines_of(facts, cluster),
        );
        state.paused = group.is_paused(self.now)
            || cluster
                .and_then(Facts::group)
                .is_some_and(|cluster| cluster.is_paused(self.now));

        if !has_started(&state, group) {
            state.activity = Activity::Provisioning;
            state.runs.clear();
        } else if is_upgrading(&state, group, control_plane) {
            state.activity = Activity::Upgrading;
            if facts.kind.local {
                state.progress.latest = group.since.map(|since| self.last_local_step(since));
            }
            if let Some(reason) = why_parked(&state, group, control_plane) {
                (state.activity, state.cause) = (Activity::Waiting, Some(reason));
            } else if let Some(reason) = self.why_stalled(&state, group, control_plane) {
                (state.activity, state.cause) = (Activity::Stalled, Some(reason));
            }
        } else if group.rolling {
            state.activity = Activity::Rolling;
        } else if is_scaling(&state, group) {
            state.activity = Activity::Scaling;
        }
        if !state.activity.is_between_versions() {
            state.from = None;
            (state.progress.done, state.progress.latest) = (None, None);
        }
        state
    }

    fn why_stalled(
        &self,
        state: &Rollout<'a>,
        group: &'a MachineGroup,
        control_plane: Option<&Rollout>,
    ) -> Option<Cow<'a, str>> {
        if let Some(failure) = &group.failure {
            return Some(Cow::Borrowed(failure));
        }
        let is_new = |machine: &Machine| {
            state
                .to
                .as_ref()
                .zip(machine.asked.as_ref())
                .is_some_and(|(to, asked)| to.is_met_by(asked))
        };
        if let Some(failed) = state.machines.iter().find(|facts| {
            facts
                .machine()
                .is_some_and(|machine| machine.failed && is_new(machine))
        }) {
            return Some(format!("{} {} has failed", failed.id.kind.kind, failed.id.name).into());
        }
        // No worker is replaced before the control plane is done, so its clock is theirs.
        match control_plane.filter(|_| !state.target_on_any_machine) {
            Some(control_plane) if control_plane.activity == Activity::Stalled => {
                Some("its control plane has stalled".into())
            }
            Some(control_plane) if control_plane.activity == Activity::Upgrading => None,
            control_plane => {
                let own = state.progress.latest?;
                self.why_overdue(
                    state.facts,
                    control_plane
                        .and_then(Rollout::handed_over)
                        .map_or(own, |turn| turn.max(own)),
                )
            }
        }
    }

    pub(super) fn why_overdue(&self, facts: &Facts, latest: Timestamp) -> Option<Cow<'a, str>> {
        let limit = self.policy.settings_for(facts).stalled_after;
        (self.now.duration_since(latest) >= limit)
            .then(|| format!("no progress for over {}", duration(limit)).into())
    }
}

/// Gathers the versions that `facts` and its machines show.
fn observe<'a>(
    facts: &'a Facts,
    group: &MachineGroup,
    to: Option<Version>,
    machines: Vec<&'a Facts>,
) -> Rollout<'a> {
    // Another platform's machines tell the time, but keep their old version when updated in place.
    let own = || {
        machines
            .iter()
            .filter(|facts| !facts.marked.foreign)
            .filter_map(|facts| facts.machine())
    };
    let counted = group
        .counts
        .iter()
        .map(|(version, _)| version)
        .filter(|_| own().next().is_none());
    let mut runs: Vec<Version> = Vec::new();
    for version in own()
        .filter_map(|machine| machine.runs.as_ref())
        .chain(&group.running)
        .chain(counted)
    {
        if !runs.contains(version) {
            runs.push(version.clone());
        }
    }
    runs.sort_by(Version::rank);

    let wanted = to.as_ref().or(group.running.as_ref());
    let seen = || {
        runs.iter()
            .chain(own().filter_map(|machine| machine.asked.as_ref()))
    };
    let meets = |wanted: &Version, version: &Version| {
        wanted.is_met_by(version) || group.automatic && version > wanted
    };
    let from = wanted
        .and_then(|wanted| seen().find(|version| !meets(wanted, version)))
        .cloned();
    let any_asked = machines
        .iter()
        .filter_map(|facts| facts.machine()?.asked.as_ref());
    let target_on_any_machine = group.done.is_some_and(|done| done > 0)
        || to.as_ref().is_some_and(|to| {
            runs.iter()
                .chain(any_asked)
                .any(|version| to.is_met_by(version))
        });
    let running_unknown = seen().next().is_none();
    if running_unknown {
        runs.extend(to.clone());
    }
    let progress = Progress::of(group, to.as_ref(), &machines);
    Rollout {
        facts,
        activity: Activity::Settled,
        queued: false,
        cause: None,
        from,
        to,
        runs,
        target_on_any_machine,
        running_unknown,
        paused: false,
        progress,
        machines,
    }
}

fn has_started(state: &Rollout, group: &MachineGroup) -> bool {
    let kind = &state.facts.kind;
    let mut own = state
        .machines
        .iter()
        .filter(|facts| !facts.marked.foreign)
        .filter_map(|facts| facts.machine())
        .peekable();
    // A status can name a version before the first machine has a Node, so machines come first.
    let by_what_runs = match own.peek() {
        Some(_) => own.any(|machine| machine.has_node),
        None if kind.version.running.is_empty() => {
            !group.counts.is_empty() || kind.signals.started.is_empty() || group.replicas == Some(0)
        }
        None => group.running.is_some(),
    };
    group.started || by_what_runs
}

fn is_upgrading(state: &Rollout, group: &MachineGroup, control_plane: Option<&Rollout>) -> bool {
    // A cluster lists every release that it has run, so a digest that it does not list is new.
    let unknown_release =
        state.to.is_none() && group.digest.is_some() && !group.releases.is_empty();
    let follows_cluster = |control_plane: &Rollout| {
        let ended = control_plane.facts.group().and_then(|group| group.finished);
        control_plane.activity.is_mid_upgrade()
            || group
                .since
                .zip(ended)
                .is_some_and(|(began, ended)| began <= ended)
    };
    let versionless = state.facts.kind.version.asked.is_empty();
    state.from.is_some()
        || group.upgrading
        || unknown_release
        || versionless && group.rolling && control_plane.is_some_and(follows_cluster)
}

fn why_parked<'a>(
    state: &Rollout,
    group: &'a MachineGroup,
    control_plane: Option<&Rollout>,
) -> Option<Cow<'a, str>> {
    if let Some(reason) = group
        .parked
        .as_ref()
        .filter(|_| state.facts.role() != Role::Cluster || !state.target_on_any_machine)
    {
        return Some(reason.as_str().into());
    }
    if state.paused && !state.target_on_any_machine {
        return Some("it is paused".into());
    }
    // The platforms make no machine that is a minor ahead, but do roll to a later patch.
    let (to, ceiling) = (state.to.as_ref()?, control_plane?.to.as_ref()?);
    let blocked = !state.target_on_any_machine || to.minors_ahead_of(ceiling) != Some(0);
    (blocked && to > ceiling && !ceiling.is_met_by(to))
        .then(|| format!("its control plane asks for only {ceiling}").into())
}

fn is_scaling(state: &Rollout, group: &MachineGroup) -> bool {
    let Some(replicas) = group.replicas else {
        return false;
    };
    let booting = state
        .machines
        .iter()
        .any(|facts| facts.machine().is_some_and(|machine| !machine.has_node));
    booting || group.current.is_some_and(|current| current != replicas)
}
