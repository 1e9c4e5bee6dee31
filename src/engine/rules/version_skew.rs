pub mod kubelets;
mod limit;

use super::{Action, DenialSort, EditContext, Rule, ScanContext};
use crate::engine::change::{Meaning, Operation};
use crate::engine::findings::{Detail, Finding};
use crate::engine::fleet::View;
use crate::engine::model::{Version, text};
use crate::engine::plan::{EditKind, PlanEntry, VersionEdit};
use crate::engine::policy::Settings;
use crate::engine::profile::Role;
use crate::engine::rollout::{ClusterRollout, Rollout};
use kubelets::Component;
pub use limit::{Skew, SkewLimit};

pub static RULE: Rule = Rule {
    id: "version-skew",
    default: Action::Deny,
    sort: DenialSort::MustChange,
    summary: "A pool would be ahead of its control plane, or too far behind it.",
    page: "\
Nodes may never be a minor ahead of their control plane. On HyperShift and ROSA a pool may not be a
patch ahead either. How many minors they may trail by depends on the platform:

| Nodes | Minors behind |
|---|---|
| Kubernetes 1.25 or later, and HyperShift | 3 |
| Kubernetes before 1.25 | 2 |
| A ROSAMachinePool | 2 |
| Standalone OpenShift 4 | 2 behind an even minor, 1 behind an odd one |

A policy's `maxMinorSkew` sets another limit. The rule looks at an edit to either side, and at a new
pool. An edit that leaves the skew no worse passes. In the cluster that the guard runs in, the Nodes
that no Machine stands for count too.

A ServiceAccount may take a pool to a later patch or the next minor with a warning, since Flux tries
the pools of a commit against the control plane from before that commit. That holds only if the control
plane could start its own upgrade now, under its own holds, policies and override.

**What to do:** upgrade the control plane before its pools, and let the pools catch up before they
fall out of range.",
};

const MOST_NAMED: usize = 5;

fn skew(
    pool: &Rollout,
    version: &Version,
    control_plane: &Version,
    settings: &Settings,
) -> Option<Skew> {
    let allows = &pool.platform().allows;
    SkewLimit::new(allows.minors_behind, allows.patch_ahead, settings).skew(version, control_plane)
}

pub(super) fn judge(edit: &EditContext) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (entry, version, new) in edit.version_edits() {
        let (Some(cluster), old) = (&entry.cluster_state, version.old.as_ref()) else {
            continue;
        };
        if entry.is_pool() {
            findings.extend(of_pool(edit, entry, old, new));
            continue;
        }
        let mut found = Vec::from_iter(out_of_range(edit, cluster, version, new));
        if entry.kind == EditKind::Rollback {
            found = found
                .into_iter()
                .map(Finding::allowed_as_rollback)
                .collect();
        }
        if old.and_then(|old| new.minors_ahead_of(old)) > Some(0) {
            found.extend(of_unpooled_nodes(cluster, new, &edit.view, &edit.settings));
        }
        let changed = entry.fields_meaning(Meaning::Version);
        findings.extend(found.into_iter().map(|finding| finding.changed(&changed)));
    }
    findings
}

fn of_pool(
    edit: &EditContext,
    entry: &PlanEntry,
    old: Option<&Version>,
    new: &Version,
) -> Option<Finding> {
    let control_plane = entry.control_plane()?;
    let ceiling = control_plane.ceiling()?;
    let skew = skew(&entry.state, new, ceiling, &edit.settings)?;
    let (no_worse, next) = match skew {
        Skew::Ahead => (
            old.is_some_and(|old| new <= old),
            format!(
                "upgrade {} first, or ask for {ceiling}",
                control_plane.facts.id
            ),
        ),
        Skew::Behind { .. } => (
            old.and_then(|old| new.minors_ahead_of(old)) >= Some(0),
            format!("ask for a version nearer to {ceiling}"),
        ),
    };
    let refusal = match edit.change.operation {
        Operation::Create => "it cannot be created",
        _ => "it cannot go there",
    };
    let (pool, distance) = (&entry.state.facts.id, skew.words());
    let situation = format!("{pool} on {new} would be {distance} its control plane on {ceiling}");
    let finding = Finding::new(&RULE, situation)
        .refusal(refusal)
        .caution("its new nodes may not work")
        .changed(&entry.fields_meaning(Meaning::Version))
        .detail("Why", skew.why())
        .detail("Next", next);
    // Flux tries the pools of a commit against the control plane from before that commit.
    let is_commit_step = edit.is_by_service_account()
        && matches!(new.minors_ahead_of(ceiling), Some(0 | 1))
        && (matches!(entry.kind, EditKind::Fix | EditKind::Follow)
            || entry.upgrade_in_the_way().is_none());
    (!no_worse).then(|| match entry.kind {
        EditKind::Rollback => finding.allowed_as_rollback(),
        _ if is_commit_step => finding.allowed_as_commit_step(),
        _ => finding,
    })
}

