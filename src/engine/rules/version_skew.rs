pub mod kubelets;
mod limit;

use super::{Action, EditContext, EditedGroup, Rule, ScanContext};
use crate::engine::change::{Meaning, Operation};
use crate::engine::facts::Facts;
use crate::engine::findings::{Detail, Finding, Waiver};
use crate::engine::fleet::View;
use crate::engine::model::{Version, text};
use crate::engine::policy::Settings;
use crate::engine::profile::Role;
use crate::engine::rollout::{ClusterRollout, Rollout};
use kubelets::Component;
pub use limit::{Skew, SkewLimit};

pub static RULE: Rule = Rule {
    id: "version-skew",
    default: Action::Deny,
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
the pools of a commit against the control plane from before that commit.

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
    let Some(cluster) = &edit.cluster else {
        return Vec::new();
    };
    let mut findings = Vec::new();
    for (target, new) in edit.version_edits() {
        if target.is_pool() {
            findings.extend(of_pool(edit, cluster, target, new));
            continue;
        }
        let changed = target.fields_meaning(Meaning::Version);
        let old = target.asked.as_ref();
        let topology = edit
            .change
            .after
            .as_ref()
            .filter(|it| it.role() == Role::Cluster);
        let step = VersionStep {
            subject: target.state.facts,
            old,
            new,
            topology,
        };
        let waiver = target.waiver.filter(|waiver| *waiver == Waiver::Rollback);
        let of_pools = step.out_of_range(cluster, &edit.view, &edit.settings);
        findings.extend(of_pools.map(|it| it.changed(&changed).waived(waiver)));
        if old.and_then(|old| new.minors_ahead_of(old)) > Some(0) {
            let of_nodes = of_unpooled_nodes(cluster, new, &edit.view, &edit.settings);
            findings.extend(of_nodes.map(|it| it.changed(&changed)));
        }
    }
    findings
}

fn of_pool(
    edit: &EditContext,
    cluster: &ClusterRollout,
    target: &EditedGroup,
    new: &Version,
) -> Option<Finding> {
    let control_plane = &cluster.control_plane;
    let (old, ceiling) = (target.asked.as_ref(), control_plane.ceiling()?);
    let skew = skew(&target.state, new, ceiling, &edit.settings)?;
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
    let (pool, distance) = (&target.state.facts.id, skew.words());
    let situation = format!("{pool} on {new} would be {distance} its control plane on {ceiling}");
    let finding = Finding::new(&RULE, situation)
        .refusal(refusal)
        .caution("its new nodes may not work")
        .changed(&target.fields_meaning(Meaning::Version))
        .detail("Why", skew.why())
        .detail("Next", next);
    (!no_worse).then(|| finding.waived(target.waiver))
}

/// A control plane's move to another version.
pub struct VersionStep<'a> {
    /// The control plane, or its cluster.
    pub subject: &'a Facts,
    pub old: Option<&'a Version>,
    pub new: &'a Version,
    /// The cluster, if the version is that of its topology.
    pub topology: Option<&'a Facts>,
}

impl VersionStep<'_> {
    /// The pools that it would take out of range, or further out.
    pub fn out_of_range(
        &self,
        cluster: &ClusterRollout,
        view: &View,
        settings: &Settings,
    ) -> Option<Finding> {
        let Self { old, new, .. } = *self;
        // A topology takes its pools along, but for those that are deferred.
        let entries = self
            .topology
            .and_then(Facts::machine_group)
            .map(|it| &it.entries);
        let deferred: Option<Vec<_>> =
            entries.map(|all| all.iter().filter(|it| it.deferred).collect());
        let comes_along = |pool: &Rollout| {
            let both = cluster.entry_of(pool.facts).zip(deferred.as_ref());
            both.is_some_and(|(entry, deferred)| deferred.iter().all(|it| it.part != entry.part))
        };
        let worsens = |skew: &Skew| match skew {
            Skew::Ahead => old.is_none_or(|old| new < old),
            Skew::Behind { .. } => old
                .and_then(|old| new.minors_ahead_of(old))
                .is_none_or(|minors| minors > 0),
        };
        let mut pools = Vec::new();
        for pool in cluster.pools.iter().filter(|pool| !comes_along(pool)) {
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
            self.subject.id,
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
        .map(|it| it.numbered_like(goal))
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
    let (version, skew) = versions.find_map(|it| Some((it, skew(pool, it, ceiling, settings)?)))?;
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
