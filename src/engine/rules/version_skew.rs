use super::{Action, EditContext, EditedGroup, Rule, Sighting};
use crate::engine::change::{Meaning, Operation};
use crate::engine::facts::Facts;
use crate::engine::findings::{Finding, Waiver};
use crate::engine::model::{Version, text};
use crate::engine::policy::Settings;
use crate::engine::preflight::kubelets;
use crate::engine::profile::Role;
use crate::engine::rollout::{ClusterRollout, Rollout};

pub static RULE: Rule = Rule {
    id: "version-skew",
    default: Action::Deny,
    summary: "A pool would be ahead of its control plane, or too far behind it.",
    page: "\
Nodes may trail their control plane by three minors, or by two if they are older than Kubernetes
1.25, and may never be a minor ahead. On HyperShift a pool may not be a patch ahead either. The rule
looks at an edit to either side, and at a new pool. An edit that leaves the skew no worse passes.
A policy's `maxMinorSkew` sets another limit. In the cluster that the guard runs in, the Nodes that
no Machine stands for count too.

A ServiceAccount may take a pool to a later patch or the next minor with a warning, since Flux tries
the pools of a commit against the control plane from before that commit.

**What to do:** upgrade the control plane before its pools, and let the pools catch up before they
fall out of range.",
};

const MOST_NAMED: usize = 5;

enum Skew {
    Ahead,
    Behind { minors: i64, limit: u32 },
}

impl Skew {
    fn of(
        pool: &Facts,
        version: &Version,
        control_plane: &Version,
        settings: &Settings,
    ) -> Option<Self> {
        let minors = control_plane.minors_ahead_of(version)?;
        let limit = settings.max_minor_skew.unwrap_or(version.supported_lag());
        let patch_ahead = !pool.kind.allows.patch_ahead
            && version > control_plane
            && !control_plane.is_met_by(version);
        if minors < 0 || patch_ahead {
            Some(Self::Ahead)
        } else {
            (minors > i64::from(limit)).then_some(Self::Behind { minors, limit })
        }
    }

    fn words(&self) -> String {
        match self {
            Self::Ahead => "ahead of".into(),
            Self::Behind { minors, .. } => format!(
                "{} behind",
                text::count(minors.unsigned_abs() as usize, "minor")
            ),
        }
    }

    fn why(&self) -> String {
        match self {
            Self::Ahead => {
                "nodes that are newer than their control plane are not supported, and may not join"
                    .into()
            }
            Self::Behind { limit, .. } => format!(
                "nodes may trail their control plane by at most {}",
                text::count(*limit as usize, "minor")
            ),
        }
    }
}

pub(super) fn judge(edit: &EditContext) -> Vec<Finding> {
    let Some(cluster) = &edit.cluster else {
        return Vec::new();
    };
    let finding = |(target, new): (&EditedGroup, _)| {
        if target.is_pool() {
            of_pool(edit, cluster, target, new)
        } else {
            of_control_plane(edit, cluster, target, new)
        }
    };
    let of_pools = edit.version_edits().filter_map(finding);
    of_pools.chain(kubelets::judge(edit)).collect()
}

fn of_pool(
    edit: &EditContext,
    cluster: &ClusterRollout,
    target: &EditedGroup,
    new: &Version,
) -> Option<Finding> {
    let (pool, control_plane) = (target.state.facts, &cluster.control_plane);
    let ceiling = control_plane.to.as_ref()?;
    let skew = Skew::of(pool, new, ceiling, &edit.settings)?;
    let (no_worse, next) = match skew {
        Skew::Ahead => (
            target.asked.as_ref().is_some_and(|old| new <= old),
            format!(
                "upgrade {} first, or ask for {ceiling}",
                control_plane.facts.id
            ),
        ),
        Skew::Behind { .. } => (
            target
                .asked
                .as_ref()
                .and_then(|old| new.minors_ahead_of(old))
                .is_some_and(|minors| minors >= 0),
            format!("ask for a version nearer to {ceiling}"),
        ),
    };
    let refusal = if edit.change.operation == Operation::Create {
        "it cannot be created"
    } else {
        "it cannot go there"
    };
    let finding = Finding::new(
        &RULE,
        format!(
            "{} on {new} would be {} its control plane on {ceiling}",
            pool.id,
            skew.words()
        ),
    )
    .refusal(refusal)
    .caution("its new nodes may not work")
    .changed(&target.fields_meaning(Meaning::Version))
    .detail("Why", skew.why())
    .detail("Next", next);
    (!no_worse).then(|| finding.waived(target.waiver))
}

