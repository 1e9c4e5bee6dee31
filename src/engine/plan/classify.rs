//! What kind of edit each entry of a plan is. This is the only place that decides what a fix, a
//! rollback or a start is, and what is in flight.
//!
//! It sees what a group is asked for, what its cluster is doing, and the time. It never sees a
//! field, the edited object, the user or the policy, so edits with equal plans are judged alike.

use std::cmp::Ordering;
use std::rc::Rc;

use jiff::{SignedDuration, Timestamp};

use super::{Effect, GroupEdit, PlanEntry, Resume, Size, Template, VersionEdit};
use crate::engine::fleet::View;
use crate::engine::model::Version;
use crate::engine::rollout::{Activity, ClusterRollout, Rollout};

/// How long after a control plane has reached a version its pools may follow it. Without an end, a
/// pool that has trailed for months could be upgraded in any freeze.
const TIME_TO_FOLLOW: SignedDuration = SignedDuration::from_hours(24);

/// An entry is of the first kind that fits. `rules/table.rs` says what becomes of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EditKind {
    /// It leaves a topology that Cluster API cannot compute or apply.
    Break,
    /// It takes away all of the group's machines.
    Delete,
    /// It changes only the size.
    Scale,
    /// It changes only fields that no profile lists.
    Unlisted,
    /// It creates the group, lets a rollout go on, or is not known to change a machine.
    Harmless,
    /// It returns to the version that the machines still run.
    Rollback,
    /// It changes a group that has stalled or failed, or one that waits for such a group.
    Fix,
    /// It takes a pool to the version that its control plane leads to.
    Follow,
    /// It lands on an upgrade that is moving.
    Interrupt,
    /// It changes a group that is rolling or waiting.
    Overlap,
    /// It changes only the machines that are made later.
    Reconfigure,
    /// It begins a rollout.
    Start,
}

/// Whose upgrade or rollout an edit of a group lands on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum InTheWay {
    Itself,
    ControlPlane,
    Cluster,
}

/// Classifies the edits of one cluster's members, of which the control plane's comes first.
pub(super) fn cluster<'a>(
    edits: Vec<GroupEdit<'a>>,
    cluster: Option<Rc<ClusterRollout<'a>>>,
    view: &View<'a>,
) -> Vec<PlanEntry<'a>> {
    let mut leader = None;
    let entry = |edit: GroupEdit<'a>| {
        let state = match cluster.as_deref() {
            Some(cluster) if !edit.is_pool() => cluster.control_plane.clone(),
            cluster => view.state_in(edit.facts, cluster),
        };
        let mut entry = PlanEntry {
            in_the_way: in_the_way(&edit, &state, cluster.as_deref()),
            machines: edit.count_machines(view),
            edit,
            state,
            cluster_state: cluster.clone(),
            kind: EditKind::Harmless,
        };
        entry.kind = classify(&entry, leader, view);
        if !entry.is_pool() && entry.version.is_some() {
            leader = Some(entry.kind);
        }
        entry
    };
    edits.into_iter().map(entry).collect()
}

/// `leader` is the kind of the control plane's entry, if the same edit sets its version.
fn classify(entry: &PlanEntry, leader: Option<EditKind>, view: &View) -> EditKind {
    use EditKind::*;
    let is_pending = entry.resume == Some(Resume::Pending) && entry.machines != Some(0);
    let is_unchanged = entry.version.is_none() && entry.template <= Template::Unlisted;
    let inherits_version = entry.version.is_some() && entry.own_version().is_none();
    match (entry.effect, leader) {
        (Some(Effect::Break), _) => Break,
        (Some(Effect::Delete), _) if entry.machines != Some(0) => Delete,
        _ if entry.size == Size::Created => Harmless,
        _ if is_unchanged && is_pending => Start,
        _ if is_unchanged && entry.size != Size::Same => Scale,
        _ if is_unchanged && entry.template == Template::Unlisted => Unlisted,
        _ if is_unchanged => Harmless,
        // A pool that is handed its cluster's version cannot be edited apart from the control plane.
        (_, Some(kind @ (Rollback | Fix | Interrupt | Overlap))) if inherits_version => kind,
        _ if entry.template == Template::DeletedWhileRead && entry.in_the_way.is_some() => {
            Interrupt
        }
        _ if is_rollback(entry) => Rollback,
        _ if is_fix(entry) => Fix,
        _ if is_follow(entry, view) => Follow,
        _ if entry.upgrade_in_the_way().is_some() && !is_retarget(entry) => Interrupt,
        _ if is_pending => Start,
        _ if entry.in_the_way.is_some() => Overlap,
        _ if moves_machines(entry) => Start,
        _ => Reconfigure,
    }
}

