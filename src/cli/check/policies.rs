//! A GuardPolicy among the manifests, which the webhook refuses unless it is valid.

use std::sync::Arc;

use crate::cli::results::{Judged, Subject};
use crate::engine::findings::Finding;
use crate::engine::model::{Action, DenialSort, GroupKind, ObjectId, Rule};
use crate::engine::policy::{GuardPolicy, PolicySet};
use crate::files::Object;

/// It is in no table of rules, since no policy, mode or override has a say in it.
static INVALID_POLICY: Rule = Rule {
    id: "invalid-policy",
    default: Action::Deny,
    sort: DenialSort::MustChange,
    summary: "A GuardPolicy that the guard cannot read.",
    page: "The message names the field at fault. Correct it, and apply the policy again.",
};

/// The order of stages is judged as the commit would leave it.
pub fn judge(commit: &[Object], stored: &PolicySet) -> Vec<Judged> {
    let valid = (commit.iter()).filter_map(|object| GuardPolicy::read(&object.value).ok());
    let all = Vec::from_iter(valid.map(Arc::new).chain(stored.policies().iter().cloned()));
    commit
        .iter()
        .map(|object| judge_one(object, &all))
        .collect()
}

fn judge_one(Object { value, origin }: &Object, all: &[Arc<GuardPolicy>]) -> Judged {
    let name = value["metadata"]["name"].as_str().unwrap_or_default();
    let kind = GroupKind::new(GuardPolicy::GROUP, GuardPolicy::KIND);
    let id = ObjectId::new(kind, "", name);
    let subject = Subject::new(value["apiVersion"].as_str().unwrap_or_default(), &id);
    let Err(invalid) = GuardPolicy::read(value).and_then(|policy| policy.check_order(all)) else {
        return Judged::new(subject, Vec::new());
    };
    let finding = Finding::new(&INVALID_POLICY, format!("{id} is invalid: {invalid}"));
    Judged {
        places: vec![vec![origin.find(&invalid.field)]],
        ..Judged::new(subject, vec![finding])
    }
}
