use super::{Action, Rule};
use crate::engine::change::{FieldChange, Meaning, Operation};
use crate::engine::decide::{Detail, EditContext, Finding};
use crate::engine::facts::{Facts, PartName};
use crate::engine::findings::{fields, state};
use crate::engine::model::text;
use crate::engine::profile::Role;
use crate::engine::rollout::{Activity, Rollout};

pub static RULE: Rule = Rule {
    id: "class-in-use",
    default: Action::Deny,
    summary: "A class edit would roll a cluster that is upgrading.",
    page: "\
Every cluster follows its class at once, so another template, patch or default starts a rollout on
top of the upgrade. An edit reaches only the clusters that use the part edited: adding a worker
class or a listed version reaches none. If all the clusters that it reaches are stalled or waiting,
this rule only warns, so that a shared class never freezes for good.

**What to do:** wait for the clusters that the message names. Or copy the class under a new name,
and move each cluster to the copy when it is ready.",
    judge: Some(judge),
    inspect: None,
};

const MOST_NAMED: usize = 5;

fn judge(case: &EditContext) -> Vec<Finding> {
    let deletion = case.change.operation == Operation::Delete;
    let rolling: Vec<_> = case
        .change
        .fields
        .iter()
        .filter(|field| field.meaning == Meaning::Rollout)
        .collect();
    let unknown: Vec<_> = case
        .change
        .fields
        .iter()
        .filter(|field| field.meaning == Meaning::Unknown)
        .collect();
    let (edited, known) = if rolling.is_empty() && !deletion {
        (unknown, false)
    } else {
        (rolling, true)
    };
    if case.object.role() != Role::Class || edited.is_empty() && !deletion {
        return Vec::new();
    }

    let reaches = |cluster: &&Facts| {
        !case.is_leaving(cluster)
            && (deletion || edited.iter().any(|field| reaches(field, cluster)))
    };
    let mut reached = case.view.between_versions(&case.object.id).filter(reaches);
    // Thousands may be upgrading, so only as many are looked into as it takes to name a few.
    let (mut moving, mut parked) = (Vec::new(), Vec::new());
    for state in reached
        .by_ref()
        .map(|cluster| case.view.cluster(cluster).whole)
    {
        if state.activity == Activity::Upgrading {
            &mut moving
        } else {
            &mut parked
        }
        .push(state);
        if moving.len() == MOST_NAMED {
            break;
        }
    }
    let total = moving.len() + parked.len() + reached.count();
    let action = if known && !moving.is_empty() {
        Action::Deny
    } else {
        Action::Warn
    };
    let named: Vec<Rollout> = moving.into_iter().chain(parked).take(MOST_NAMED).collect();
    let Some(first) = named.first() else {
        return Vec::new();
    };

    let others = if total > 1 {
        format!(
            ", and by {} between versions",
            text::count(total - 1, "other cluster")
        )
    } else {
        String::new()
    };
    let situation = format!(
        "{} is used by {}, which {}{others}",
        case.object.id,
        first.facts.id,
        state::doing(first)
    );
    let names = fields::names(&edited);
    let (refusal, caution) = match deletion {
        true => (
            "it cannot be deleted yet".into(),
            "that cannot go on without its class".into(),
        ),
        false => (
            format!("{names} cannot change yet"),
            format!("changing {names} may replace machines there too"),
        ),
    };
    let line = |cluster: &Rollout| {
        let progress = state::progress(cluster, case.view.now)
            .map(|progress| format!(": {progress}"))
            .unwrap_or_default();
        Detail::new("It reaches", state::situation(cluster) + &progress)
    };
    let finding = Finding::new(&RULE, situation)
        .action(action)
        .refusal(refusal)
        .caution(caution)
        .changed(&edited)
        .details(named.iter().map(line))
        .details(
            (total > named.len())
                .then(|| Detail::new("It reaches", format!("and {} more", total - named.len()))),
        )
        .detail(
            "Why",
            "every cluster follows its class at once, on top of its upgrade",
        )
        .details([state::next_step(first)])
        .detail(
            "Or",
            "copy the class under a new name, and move each cluster to it when it is ready",
        );
    vec![finding]
}

pub(super) fn reaches(field: &FieldChange, cluster: &Facts) -> bool {
    field
        .parts
        .as_ref()
        .is_none_or(|parts| parts.iter().any(|part| uses(cluster, part)))
}

/// Whether one of the cluster's pools is of this worker class.
fn uses(cluster: &Facts, class: &PartName) -> bool {
    cluster
        .group()
        .is_some_and(|group| group.entries.iter().any(|entry| entry.is_of(class)))
}
