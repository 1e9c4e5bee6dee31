//! What the rules about the guard's own cluster share. Its Nodes say nothing of any other.

use super::{EditContext, ScanContext};
use crate::engine::change::Meaning;
use crate::engine::findings::{Finding, fields};
use crate::engine::fleet::View;
use crate::engine::plan::PlanEntry;

/// Looks at a cluster's evidence. The text names the cluster.
pub type Look = fn(&View, &str) -> Option<Finding>;

/// What `look` finds, if the edit changes a version in the local cluster. Other edits pass, since
/// adding and replacing nodes is the fix for all of these.
pub fn judge(edit: &EditContext, look: Look) -> Vec<Finding> {
    let finding = |entry: &PlanEntry| {
        let changed = entry.fields_meaning(Meaning::Version);
        let cluster = entry
            .cluster
            .filter(|cluster| !changed.is_empty() && edit.view.is_local(cluster))?;
        let finding = look(&edit.view, &cluster.id.to_string())?;
        let refusal = format!("{} cannot change yet", fields::names(&changed));
        Some(finding.refusal(refusal).changed(&changed))
    };
    let entry = edit
        .plan
        .entries
        .iter()
        .find(|entry| entry.version.is_some());
    Vec::from_iter(entry.and_then(finding))
}

/// What `look` finds, if the object is the local cluster.
pub fn inspect(scan: &ScanContext, look: Look) -> Vec<Finding> {
    let ScanContext { object, view, .. } = scan;
    let is_cluster = scan
        .cluster
        .is_some_and(|cluster| cluster.whole.facts.id == object.id);
    let finding = (is_cluster && view.is_local(object)).then(|| look(view, &object.id.to_string()));
    finding.flatten().into_iter().collect()
}
