//! What the rules about the guard's own cluster share. Its Nodes say nothing of any other.

use crate::engine::change::Meaning;
use crate::engine::decide::{EditContext, Finding, Sighting};
use crate::engine::findings::fields;
use crate::engine::fleet::View;

/// Looks at a cluster's evidence. The text names the cluster.
pub type Look = fn(&View, &str) -> Option<Finding>;

/// What `look` finds, if the edit changes a version in the local cluster. Other edits pass, since
/// adding and replacing nodes is the cure for all of these.
pub fn judge(case: &EditContext, look: Look) -> Vec<Finding> {
    let targets = case.targets.iter();
    let changed: Vec<_> = targets
        .flat_map(|target| target.fields_meaning(Meaning::Version))
        .collect();
    let finding = || {
        let cluster = case.cluster.as_ref().filter(|_| !changed.is_empty())?;
        let cluster = Some(cluster.whole.facts).filter(|it| case.view.is_local(it))?;
        let mut finding = look(&case.view, &cluster.id.to_string())?;
        let details = std::mem::take(&mut finding.details);
        let refusal = format!("{} cannot change yet", fields::names(&changed));
        Some(finding.refusal(refusal).changed(&changed).details(details))
    };
    finding().into_iter().collect()
}

/// What `look` finds, if the object is the local cluster.
pub fn inspect(sighting: &Sighting, look: Look) -> Vec<Finding> {
    let Sighting { object, view, .. } = sighting;
    let is_cluster = sighting
        .cluster
        .is_some_and(|it| it.whole.facts.id == object.id);
    let finding = (is_cluster && view.is_local(object)).then(|| look(view, &object.id.to_string()));
    finding.flatten().into_iter().collect()
}