fn of_control_plane(
    edit: &EditContext,
    cluster: &ClusterRollout,
    target: &EditedGroup,
    new: &Version,
) -> Option<Finding> {
    let old = target.asked.as_ref();
    // A topology takes its pools along, but for those that the edit leaves deferred.
    let topology = edit
        .change
        .after
        .as_ref()
        .filter(|after| after.role() == Role::Cluster)
        .and_then(Facts::group);
    let comes_along = |pool: &Rollout| {
        let entry = cluster.entry_of(pool.facts).zip(topology);
        entry.is_some_and(|(entry, topology)| {
            !topology
                .entries
                .iter()
                .any(|new| new.part == entry.part && new.deferred)
        })
    };
    let worsens = |skew: &Skew| match skew {
        Skew::Ahead => old.is_none_or(|old| new < old),
        Skew::Behind { .. } => old
            .and_then(|old| new.minors_ahead_of(old))
            .is_none_or(|minors| minors > 0),
    };
    let skewed = |pool: &Rollout| {
        let asked = edit.view.asked(pool.facts, Some(cluster.whole.facts));
        pool.runs.iter().chain(&asked).find_map(|version| {
            Some((
                pool.facts.id.clone(),
                version.clone(),
                Skew::of(pool.facts, version, new, &edit.settings).filter(worsens)?,
            ))
        })
    };
    let pools: Vec<_> = cluster
        .pools
        .iter()
        .filter(|pool| !comes_along(pool))
        .filter_map(skewed)
        .collect();
    let (first, version, skew) = pools.first()?;

    let others = if pools.len() > 1 {
        format!(", like {}", text::count(pools.len() - 1, "other pool"))
    } else {
        String::new()
    };
    let situation = format!(
        "{} on {new} would leave {} {} ({version}) {} it{others}",
        target.state.facts.id,
        first.kind.kind,
        first.name,
        skew.words()
    );
    let mut finding = Finding::new(&RULE, situation)
        .refusal("it cannot go there yet")
        .caution("those nodes may stop working")
        .changed(&target.fields_meaning(Meaning::Version));
    for (pool, version, skew) in pools.iter().take(MOST_NAMED) {
        finding = finding.detail(
            "In the way",
            format!("{pool} on {version}, {} {new}", skew.words()),
        );
    }
    let next = if matches!(skew, Skew::Ahead) {
        "take those pools back first"
    } else {
        "upgrade those pools first"
    };
    Some(
        finding
            .detail("Why", skew.why())
            .detail("Next", next)
            .waived(target.waiver.filter(|waiver| *waiver == Waiver::Rollback)),
    )
}

pub(super) fn inspect(sighting: &Sighting) -> Vec<Finding> {
    let finding = || {
        let pool = sighting
            .state
            .filter(|state| state.facts.role() == Role::Pool)?;
        let control_plane = &sighting.cluster?.control_plane;
        let ceiling = control_plane.to.as_ref()?;
        let (version, skew) = pool.runs.iter().chain(&pool.to).find_map(|version| {
            Some((
                version,
                Skew::of(pool.facts, version, ceiling, &sighting.settings)?,
            ))
        })?;
        let next = if matches!(skew, Skew::Ahead) {
            format!("upgrade {}", control_plane.facts.id)
        } else {
            format!("upgrade the pool towards {ceiling}")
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
    };
    let of_nodes = || kubelets::inspect(sighting);
    finding().or_else(of_nodes).into_iter().collect()
}
