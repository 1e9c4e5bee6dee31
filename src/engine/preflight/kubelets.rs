//! `version-skew` for the local cluster's Nodes that no Machine, and so no pool, stands for.

use super::path::Skew;
use super::versions::{Known, Versions};
use crate::engine::change::Meaning;
use crate::engine::facts::Facts;
use crate::engine::findings::Finding;
use crate::engine::fleet::View;
use crate::engine::model::Version;
use crate::engine::policy::Settings;
use crate::engine::rules::{EditContext, Sighting};

/// A control plane's move to a later minor that would leave such nodes behind.
pub fn judge(case: &EditContext) -> Option<Finding> {
    let (target, new) = case.version_edits().find(|(target, _)| !target.is_pool())?;
    if new.minors_ahead_of(target.asked.as_ref()?)? < 1 {
        return None;
    }
    let cluster = case.cluster.as_ref()?.whole.facts;
    let finding = left_behind(&case.view, cluster, new, &case.settings)?;
    Some(finding.changed(&target.fields_meaning(Meaning::Version)))
}

pub fn inspect(sighting: &Sighting) -> Option<Finding> {
    let cluster = sighting
        .cluster
        .filter(|it| it.whole.facts.id == sighting.object.id)?;
    let version = cluster.control_plane.to.as_ref()?;
    left_behind(&sighting.view, sighting.object, version, &sighting.settings)
}

fn left_behind(
    view: &View,
    cluster: &Facts,
    version: &Version,
    settings: &Settings,
) -> Option<Finding> {
    if !view.is_local(cluster) {
        return None;
    }
    let known = Known {
        declared: Some(version.clone()),
        ..Known::default()
    };
    let nodes = view.nodes();
    let unpooled = nodes.filter(|node| node.machine.as_ref().and_then(|id| view.get(id)).is_none());
    let versions = Versions::gather(&known, unpooled, Skew(settings.max_minor_skew));
    versions.ok()??.kubelets_behind()
}