/// The pools that a control plane's move to `new` would take out of range, or further out.
fn out_of_range(
    edit: &EditContext,
    cluster: &ClusterRollout,
    version: &VersionEdit,
    new: &Version,
) -> Option<Finding> {
    let (old, version_holder) = (version.old.as_ref(), &version.holder.id);
    let (view, settings) = (&edit.view, &edit.settings);
    // A topology takes its pools along, but for those that are deferred.
    let moved = edit
        .plan
        .entries
        .iter()
        .filter(|entry| entry.version.is_some());
    let moved: foldhash::HashSet<_> = moved.map(|entry| &entry.facts.id).collect();
    let worsens = |skew: &Skew| match skew {
        Skew::Ahead => old.is_none_or(|old| new < old),
        Skew::Behind { .. } => old
            .and_then(|old| new.minors_ahead_of(old))
            .is_none_or(|minors| minors > 0),
    };
    let mut pools = Vec::new();
    for pool in cluster
        .pools
        .iter()
        .filter(|pool| !(moved.contains(&pool.facts.id) && cluster.entry_of(pool.facts).is_some()))
    {
        let asked = view.asked(pool.facts, Some(cluster.whole.facts));
        pools.extend(pool.runs.iter().chain(&asked).find_map(|version| {
            let skew = skew(pool, version, new, settings).filter(worsens)?;
            Some((&pool.facts.id, version.clone(), skew))
        }));
    }
    let (first, version, skew) = pools.first()?;

    let others = match pools.len() - 1 {
        0 => String::new(),
        others => format!(", like {}", text::count(others, "other pool")),
    };
    let situation = format!(
        "{} on {new} would leave {} {} ({version}) {} it{others}",
        version_holder,
        first.kind.kind,
        first.name,
        skew.words()
    );
    let lines = pools
        .iter()
        .map(|(pool, version, skew)| format!("{pool} on {version}, {} {new}", skew.words()));
    let next = match skew {
        Skew::Ahead => "take those pools back first",
        Skew::Behind { .. } => "upgrade those pools first",
    };
    let finding = Finding::new(&RULE, situation)
        .refusal("it cannot go there yet")
        .caution("those nodes may stop working")
        .details(Detail::some_of("In the way", lines, MOST_NAMED));
    Some(finding.detail("Why", skew.why()).detail("Next", next))
}

/// The local cluster's Nodes that no Machine, and so no pool, stands for, against `goal`.
pub fn of_unpooled_nodes(
    cluster: &ClusterRollout,
    goal: &Version,
    view: &View,
    settings: &Settings,
) -> Option<Finding> {
    if !view.is_local(cluster.whole.facts) {
        return None;
    }
    let unpooled = view
        .nodes()
        .filter(|node| node.machine.as_ref().and_then(|id| view.get(id)).is_none());
    let unpooled: Vec<_> = unpooled
        .filter_map(Component::kubelet_of)
        .map(|kubelet| kubelet.numbered_like(goal))
        .collect();
    kubelets::behind(&unpooled, goal, settings)
}

/// A pool that is out of range as it stands.
pub fn of_standing_pool(
    pool: &Rollout,
    control_plane: &Rollout,
    settings: &Settings,
) -> Option<Finding> {
    let ceiling = control_plane.ceiling()?;
    let mut versions = pool.runs.iter().chain(&pool.to);
    let (version, skew) =
        versions.find_map(|version| Some((version, skew(pool, version, ceiling, settings)?)))?;
    let next = match skew {
        Skew::Ahead => format!("upgrade {}", control_plane.facts.id),
        Skew::Behind { .. } => format!("upgrade the pool towards {ceiling}"),
    };
    let situation = format!(
        "{} on {version} is {} its control plane on {ceiling}",
        pool.facts.id,
        skew.words()
    );
    Some(
        Finding::new(&RULE, situation)
            .detail("Why", skew.why())
            .detail("Next", next),
    )
}

pub(super) fn inspect(scan: &ScanContext) -> Vec<Finding> {
    let ScanContext {
        object,
        view,
        settings,
        ..
    } = scan;
    let finding = || {
        let cluster = scan.cluster?;
        match object.role() {
            Role::Pool => of_standing_pool(scan.state?, &cluster.control_plane, settings),
            Role::Cluster => {
                of_unpooled_nodes(cluster, cluster.control_plane.ceiling()?, view, settings)
            }
            _ => None,
        }
    };
    finding().into_iter().collect()
}
