use super::{Action, DenialSort, EditContext, Rule};
use crate::engine::change::Meaning;
use crate::engine::facts::Facts;
use crate::engine::findings::{Detail, Finding};
use crate::engine::plan::PlanEntry;

pub static RULE: Rule = Rule {
    id: "not-upgradeable",
    default: Action::Warn,
    sort: DenialSort::WillWait,
    summary: "An upgrade would start while the cluster shows something that will hold it up.",
    page: "\
The platform may then turn the request down, or stop halfway without a word. The rule looks at a new
version of a cluster or control plane that is not upgrading yet, and finds:

| Platform | For any upgrade | For a new minor |
|---|---|---|
| OpenShift | `Failing`, an unmanaged override, a degraded MachineConfigPool, a paused `master` pool | `Upgradeable=False`, any paused MachineConfigPool |
| HyperShift | | `ClusterVersionUpgradeable=False` |
| Cluster API | a new pool whose first machine has not joined | |

It only warns, since the upgrade may be the fix, and workers are often paused on purpose.

**What to do:** clear what the message names, then ask for the upgrade.",
};

const MOST_NAMED: usize = 5;

pub(super) fn judge(edit: &EditContext) -> Vec<Finding> {
    let control_planes = edit.plan.entries.iter().filter(|entry| !entry.is_pool());
    control_planes.filter_map(finding).collect()
}

fn finding(entry: &PlanEntry) -> Option<Finding> {
    let cluster = entry.cluster_state.as_ref()?;
    let changed = entry.fields_meaning(Meaning::Version);
    let new = entry.version.as_ref()?.new.as_ref();
    let stays = new.is_some_and(|new| cluster.control_plane.runs_version(new));
    if stays || cluster.whole.activity.is_mid_upgrade() {
        return None;
    }
    let obstacles = cluster.obstacles(new);
    let line = |(facts, text): &(&Facts, &str)| format!("{}: {text}", facts.id);
    let (first, text) = obstacles.first()?;
    let situation = format!("{} is not ready for an upgrade ({text})", first.id);
    let others = obstacles.iter().skip(1).map(line);
    let finding = Finding::new(&RULE, situation)
        .refusal("it cannot start yet")
        .caution("the upgrade may not start, or not end")
        .changed(&changed)
        .details(Detail::some_of("In the way", others, MOST_NAMED));
    Some(finding)
}