fn in_the_way(
    edit: &GroupEdit,
    group: &Rollout,
    cluster: Option<&ClusterRollout>,
) -> Option<InTheWay> {
    let is_unfinished = group.is_busy() || group.activity == Activity::Waiting;
    let itself = is_unfinished.then_some(InTheWay::Itself);
    let Some(cluster) = cluster.filter(|_| !(edit.is_pool() && group.is_under_way())) else {
        return itself;
    };
    // Another group's upgrade does not use what only this one's later machines are made from.
    let is_for_later = edit.template == Template::Changed && edit.effect.is_none();
    let (whose, upgrade) = match &edit.version {
        _ if group.queued || edit.is_pool() && upgrades_unseen(group, cluster) => {
            (InTheWay::Cluster, &cluster.whole)
        }
        None if is_for_later && !group.activity.is_mid_upgrade() => return itself,
        Some(version) if !edit.is_pool() && pools_asked_first(version, cluster) => return itself,
        // A control plane that awaits its turn has no clock but its cluster's.
        _ if !edit.is_pool() || cluster.control_plane.queued => (InTheWay::Cluster, &cluster.whole),
        _ => (InTheWay::ControlPlane, &cluster.control_plane),
    };
    upgrade
        .activity
        .is_mid_upgrade()
        .then_some(whose)
        .or(itself)
}

/// Whether a pool's upgrade comes with its cluster's, and shows in no object of its own.
fn upgrades_unseen(pool: &Rollout, cluster: &ClusterRollout) -> bool {
    pool.running_unknown
        && pool.facts.kind.signals.rolling.is_empty()
        && pool.activity != Activity::Provisioning
        && (pool.to.is_none() || cluster.entry_of(pool.facts).is_some())
}

/// One commit's objects arrive in any order, so pools may be on their way to the version already.
fn pools_asked_first(version: &VersionEdit, cluster: &ClusterRollout) -> bool {
    let pools = || cluster.pools.iter();
    let mut upgrading = pools().filter(|pool| pool.activity.is_mid_upgrade());
    !cluster.control_plane.activity.is_mid_upgrade()
        && pools().any(|pool| version.is_asked_by(pool))
        && upgrading.all(|pool| version.is_asked_by(pool))
}

fn is_rollback(entry: &PlanEntry) -> bool {
    let group = &entry.state;
    let Some(VersionEdit {
        old: Some(old),
        new: Some(new),
        holder,
        ..
    }) = &entry.version
    else {
        return false;
    };
    let goes_back = group.activity.is_between_versions()
        && new.partial_cmp(old).is_none_or(Ordering::is_lt)
        && group.runs_version(new);
    // The commit that raised a control plane often set its image or config too, and so does the
    // revert. Where those would pass alone as a fix, they may come along.
    let nothing_else = entry.size == Size::Same
        && (matches!(entry.template, Template::Same | Template::Earlier)
            || !entry.is_pool() && group.accepts_fix());
    let allows = match holder.id == group.facts.id {
        true => &group.platform().allows,
        false => &holder.kind.allows,
    };
    // A control plane that has run the new version may have migrated its data, unless its platform
    // lets one patch take another's place.
    let swaps_patch = allows.retarget && new.minors_ahead_of(old) == Some(0);
    let is_safe = entry.is_pool() || !group.runs_version(old) || swaps_patch;
    // Any platform lets a request be withdrawn that it has not begun on.
    let never_began = group.activity == Activity::Waiting && !group.target_on_any_machine;
    goes_back && nothing_else && (allows.rollback && is_safe || never_began)
}

