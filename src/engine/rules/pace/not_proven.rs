use std::collections::BTreeMap;

use jiff::tz::TimeZone;

use super::proof::{Member, Proof, Target, summaries};
use super::{Paced, finding, moment};
use crate::engine::findings::{Detail, Finding, Remedy, activity};
use crate::engine::fleet::{Phase, View};
use crate::engine::model::text::{count, duration};
use crate::engine::model::{Action, DenialSort, Rule};
use crate::engine::policy::After;
use crate::engine::rules::EditContext;

pub static RULE: Rule = Rule {
    id: "not-proven",
    default: Action::Deny,
    sort: DenialSort::WillWait,
    summary: "An edit would start on a version or a class that the earlier stage has not proven.",
    page: "\
A policy's `after` names the stage that goes first. A new version, or a move to another class, waits
until a cluster there runs it, none there is still on its way or has stalled, and the last to arrive
has run it for the `soak`. Fixes, rollbacks and pools that follow their control plane do not wait.

**What to do:** keep retrying, as a GitOps tool does. Under Flux or Helm, give each stage a
Kustomization or a release of its own, since both stop at the first refusal.",
};

const MOST_CLUSTERS: usize = 5;
const FLUX_ACCOUNTS: [&str; 2] = [":kustomize-controller", ":helm-controller"];

pub fn judge<'a>(edit: &EditContext<'a>) -> Vec<Finding> {
    let mut waiting = BTreeMap::new();
    for paced in (edit.paced.iter()).filter(|paced| paced.settings.action(&RULE).is_some()) {
        for policy in edit.view.policy.stages_of(&paced.settings) {
            let Some(after) = &policy.spec.after else {
                continue;
            };
            for target in Target::of(edit, paced.entry(edit)) {
                let key = (policy.name.as_str(), target.to_string());
                let (.., all) = waiting.entry(key).or_insert((after, target, Vec::new()));
                all.push(paced);
            }
        }
    }
    let judge = |((policy, _), (after, target, paced)): ((&str, _), (_, _, Vec<_>))| {
        unproven(edit, policy, after, &target, &paced)
    };
    waiting.into_iter().filter_map(judge).collect()
}

fn unproven<'a>(
    edit: &EditContext<'a>,
    policy: &str,
    After {
        policy: earlier,
        soak,
    }: &After,
    target: &Target,
    paced: &[&Paced<'a>],
) -> Option<Finding> {
    let (view, first) = (&edit.view, paced.first()?);
    let cluster = first.entry(edit).cluster.unwrap_or(first.facts);
    let summaries = (edit.slots.before_commit.clone()).unwrap_or_else(|| summaries(view));
    let proof = Proof::of(&summaries, earlier, target, &cluster.id.kind.group);
    let lacking = (paced.iter().map(|paced| paced.entry(edit).is_pool()))
        .find(|is_pool| !proof.is_run_for(*is_pool));
    let then_soak = (!soak.is_zero()).then(|| format!("a soak of {}", duration(*soak)));
    let mut details = Vec::from_iter(then_soak.map(|soak| Detail::new("Then", soak)));

    let state = if view.policy.named(earlier).is_none() {
        details = vec![Detail::new(
            "Next",
            "create it, or correct spec.after.policy",
        )];
        "which does not exist and so proves nothing".to_owned()
    } else if proof.size == 0 {
        details = vec![Detail::new(
            "Next",
            "correct its scope, or give it a cluster",
        )];
        "which covers no running cluster and so proves nothing".to_owned()
    } else if let Some(&(cluster, group)) = proof.unfinished.first() {
        let lines = proof.unfinished.iter().map(|member| doing(view, *member));
        let mut lines: Vec<_> = lines.take(MOST_CLUSTERS).collect();
        lines.resize(proof.unfinished.len(), String::new());
        details.splice(
            ..0,
            Detail::some_of("Waits for", lines.into_iter(), MOST_CLUSTERS),
        );
        match (group.phase, proof.unfinished.len()) {
            (Phase::Stalled, _) => format!("where {} has stalled on {target}", cluster.id),
            (_, 1) => format!("where {} is still on its way to {target}", cluster.id),
            (_, many) => format!("where {many} clusters are still on their way to {target}"),
        }
    } else if let Some(is_pool) = lacking {
        let next = format!(
            "roll it out in that stage, which has {}",
            count(proof.size, "cluster")
        );
        details.insert(0, Detail::new("Next", next));
        match (proof.is_run_for(!is_pool), is_pool) {
            (false, _) => format!("where no cluster runs {target}"),
            (true, true) => format!("where no pool runs {target}"),
            (true, false) => format!("where no control plane runs {target}"),
        }
    } else {
        let (arrived, last) = proof.last?;
        let end = arrived
            .saturating_add(*soak)
            .ok()
            .filter(|end| *end > view.now)?;
        let start = paced
            .iter()
            .map(|paced| paced.settings.next_start(end))
            .max()?;
        let (ago, left) = (
            view.now.duration_since(arrived),
            start.duration_since(view.now),
        );
        details = vec![
            Detail::new(
                "Waits for",
                format!(
                    "a soak of {} on {last}, which arrived {} ago",
                    duration(*soak),
                    duration(ago)
                ),
            ),
            Detail::new(
                "May start",
                format!("{}, in {}", moment(start, &TimeZone::UTC), duration(left)),
            ),
        ];
        format!("where {target} soaks until {end:.0}")
    };

    // Nobody in the earlier stage has begun: that is how two stages in one unit look.
    let has_not_begun = proof.size > 0 && proof.unfinished.is_empty() && lacking.is_some();
    let user = &edit.change.user.username;
    if has_not_begun || FLUX_ACCOUNTS.iter().any(|account| user.ends_with(account)) {
        let advice = "give each stage a Kustomization or release of its own, as Flux and Helm stop at the first refusal";
        details.push(Detail::new("Flux, Helm", advice));
    }
    let wait = |flag| Detail::Remedy(Remedy::WaitToStart(first.facts.id.clone(), flag));
    details.extend(target.as_flag().map(wait));
    let situation = format!("GuardPolicy {policy} comes after {earlier}, {state}");
    Some(finding(&RULE, edit, paced, situation).details(details))
}

/// `Cluster staging/a is upgrading from v1.32.8 to v1.33.4: 1 of 4 nodes done, about 30m left`.
pub(super) fn doing(view: &View, (cluster, group): Member) -> String {
    let states = [&cluster.id, &group.id].map(|id| Some(view.state(view.get(id)?)));
    let mut states = states.into_iter().flatten();
    let Some(state) = states.find(|state| state.is_busy() || state.cause.is_some()) else {
        let failure = view
            .get(&cluster.id)
            .and_then(|facts| facts.machine_group()?.failure.as_deref());
        let why = failure.unwrap_or("its controllers have not seen its last edit yet");
        return format!("{}: {why}", cluster.id);
    };
    let progress = activity::progress(&state, view.now).map(|progress| progress.to_string());
    let cause = state.cause.as_deref().filter(|_| state.is_stalled());
    let facts: Vec<_> = cause.into_iter().chain(progress.as_deref()).collect();
    let colon = if facts.is_empty() { "" } else { ": " };
    format!("{}{colon}{}", activity::situation(&state), facts.join("; "))
}
