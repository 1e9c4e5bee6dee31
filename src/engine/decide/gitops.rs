//! One Git commit that raises a control plane and its pools arrives an object at a time, in any
//! order, and under Flux each is first tried against the state from before the commit.

use std::cmp::Ordering;

use smol_str::SmolStr;

use crate::engine::facts::Facts;
use crate::engine::model::Version;
use crate::engine::rollout::{Activity, ClusterRollout, Rollout};
use crate::engine::rules::{EditContext, EditedGroup};

/// What an edit asks for. A disconnected cluster's next release is known only by its digest.
#[derive(Clone, Copy)]
enum Release<'a> {
    Version(&'a Version),
    Digest(&'a SmolStr),
}

impl Release<'_> {
    fn is_asked_by(self, state: &Rollout) -> bool {
        match self {
            Self::Version(version) => state
                .to
                .as_ref()
                .is_some_and(|to| to.is_met_by(version) || version.is_met_by(to)),
            Self::Digest(wanted) => digest(state.facts) == Some(wanted),
        }
    }
}

fn digest(facts: &Facts) -> Option<&SmolStr> {
    facts.machine_group()?.digest.as_ref()
}

/// Whether the edit is one step of such a commit.
pub fn is_step(edit: &EditContext, target: &EditedGroup) -> bool {
    match edit.cluster.as_ref().zip(raised_to(edit, target)) {
        Some((cluster, release)) if target.is_pool() => {
            leads(&cluster.control_plane, &target.state, release)
        }
        Some((cluster, release)) => follows_pools(cluster, release),
        None => false,
    }
}

fn raised_to<'a>(edit: &'a EditContext, target: &'a EditedGroup) -> Option<Release<'a>> {
    if let Some(new) = &target.new_version {
        let raises = target
            .asked
            .as_ref()
            .is_none_or(|old| new.partial_cmp(old).is_none_or(Ordering::is_gt));
        return raises.then_some(Release::Version(new));
    }
    // A cloud's half of a pool stands for its template, and goes with the pool's version.
    if edit.object.kind.part_of_pool {
        return target.asked.as_ref().map(Release::Version);
    }
    let new = digest(edit.change.after.as_ref()?)?;
    (digest(edit.object) != Some(new)).then_some(Release::Digest(new))
}

fn leads(control_plane: &Rollout, pool: &Rollout, release: Release) -> bool {
    let is_moving = pool.is_under_way() && pool.target_on_any_machine && !pool.accepts_cure();
    let beyond = match release {
        Release::Version(new) => control_plane.ceiling().map(|ceiling| (new, ceiling)),
        Release::Digest(_) => None,
    };
    match control_plane.activity {
        Activity::Upgrading if !control_plane.accepts_cure() => {
            !is_moving && release.is_asked_by(control_plane)
        }
        // The commit that fixes a stalled control plane raises its pools once more.
        Activity::Upgrading | Activity::Stalled => {
            !is_moving
                && (release.is_asked_by(control_plane)
                    || beyond.is_some_and(|(new, ceiling)| new.is_later_patch_of(ceiling)))
        }
        _ => {
            !pool.is_under_way()
                && beyond.is_some_and(|(new, ceiling)| {
                    matches!(new.minors_ahead_of(ceiling), Some(0 | 1))
                })
        }
    }
}

fn follows_pools(cluster: &ClusterRollout, release: Release) -> bool {
    let mut upgrading = cluster
        .pools
        .iter()
        .filter(|pool| pool.activity.is_mid_upgrade());
    !cluster.control_plane.activity.is_mid_upgrade()
        && cluster.pools.iter().any(|pool| release.is_asked_by(pool))
        && upgrading.all(|pool| release.is_asked_by(pool))
}
