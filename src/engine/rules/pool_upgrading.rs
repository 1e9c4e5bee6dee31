use super::{Action, EditContext, EditedGroup, Rule};
use crate::engine::change::Meaning;
use crate::engine::findings::{Detail, Finding, Remedy, activity};
use crate::engine::rollout::Activity;

pub static RULE: Rule = Rule {
    id: "pool-upgrading",
    default: Action::Deny,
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
    let upgrading = edit
        .edited
        .iter()
        .filter(|target| target.is_pool() && target.state.is_under_way());
    upgrading
        .filter_map(|target| finding(edit, target))
        .collect()
}

fn finding(edit: &EditContext, target: &EditedGroup) -> Option<Finding> {
    let pool = &target.state;
    let accepts_cure = pool.accepts_cure();
    let scale = if pool.activity == Activity::Stalled && pool.platform().allows.stalled_scale {
        Action::Warn
    } else {
        edit.settings.scale_during_upgrade
    };
    let (action, at_fault) = target.weigh(accepts_cure, scale)?;
    let names = edit.names_for(target, &at_fault);
    let caution = match at_fault.iter().any(|field| field.meaning.is_risky()) {
        false => format!("{names} is not known to be safe to change now"),
        true if accepts_cure => {
            format!("the change to {names} is let through, as it may be the fix")
        }
        true if pool.facts.kind.allows.queued_edits => {
            format!("its controller applies the change to {names} afterwards")
        }
        true => format!("changing {names} now can leave it on the old version"),
    };
    let wants_capacity = action == Action::Deny
        && at_fault.iter().any(|field| {
            let [old, new] = [&field.old, &field.new].map(|count| count.as_ref()?.as_i64());
            field.meaning == Meaning::Scale && new > old
        });
    let finding = Finding::new(&RULE, activity::situation(pool))
        .action(action)
        .refusal(format!("{names} cannot change yet"))
        .caution(caution)
        .changed(&target.fields)
        .details(activity::details(pool, edit.view.now))
        .details(why(target))
        .remedy(activity::next_step(pool))
        .details(wants_capacity.then_some(Detail::Remedy(Remedy::AddPool)));
    Some(finding.waived(target.waiver))
}

fn why(target: &EditedGroup) -> Vec<Detail> {
    let old_version = target.new_version.as_ref().filter(|new| {
        target
            .state
            .from
            .as_ref()
            .is_some_and(|from| new.is_met_by(from))
    });
    let rides_along = target
        .fields
        .iter()
        .any(|field| field.meaning != Meaning::Version);
    let why = match old_version {
        Some(old) if rides_along => Detail::new(
            "Why",
            format!(
                "this also puts {old} back, as a copy from before the upgrade would, and strands the pool there"
            ),
        ),
        Some(old) => Detail::new(
            "Why",
            format!(
                "a rollback to {old} cannot be told from an outdated copy that would strand the pool; override if you mean it"
            ),
        ),
        None => Detail::new(
            "Why",
            "a pool edited in mid-upgrade can stay on the old version",
        ),
    };
    let may_go_back = rides_along && target.state.platform().allows.rollback;
    let advice = old_version.filter(|_| may_go_back).map(|old| {
        let alone = format!("set {old} alone, or with the templates that the pool had then");
        Detail::new("To go back", alone)
    });
    [why].into_iter().chain(advice).collect()
}
