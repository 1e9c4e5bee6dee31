use super::table::{self, Objection};
use super::{Action, DenialSort, EditContext, Rule};
use crate::engine::change::Meaning;
use crate::engine::findings::{Detail, Finding, Remedy, activity};
use crate::engine::plan::PlanEntry;

pub static RULE: Rule = Rule {
    id: "pool-upgrading",
    default: Action::Deny,
    sort: DenialSort::WillWait,
    summary: "A pool is edited while its machines move to a new version.",
    page: "\
An edit in mid-upgrade moves the finish line, or starts a second rollout on top of the first. One
made from an outdated copy also puts the old version back, and the platform then reports success on
a pool that never upgraded.

| The pool is | Version | Template or config | Scale |
|---|---|---|---|
| upgrading | deny | deny | deny |
| stalled | warn for a later patch, else deny | warn | Cluster API: warn. HyperShift: deny |

Once the first new machine has had no Node for 15 minutes, and none has joined, a later patch or
another template or config passes as if the pool had stalled.

Timeouts, rollout strategy, pausing and deleting a machine always pass. So does, with a warning, a
Cluster API pool's version going back to what its machines still run, with its templates and nothing
else. A version that the platform turned down before anything began is no upgrade, and is left to
`rollout-in-progress`.

**What to do:** `upgrade-guard wait KIND/NAME`, then apply the edit again.",
};

pub(super) fn judge(edit: &EditContext) -> Vec<Finding> {
    let objections = table::by_subject(edit, &RULE).into_iter();
    objections
        .map(|objection| finding(edit, &objection))
        .collect()
}

fn finding(edit: &EditContext, objection: &Objection) -> Finding {
    let Objection {
        entry,
        in_the_way: pool,
        at_fault,
        ..
    } = objection;
    let names = edit.names_for(entry, at_fault);
    let risk = match pool.facts.kind.allows.queued_edits {
        true => format!("its controller applies the change to {names} afterwards"),
        false => format!("changing {names} now can leave it on the old version"),
    };
    let wants_capacity = objection.action == Action::Deny
        && at_fault.iter().any(|field| {
            let [old, new] = [&field.old, &field.new].map(|count| count.as_ref()?.as_i64());
            field.meaning == Meaning::Scale && new > old
        });
    let finding = objection
        .finding(&RULE, activity::situation(pool), &names, risk)
        .changed(&entry.fields)
        .details(activity::details(pool, edit.view.now))
        .details(why(entry))
        .remedy(activity::next_step(pool))
        .details(wants_capacity.then_some(Detail::Remedy(Remedy::AddPool)));
    objection.concluded(finding)
}

fn why(entry: &PlanEntry) -> Vec<Detail> {
    let new = entry
        .version
        .as_ref()
        .and_then(|version| version.new.as_ref());
    let both = new.zip(entry.state.from.as_ref());
    let Some((old, _)) = both.filter(|(new, from)| new.is_met_by(from)) else {
        return vec![Detail::new(
            "Why",
            "a pool edited in mid-upgrade can stay on the old version",
        )];
    };
    if entry
        .fields
        .iter()
        .all(|field| field.meaning == Meaning::Version)
    {
        let why = format!(
            "a rollback to {old} cannot be told from an outdated copy that would strand the pool; override if you mean it"
        );
        return vec![Detail::new("Why", why)];
    }
    let why = format!(
        "this also puts {old} back, as a copy from before the upgrade would, and strands the pool there"
    );
    let advice = entry.state.platform().allows.rollback.then(|| {
        let alone = format!("set {old} alone, or with the templates that the pool had then");
        Detail::new("To go back", alone)
    });
    [Detail::new("Why", why)]
        .into_iter()
        .chain(advice)
        .collect()
}
