use super::table::{self, Objection};
use super::{Action, DenialSort, EditContext, Rule};
use crate::engine::findings::{Detail, Finding, activity};
use crate::engine::rollout::Activity;

pub static RULE: Rule = Rule {
    id: "rollout-in-progress",
    default: Action::Warn,
    sort: DenialSort::WillWait,
    summary: "A version or template is edited while machines are being replaced, or an upgrade is waiting.",
    page: "\
Machines that were just replaced will be replaced again, or the edit will land together with a
version that is deferred, paused, turned down or left to `OnDelete`. Neither state has a known end, so this rule
only warns. Scaling passes in silence.

**What to do:** nothing, if you expected that. `upgrade-guard status` shows what is under way.",
};

pub(super) fn judge(edit: &EditContext) -> Vec<Finding> {
    let objections = table::by_subject(edit, &RULE).into_iter();
    let findings = objections.map(|objection| finding(edit, &objection));
    findings.chain(new_pool(edit)).collect()
}

/// A topology makes no pool while its control plane's upgrade is pending, which here has no end.
fn new_pool(edit: &EditContext) -> Option<Finding> {
    let known: foldhash::HashSet<_> = (edit.object.machine_group()?.entries.iter())
        .map(|entry| (&entry.part.pool, &entry.part.name))
        .collect();
    let entries = edit.after().machine_group()?.entries.iter();
    let new = entries
        .map(|entry| &entry.part)
        .find(|part| !known.contains(&(&part.pool, &part.name)))?;
    let control_plane = edit.view.cluster(edit.object).control_plane;
    let finding = Finding::new(&RULE, activity::situation(&control_plane))
        .refusal(format!("pool {} cannot be added yet", new.name))
        .caution(format!(
            "pool {} may not be made until that is over",
            new.name
        ));
    (control_plane.activity == Activity::Waiting).then_some(finding)
}

fn finding(edit: &EditContext, objection: &Objection) -> Finding {
    let Objection {
        entry,
        in_the_way: group,
        at_fault,
        ..
    } = objection;
    let (edited, id) = (&edit.object.id, &group.facts.id);
    let situation = match edit.is_through_cluster(entry) && id != edited {
        true => format!(
            "In {edited}, {} {} {}",
            id.kind.kind,
            id.name,
            activity::doing(group)
        ),
        false => activity::situation(group),
    };
    let names = edit.names_for(entry, at_fault);
    let is_moving = group.activity != Activity::Waiting && !group.paused;
    let risk = match is_moving {
        true => format!("changing {names} now replaces the new ones again"),
        false => format!("changing {names} alters what is rolled out then"),
    };
    let finding = objection
        .finding(&RULE, situation, &names, risk)
        .changed(at_fault)
        .details(is_moving.then(|| Detail::Remedy(activity::next_step(group))));
    objection.concluded(finding)
}
