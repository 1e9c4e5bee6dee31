//! The settings for an object, which can depend on the labels of its namespace and its cluster.

use std::iter::once_with;

use foldhash::{HashMap, HashSet};

use super::View;
use crate::engine::facts::Facts;
use crate::engine::facts::evidence::Evidence;
use crate::engine::model::{GroupKind, Labels, ObjectId};
use crate::engine::policy::{Placement, Settings};

impl<'a> View<'a> {
    pub fn settings_for(&self, facts: &Facts) -> Settings<'a> {
        self.settings_over([facts])
    }

    /// From the policies that cover any of `objects`.
    pub fn settings_over<'f>(&self, objects: impl IntoIterator<Item = &'f Facts>) -> Settings<'a>
    where
        'a: 'f,
    {
        self.policy
            .settings(objects.into_iter().map(|facts| self.placement(facts)))
    }

    /// As if `facts` had no labels of its own.
    pub fn settings_unlabelled(&self, facts: &Facts) -> Settings<'a> {
        let placement = self.placement(facts);
        self.policy.settings([Placement {
            labels: None,
            ..placement
        }])
    }

    /// For an object of which only the namespace is known.
    pub fn settings_in(&self, namespace: &str) -> Settings<'a> {
        self.policy
            .settings(once_with(|| self.placement_in(namespace)))
    }

    fn placement<'f>(&self, facts: &'f Facts) -> Placement<'f>
    where
        'a: 'f,
    {
        Placement {
            labels: Some(&facts.labels),
            cluster_labels: self.cluster_of(facts).map(|cluster| &cluster.labels),
            ..self.placement_in(&facts.id.namespace)
        }
    }

    fn placement_in<'f>(&self, namespace: &'f str) -> Placement<'f>
    where
        'a: 'f,
    {
        Placement {
            namespace,
            namespace_labels: self.labels_of_namespace(namespace),
            ..Placement::default()
        }
    }

    fn labels_of_namespace(&self, name: &str) -> Option<&'a Labels> {
        let id = ObjectId::new(GroupKind::new("", "Namespace"), "", name);
        match self.get(&id)?.evidence()? {
            Evidence::Namespace(labels) => Some(labels),
            _ => None,
        }
    }

    /// For the name of each policy that covers a cluster, control plane or pool in `namespace`, or anywhere,
    /// the clusters in which it does.
    pub fn coverage(&self, namespace: Option<&str>) -> HashMap<&'a str, HashSet<&'a ObjectId>> {
        let mut coverage = HashMap::<_, HashSet<_>>::default();
        let is_judged = |facts: &&Facts| {
            let own = facts.id.namespace.as_str();
            let is_near = own.is_empty() || namespace.is_none_or(|wanted| wanted == own);
            facts.machine_group().is_some() && !facts.marked.foreign && is_near
        };
        for facts in self.fleet.iter().filter(is_judged) {
            let cluster = self.cluster_of(facts).map(|cluster| &cluster.id);
            for policy in self.settings_for(facts).policies() {
                coverage.entry(&*policy.name).or_default().extend(cluster);
            }
        }
        coverage
    }
}