fn is_fix(entry: &PlanEntry) -> bool {
    let group = &entry.state;
    let is_stuck = group.accepts_fix()
        || group.was_turned_down()
        || entry.upgrade_in_the_way().is_some_and(Rollout::accepts_fix);
    let Some(version) = &entry.version else {
        return is_stuck;
    };
    // A disconnected cluster can name the release that fixes it only by its digest.
    let Some(new) = &version.new else {
        return is_stuck;
    };
    // A mistyped version has failed and reached no machine. Correcting it must not also take back
    // an upgrade that was under way before it.
    let is_upgrading = (group.facts.machine_group()).is_some_and(|facts| facts.upgrading);
    let keeps_what_runs = group.runs.last().is_some_and(|highest| {
        new > highest || new.is_met_by(highest) && (!is_upgrading || group.runs.len() > 1)
    });
    let corrects = version.holder.has_failed()
        && !group.target_on_any_machine
        && keeps_what_runs
        && version.old.as_ref().is_none_or(|old| new < old);
    is_stuck && version.is_later_patch() || corrects
}

/// Whether the platform takes a later patch of its target in mid-upgrade. Once the cluster itself
/// is done, that would be a second upgrade on top of its pools'.
fn is_retarget(entry: &PlanEntry) -> bool {
    let group = &entry.state;
    let is_unfinished = (group.facts.machine_group()).is_some_and(|facts| facts.upgrading)
        || !group.target_on_any_machine;
    group.platform().allows.retarget
        && (is_unfinished || entry.is_pool())
        && entry.template <= Template::Unlisted
        && entry
            .version
            .as_ref()
            .is_some_and(VersionEdit::is_later_patch)
}

fn is_follow(entry: &PlanEntry, view: &View) -> bool {
    let pool = &entry.state;
    let Some(control_plane) = entry.control_plane().filter(|_| entry.is_pool()) else {
        return false;
    };
    let is_led = match &entry.version {
        // The commit that fixes a stalled control plane raises its pools once more, and first.
        Some(version) => {
            let both = version.new.as_ref().zip(control_plane.ceiling());
            version.is_asked_by(control_plane)
                || control_plane.accepts_fix()
                    && both.is_some_and(|(new, ceiling)| new.is_later_patch_of(ceiling))
        }
        // A pool that is two objects gets its version in one edit, and its image in another.
        None => {
            let mut named = pool.facts.templates().filter_map(|(id, _)| view.get(id));
            named.any(|half| half.kind.part_of_pool)
                && control_plane.activity.is_mid_upgrade()
                && !pool.queued
                && is_same(pool.to.as_ref(), control_plane.to.as_ref())
        }
    };
    let may_follow = match control_plane.activity {
        Activity::Waiting | Activity::Provisioning => false,
        activity if activity.is_mid_upgrade() => {
            !(pool.is_under_way() && pool.target_on_any_machine) || pool.accepts_fix()
        }
        // A control plane that was made together with the pool has led nowhere.
        _ => arrival(control_plane).is_some_and(|time| {
            !pool.is_under_way()
                && Some(time) > arrival(pool)
                && view.now.duration_since(time) < TIME_TO_FOLLOW
        }),
    };
    is_led && may_follow
}

/// When a group came to the version that it runs. An upgrade leaves no older machine, while a
/// repair or scaling does.
fn arrival(group: &Rollout) -> Option<Timestamp> {
    let machines = group.machines.iter();
    let joined = machines.filter_map(|facts| facts.machine()?.joined.or(facts.created));
    group.facts.machine_group()?.finished.or(joined.min())
}

/// A version counts even where its topology cannot be computed now, since it is rolled out later.
fn moves_machines(entry: &PlanEntry) -> bool {
    let has_none = entry.state.activity == Activity::Provisioning
        || entry.is_pool() && entry.machines == Some(0);
    !has_none && (entry.effect.is_some() || entry.version.is_some() || entry.loses_template())
}

fn is_same(one: Option<&Version>, other: Option<&Version>) -> bool {
    (one.zip(other)).is_some_and(|(one, other)| one.is_same(other))
}

impl VersionEdit<'_> {
    fn is_later_patch(&self) -> bool {
        (self.new.as_ref().zip(self.old.as_ref()))
            .is_some_and(|(new, old)| new.is_later_patch_of(old))
    }

    fn is_asked_by(&self, group: &Rollout) -> bool {
        let digest = group
            .facts
            .machine_group()
            .and_then(|facts| facts.digest.as_ref());
        is_same(self.new.as_ref(), group.to.as_ref()) || digest.is_some() && digest == self.digest
    }
}
