use jiff::Timestamp;

use super::{Action, Rule, class_in_use};
use crate::engine::change::{FieldChange, Meaning};
use crate::engine::decide::{Detail, EditContext, Finding, Sighting, Target};
use crate::engine::facts::evidence::{Hold, Scope};
use crate::engine::facts::{Facts, Relation};
use crate::engine::findings::fields;
use crate::engine::model::text;
use crate::engine::profile::Role;

pub static RULE: Rule = Rule {
    id: "held",
    default: Action::Deny,
    summary: "Somebody has declared an upgrade that runs outside Kubernetes.",
    page: "\
A playbook, a vendor's API or Juju can upgrade a cluster with no object showing it. `upgrade-guard hold`
declares such an upgrade as a Lease, on a pool, a cluster, a namespace or everything. Until the hold is
released or lapses, version, rollout and scale edits there are refused, and so is an edit of a cluster
or class that would roll what is held. Repairs and the platforms' controllers pass.

A scan lists each hold as a warning, and `preflight` refuses to start under one that is not its own.

**What to do:** ask the holder, or wait. If the holder is gone, `upgrade-guard release` ends the hold.",
    judge: Some(judge),
    inspect: Some(inspect),
};

/// The scopes whose holds stop this part of an edit.
pub fn scopes(case: &EditContext, target: &Target) -> Vec<Scope> {
    let facts = target.state.facts;
    let cluster = case.cluster.as_ref();
    let cluster_id = cluster
        .map(|it| &it.whole.facts.id)
        .or(facts.link(&Relation::Cluster));
    let mut scopes = Scope::over(&facts.id, cluster_id);
    if let Some(cluster) = cluster.filter(|_| facts.role() == Role::Cluster) {
        let edits = |meaning| target.fields.iter().any(|field| field.meaning == meaning);
        // Pools outside a topology have versions of their own.
        let is_reached = |member: &&Facts| match member.role() {
            Role::Pool => {
                edits(Meaning::Rollout)
                    || edits(Meaning::Version) && cluster.entry_of(member).is_some()
            }
            _ => member.id != facts.id,
        };
        let reached = cluster
            .members()
            .map(|member| member.facts)
            .filter(is_reached);
        scopes.extend(reached.map(|member| Scope::Object(member.id.clone())));
    }
    scopes
}

fn judge(case: &EditContext) -> Vec<Finding> {
    let mut stopped: Vec<(&Hold, Vec<&FieldChange>)> = Vec::from_iter(over_class(case));
    for target in &case.targets {
        let risky = || {
            target
                .fields
                .iter()
                .copied()
                .filter(|field| field.meaning.is_risky())
        };
        if risky().next().is_none() {
            continue;
        }
        for hold in scopes(case, target)
            .iter()
            .filter_map(|scope| case.view.hold_on(scope))
        {
            match stopped.iter_mut().find(|(known, _)| *known == hold) {
                Some((_, fields)) => fields.extend(risky()),
                None => stopped.push((hold, risky().collect())),
            }
        }
    }
    let finding = |(hold, mut changed): (&Hold, Vec<&FieldChange>)| {
        changed.dedup_by_key(|field| &field.path);
        let names = fields::names(&changed);
        Finding::new(&RULE, situation(hold))
            .refusal(format!("{names} cannot change yet"))
            .caution(format!("changing {names} may upset that work"))
            .changed(&changed)
            .details(details(hold, case.view.now))
    };
    stopped.into_iter().map(finding).collect()
}

/// A class may serve other namespaces, which a tenant's hold must not freeze.
fn over_class<'a>(case: &EditContext<'a>) -> Option<(&'a Hold, Vec<&'a FieldChange>)> {
    let class = Some(case.object).filter(|object| object.role() == Role::Class)?;
    let fields = case.change.fields.iter();
    let rolling: Vec<_> = fields
        .filter(|field| field.meaning == Meaning::Rollout)
        .collect();
    let is_rolled = |cluster: &Facts| {
        cluster.link(&Relation::Class) == Some(&class.id)
            && rolling
                .iter()
                .any(|field| class_in_use::reaches(field, cluster))
    };
    let stops = |hold: &&Hold| match &hold.scope {
        Scope::Object(id) => {
            let held = case
                .view
                .get(id)
                .filter(|_| id.namespace == class.id.namespace);
            held.and_then(|held| case.view.cluster_of(held))
                .is_some_and(is_rolled)
        }
        wide => {
            Scope::over(&class.id, None).contains(wide)
                && case.view.referrers(&class.id).any(is_rolled)
        }
    };
    Some((case.view.holds().find(stops)?, rolling))
}

/// A hold is no fault, so a scan only warns. One on many things is shown on each cluster, or on
/// the pools where it does not cover theirs.
fn inspect(sighting: &Sighting) -> Vec<Finding> {
    let Some(state) = sighting.state else {
        return Vec::new();
    };
    let id = &state.facts.id;
    let mut scopes = Scope::over(id, None);
    if let Some(cluster) = sighting.cluster.filter(|it| it.whole.facts.id != *id) {
        let shown = Scope::over(&cluster.whole.facts.id, None);
        scopes.retain(|scope| !shown.contains(scope));
    }
    let holds = scopes
        .iter()
        .filter_map(|scope| sighting.view.hold_on(scope));
    let finding = |hold| {
        finding(hold, sighting.view.now)
            .action(Action::Warn)
            .caution("risky edits are refused meanwhile")
    };
    holds.map(finding).collect()
}

/// A hold, with no edit in sight.
pub fn finding(hold: &Hold, now: Timestamp) -> Finding {
    Finding::new(&RULE, situation(hold)).details(details(hold, now))
}

fn situation(hold: &Hold) -> String {
    let holder = text::shorten(&hold.holder, 100);
    match hold.reason.as_str() {
        "" => format!("{holder} holds {}", hold.scope),
        reason => format!(
            "{holder} holds {} ({})",
            hold.scope,
            text::shorten(reason, 200)
        ),
    }
}

fn details(hold: &Hold, now: Timestamp) -> [Detail; 2] {
    let arguments = match &hold.scope {
        Scope::Everything => String::new(),
        Scope::Namespace(namespace) => format!(" -n {}", text::shell_quote(namespace)),
        Scope::Object(id) => format!(" {}", text::target(id)),
    };
    let time = format!(
        "for {} so far; lapses in {}, at {:.0}, unless it is renewed",
        text::duration(now.duration_since(hold.since)),
        text::duration(hold.until.duration_since(now)),
        hold.until
    );
    [
        Detail::new("Held", time),
        Detail::new("If abandoned", format!("upgrade-guard release{arguments}")),
    ]
}
