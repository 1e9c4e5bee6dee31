//! What one pool or control plane is doing.
//!
//! An upgrade starts with the write that asks for it, so asked versions are compared with running
//! ones. Conditions lag and have gaps: they only add evidence.

use std::borrow::Cow;
use std::fmt;
use std::sync::LazyLock;

use serde::Serialize;

use super::same_version::Motion;
use super::{Progress, versions};
use crate::engine::facts::{Facts, MachineGroup};
use crate::engine::fleet::View;
use crate::engine::model::Version;
use crate::engine::profile::{KindProfile, Role};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Activity {
    /// It has never run any version.
    Provisioning,
    /// A new version is asked for, but nothing moves until somebody acts.
    Waiting,
    /// Upgrading, with a failure or without progress.
    Stalled,
    Upgrading,
    /// Machines are being replaced at the same version. See [`Rollout::reported_activity`].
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
    /// See [`View::versioned_half`].
    pub(super) half: Option<&'a Facts>,
    pub activity: Activity,
    /// It counts as upgrading because its topology does, but has not been handed the version yet.
    pub queued: bool,
    /// Its upgrade is deferred, but a rollout at its old version is not over.
    pub(super) still_rolls: bool,
    /// Its platform has turned the version down, and has begun nothing.
    pub(super) turned_down: bool,
    /// Its first new machine does not come up, so a fix would replace nothing that works.
    pub(super) false_start: bool,
    pub(super) motion: Motion,
    /// Why it is waiting or stalled, or why a pool at rest could not roll.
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
    /// The profile that says what its platform allows.
    pub fn platform(&self) -> &KindProfile {
        &self.half.unwrap_or(self.facts).kind
    }

    /// Whether a service carries its upgrade on through a pause.
    pub fn is_unpausable(&self) -> bool {
        let signals = self.half.unwrap_or(self.facts).machine_group();
        signals.is_some_and(|group| group.unpausable)
    }

    /// Whether it is in mid-upgrade, or replacing machines at the same version.
    pub fn is_busy(&self) -> bool {
        self.activity.is_mid_upgrade() || self.activity == Activity::Rolling || self.still_rolls
    }

    /// Whether its own machines are in mid-upgrade.
    pub fn is_under_way(&self) -> bool {
        self.activity.is_mid_upgrade() && !self.queued
    }

    /// Its platform has turned the version down, so there is no upgrade to protect.
    pub fn was_turned_down(&self) -> bool {
        self.activity == Activity::Waiting && self.turned_down
    }

    /// Whether its upgrade, or its rollout at the same version, has failed or stopped moving.
    pub fn is_stalled(&self) -> bool {
        self.reported_activity() == Activity::Stalled
    }

    /// The activity for people and metrics, to whom a rollout at the same version stalls or waits
    /// as an upgrade does. To the rules it stays [`Activity::Rolling`].
    pub fn reported_activity(&self) -> Activity {
        match (self.activity, self.motion) {
            (Activity::Rolling, Motion::Stalled) => Activity::Stalled,
            (Activity::Rolling, Motion::Waiting) => Activity::Waiting,
            (activity, _) => activity,
        }
    }

    /// Whether it is open to a fix: another template or config, or another patch.
    pub fn accepts_fix(&self) -> bool {
        let is_failed_pool = self.facts.role() == Role::Pool
            && (self.queued || !self.activity.is_between_versions())
            && (self.facts.machine_group()).is_some_and(|group| group.failure.is_some());
        self.is_stalled()
            || is_failed_pool
            || self.activity == Activity::Upgrading && self.false_start
    }

    /// The version that a control plane holds its pools to.
    pub fn ceiling(&self) -> Option<&Version> {
        let is_automatic = self
            .facts
            .machine_group()
            .is_some_and(|group| group.automatic);
        match (self.to.as_ref(), self.runs.last()) {
            (_, highest) if self.was_turned_down() => highest,
            (Some(to), Some(highest)) if is_automatic && highest > to => Some(highest),
            (to, _) => to,
        }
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
        let group = facts.machine_group().unwrap_or(&NOTHING);
        let minor_only = group.minor_only
            || control_plane
                .and_then(|control_plane| control_plane.facts.machine_group())
                .is_some_and(|group| group.minor_only);
        let mut state = versions::observe(
            facts,
            group,
            minor_only,
            self.asked(facts, cluster),
            self.machines_of(facts, cluster),
        );
        state.paused = group.is_paused(self.now)
            || cluster
                .and_then(Facts::machine_group)
                .is_some_and(|cluster| cluster.is_paused(self.now));

        state.half = self.versioned_half(facts);
        let signals = state.half.and_then(Facts::machine_group).unwrap_or(group);

        if !has_started(&state, group) {
            state.activity = Activity::Provisioning;
            state.runs.clear();
        } else if self.is_upgrading(&state, signals, control_plane) {
            state.activity = Activity::Upgrading;
            self.set_clock(&mut state, signals);
            if let Some(reason) = why_waiting(&state, signals, control_plane) {
                (state.activity, state.cause) = (Activity::Waiting, Some(reason));
            } else if let Some(failure) = refusal(&state, signals) {
                (state.activity, state.turned_down) = (Activity::Waiting, true);
                state.cause = Some(format!("it was turned down: {failure}").into());
            } else {
                self.judge_pace(&mut state, signals, control_plane);
            }
        } else if self.is_rolling(&state, group) {
            state.activity = Activity::Rolling;
            self.time_same_version(&mut state, group, control_plane);
        } else if is_scaling(&state, group) {
            state.activity = Activity::Scaling;
        }
        if !state.activity.is_between_versions() {
            state.from = None;
        }
        if !state.activity.is_between_versions() && state.activity != Activity::Rolling {
            (state.progress.done, state.progress.latest) = (None, None);
            let is_pool = facts.role() == Role::Pool;
            state.cause = (group.failure.as_deref().filter(|_| is_pool)).map(Cow::Borrowed);
        }
        state
    }

    fn is_upgrading(
        &self,
        state: &Rollout,
        group: &MachineGroup,
        control_plane: Option<&Rollout>,
    ) -> bool {
        // A cluster lists every release that it has run, so a digest that it does not list is new.
        let unknown_release =
            state.to.is_none() && group.digest.is_some() && !group.releases.is_empty();
        let is_part_of_upgrade = |control_plane: &Rollout| {
            let ended = control_plane
                .facts
                .machine_group()
                .and_then(|group| group.finished);
            let began_in_time = |(began, ended)| began <= ended;
            control_plane.activity.is_mid_upgrade()
                || group.since.zip(ended).is_some_and(began_in_time)
                // A pool that was paused for its cluster's upgrade catches up later.
                || state.facts.kind.local && self.fleet.has_mixed_kubelets()
        };
        let versionless = state.facts.kind.version.asked.is_empty();
        state.from.is_some()
            || group.upgrading
            || unknown_release
            || versionless && group.rolling && control_plane.is_some_and(is_part_of_upgrade)
    }
}

/// The platform's words, if it has failed before it began on the version.
fn refusal<'a>(state: &Rollout, group: &'a MachineGroup) -> Option<&'a str> {
    let begun = group.upgrading || group.rolling || state.target_on_any_machine;
    group.failure.as_deref().filter(|_| !begun)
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

fn why_waiting<'a>(
    state: &Rollout,
    group: &'a MachineGroup,
    control_plane: Option<&Rollout>,
) -> Option<Cow<'a, str>> {
    if let Some(reason) = group
        .waiting_reason
        .as_ref()
        .filter(|_| state.facts.role() != Role::Cluster || !state.target_on_any_machine)
    {
        return Some(reason.as_str().into());
    }
    if state.paused && !state.target_on_any_machine && !state.is_unpausable() {
        return Some("it is paused".into());
    }
    // The platforms make no machine that is a minor ahead, but do roll to a later patch.
    let (to, ceiling) = (state.to.as_ref()?, control_plane?.ceiling()?);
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
