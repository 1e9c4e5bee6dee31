use super::{Action, EditContext, EditedGroup, Rule, cluster_upgrading};
use crate::engine::change::Meaning;
use crate::engine::findings::{Detail, Finding, activity};
use crate::engine::rollout::Activity;

pub static RULE: Rule = Rule {
    id: "rollout-in-progress",
    default: Action::Warn,
    summary: "A version or template is edited while machines are being replaced, or an upgrade is parked.",
    page: "\
Machines that were just replaced will be replaced again, or the edit will land together with a
version that is deferred, paused, turned down or left to `OnDelete`. Neither state has a known end, so this rule
only warns. Scaling passes in silence.

**What to do:** nothing, if you expected that. `upgrade-guard status` shows what is under way.",
};

pub(super) fn judge(edit: &EditContext) -> Vec<Finding> {
    let unblocked = edit
        .edited
        .iter()
        .filter(|target| cluster_upgrading::in_the_way(edit, target).is_none());
    unblocked
        .filter_map(|target| finding(edit, target))
        .chain(new_pool(edit))
        .collect()
}

/// A topology makes no pool while its control plane's upgrade is pending, which here has no end.
fn new_pool(edit: &EditContext) -> Option<Finding> {
    let control_plane = edit
        .control_plane()
        .filter(|it| it.activity == Activity::Waiting)?;
    let known: foldhash::HashSet<_> = (edit.object.machine_group()?.entries.iter())
        .map(|entry| (&entry.part.pool, &entry.part.name))
        .collect();
    let entries = edit.change.after.as_ref()?.machine_group()?.entries.iter();
    let new = entries
        .map(|entry| &entry.part)
        .find(|part| !known.contains(&(&part.pool, &part.name)))?;
    let finding = Finding::new(&RULE, activity::situation(control_plane))
        .refusal(format!("pool {} cannot be added yet", new.name))
        .caution(format!(
            "pool {} may not be made until that is over",
            new.name
        ));
    Some(finding)
}

fn finding(edit: &EditContext, target: &EditedGroup) -> Option<Finding> {
    let own = &target.state;
    let rolling: Vec<_> = target
        .fields
        .iter()
        .copied()
        .filter(|field| matches!(field.meaning, Meaning::Version | Meaning::Rollout))
        .collect();
    if rolling.is_empty() || !matches!(own.activity, Activity::Waiting | Activity::Rolling) {
        return None;
    }
    let culprit = edit
        .cluster
        .as_ref()
        .filter(|cluster| cluster.whole.facts.id == own.facts.id)
        .map_or(own, |cluster| cluster.culprit());
    let situation = match culprit.facts.id == own.facts.id {
        true => activity::situation(own),
        false => format!(
            "In {}, {} {} {}",
            own.facts.id,
            culprit.facts.id.kind.kind,
            culprit.facts.id.name,
            activity::doing(culprit)
        ),
    };
    let names = edit.names_for(target, &rolling);
    let is_moving = own.activity == Activity::Rolling && !culprit.paused;
    let caution = match is_moving {
        _ if culprit.was_turned_down() => {
            format!("the change to {names} is let through, as it may be the fix")
        }
        false => format!("changing {names} alters what is rolled out then"),
        true => format!("changing {names} now replaces the new ones again"),
    };
    let finding = Finding::new(&RULE, situation)
        .refusal(format!("{names} cannot change yet"))
        .caution(caution)
        .changed(&rolling);
    Some(
        finding
            .details(is_moving.then(|| Detail::Remedy(activity::next_step(own))))
            .waived(target.waiver),
    )
}
