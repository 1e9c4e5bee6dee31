//! What the rules about the guard's own cluster share. Its Nodes say nothing of any other.

use super::{EditContext, ScanContext};
use crate::engine::change::Meaning;
use crate::engine::findings::{Finding, fields};
use crate::engine::fleet::View;

/// Looks at a cluster's evidence. The text names the cluster.
pub type Look = fn(&View, &str) -> Option<Finding>;

/// What `look` finds, if the edit changes a version in the local cluster. Other edits pass, since
/// adding and replacing nodes is the cure for all of these.
pub fn judge(edit: &EditContext, look: Look) -> Vec<Finding> {
    let targets = edit.edited.iter();
    let changed: Vec<_> = targets
        .flat_map(|target| target.fields_meaning(Meaning::Version))
        .collect();
    let finding = || {
        let cluster = edit.cluster.as_ref().filter(|_| !changed.is_empty())?;
        let cluster = Some(cluster.whole.facts).filter(|it| edit.view.is_local(it))?;
        let mut finding = look(&edit.view, &cluster.id.to_string())?;
        let details = std::mem::take(&mut finding.details);
        let refusal = format!("{} cannot change yet", fields::names(&changed));
        Some(finding.refusal(refusal).changed(&changed).details(details))
    };
    finding().into_iter().collect()
}

/// What `look` finds, if the object is the local cluster.
pub fn inspect(scan: &ScanContext, look: Look) -> Vec<Finding> {
    let ScanContext { object, view, .. } = scan;
    let is_cluster = scan
        .cluster
        .is_some_and(|it| it.whole.facts.id == object.id);
    let finding = (is_cluster && view.is_local(object)).then(|| look(view, &object.id.to_string()));
    finding.flatten().into_iter().collect()
}
