//! What Cluster API's own webhooks check in a Cluster or a ClusterClass.

use super::TopologyInput;
use super::class::{Class, ClassPart, Holder, POOL_KINDS, Slot};
use super::{items, text};
use crate::engine::model::GroupKind;
use crate::engine::model::budget::Budget;

impl TopologyInput {
    /// With this on a Cluster, Cluster API takes any version at any time.
    pub const SKIP_VERSION_CHECK: &str =
        "unsafe.topology.cluster.x-k8s.io/disable-update-version-check";

    pub fn skips_version_check(&self) -> bool {
        let body = self.parse(&Budget::for_review());
        body.is_ok_and(|body| body["annotations"][Self::SKIP_VERSION_CHECK].is_string())
    }

    /// The first template that `new` has of another group or kind than this class: what it is for,
    /// and the two kinds. Only a bootstrap template may change so.
    pub fn incompatible_template(&self, new: &Self) -> Option<(String, [GroupKind; 2])> {
        let (budget, sources) = (Budget::for_review(), Default::default());
        let read = |body: &_| Class::read("", body, &sources, &budget).ok();
        let body = new.parse(&budget).ok()?;
        let (old, new) = (read(&*self.parse(&budget).ok()?)?, read(&*body)?);
        let workers = POOL_KINDS.iter().flat_map(|kind| {
            let names = items(&body["workers"][kind.list]).iter();
            names.map(move |worker| (kind, text(&worker["class"])))
        });
        let workers =
            workers.filter_map(|(kind, name)| old.worker(kind, name).zip(new.worker(kind, name)));
        [
            (&old.infrastructure, &new.infrastructure),
            (&old.control_plane, &new.control_plane),
        ]
        .into_iter()
        .chain(workers)
        .find_map(|(old, new)| changed_kind(old, new))
    }
}

fn changed_kind(old: &ClassPart, new: &ClassPart) -> Option<(String, [GroupKind; 2])> {
    let mut fixed = old
        .templates
        .iter()
        .filter(|template| template.slot != Slot::Bootstrap);
    let kinds = fixed.find_map(|before| {
        let after = new
            .templates
            .iter()
            .find(|after| after.slot == before.slot)?;
        (before.id.kind != after.id.kind).then(|| [before.id.kind.clone(), after.id.kind.clone()])
    })?;
    let owner = match &old.holder {
        Holder::InfrastructureCluster => "the infrastructure".to_owned(),
        Holder::ControlPlane => "the control plane".to_owned(),
        Holder::Workers(_, class) => format!("worker class {class}"),
    };
    Some((owner, kinds))
}
