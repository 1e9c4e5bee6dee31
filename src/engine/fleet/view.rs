//! Following the links between objects.

use jiff::Timestamp;

use super::{ById, Fleet};
use crate::engine::facts::evidence::Evidence;
use crate::engine::facts::{Facts, Relation};
use crate::engine::model::{ObjectId, Version};
use crate::engine::policy::PolicySet;
use crate::engine::profile::Role;

/// The fleet at one moment, under one policy.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub fleet: &'a Fleet,
    pub policy: &'a PolicySet,
    pub now: Timestamp,
    /// Facts that are newer than the fleet's, in order of identity.
    fresh: &'a [&'a Facts],
}

impl Fleet {
    /// Whether a class names this template.
    pub fn is_in_class(&self, template: &ObjectId) -> bool {
        let mut users = self.referrers.get(template).into_iter().flatten();
        users.any(|user| user.0.role() == Role::Class)
    }
}

impl<'a> View<'a> {
    pub fn new(fleet: &'a Fleet, policy: &'a PolicySet, now: Timestamp) -> Self {
        Self {
            fleet,
            policy,
            now,
            fresh: &[],
        }
    }

    /// Of two with one identity, the first counts.
    pub fn with_fresh(self, fresh: &'a mut [&'a Facts]) -> Self {
        fresh.sort_by_key(|facts| &facts.id);
        Self { fresh, ..self }
    }

    pub fn get(&self, id: &ObjectId) -> Option<&'a Facts> {
        self.fresher(id).or_else(|| self.fleet.get(id))
    }

    /// The objects that link to `id`, in order of identity.
    pub fn referrers(&self, id: &ObjectId) -> impl Iterator<Item = &'a Facts> + use<'a> {
        let view = *self;
        let stored = self.fleet.referrers.get(id).into_iter().flatten();
        stored.map(move |ById(facts)| {
            // Most are machines, and their role tells them from the edited object sooner than a name.
            let is_other = matches!(view.fresh, [only] if only.role() != facts.role());
            let fresher = (!is_other).then(|| view.fresher(&facts.id));
            fresher.flatten().unwrap_or(facts)
        })
    }

    pub fn evidence(&self) -> impl Iterator<Item = &'a Evidence> + use<'a> {
        let view = *self;
        let cached = self
            .fleet
            .evidence
            .values()
            .filter(move |facts| view.fresher(&facts.id).is_none());
        cached
            .map(AsRef::as_ref)
            .chain(self.fresh.iter().copied())
            .filter_map(Facts::evidence)
    }

    /// The clusters, in order of identity, but for those that another platform's operator runs.
    /// Rancher describes one cluster in two objects, of which only the control plane's own counts.
    pub fn clusters(&self) -> Vec<&'a Facts> {
        let is_second = |cluster: &Facts| {
            let control_plane = cluster
                .link(&Relation::ControlPlane)
                .and_then(|id| self.get(id));
            let first = control_plane.and_then(|control_plane| self.cluster_of(control_plane));
            first.is_some_and(|first| first.id.kind != cluster.id.kind)
        };
        self.sorted(|facts| {
            facts.role() == Role::Cluster && !facts.marked.foreign && !is_second(facts)
        })
    }

    /// The pools and control planes whose cluster is not known, in order of identity.
    pub fn strays(&self) -> Vec<&'a Facts> {
        self.sorted(|facts| self.is_stray(facts))
    }

    pub(super) fn is_stray(&self, facts: &Facts) -> bool {
        (is_pool(facts) || facts.role() == Role::ControlPlane && !facts.marked.foreign)
            && self.cluster_of(facts).is_none()
    }

    /// The objects that `wanted` accepts, in order of identity. This is a scan.
    pub fn sorted(&self, wanted: impl Fn(&Facts) -> bool) -> Vec<&'a Facts> {
        let mut found: Vec<_> = self.fleet.iter().filter(|facts| wanted(facts)).collect();
        found.sort_unstable_by_key(|facts| &facts.id);
        found
    }

    /// What an edit of `facts` is judged as: the pool or control plane it is part of, or itself.
    pub fn owning_group<'f>(&self, facts: &'f Facts) -> &'f Facts
    where
        'a: 'f,
    {
        let parent = |facts: &Facts| match facts.link(&Relation::Owner) {
            Some(owner) => self
                .get(owner)
                .filter(|owner| owner.machine_group().is_some()),
            None if facts.kind.part_of_pool => self.referrers(&facts.id).find(|pool| is_pool(pool)),
            None => None,
        };
        // Machine, set, deployment. The bound also ends a circle of owners.
        (0..2).fold(facts, |facts, _| parent(facts).unwrap_or(facts))
    }

    pub fn cluster_of<'f>(&self, facts: &'f Facts) -> Option<&'f Facts>
    where
        'a: 'f,
    {
        let facts = self.owning_group(facts);
        // A hand-made control plane gains its label late; the cluster's reference is there at once.
        let by_reference = || {
            self.referrers(&facts.id)
                .find(|cluster| cluster.link(&Relation::ControlPlane) == Some(&facts.id))
        };
        match facts.role() {
            Role::Cluster => Some(facts),
            _ if facts.kind.local => self.local_cluster(),
            role => (role == Role::ControlPlane)
                .then(by_reference)
                .flatten()
                .or_else(|| self.known_as(facts.link(&Relation::Cluster)?)),
        }
    }

    fn known_as(&self, id: &ObjectId) -> Option<&'a Facts> {
        let has_alias = |facts: &&Facts| facts.link(&Relation::Alias) == Some(id);
        self.get(id).or_else(|| self.referrers(id).find(has_alias))
    }

    /// A cluster's control plane, where that is an object of its own.
    pub fn control_plane_of(&self, cluster: &Facts) -> Option<&'a Facts> {
        match cluster.link(&Relation::ControlPlane) {
            Some(id) => self.get(id),
            None => self
                .referrers(&cluster.id)
                .find(|facts| facts.role() == Role::ControlPlane),
        }
    }

    /// A cluster's pools in order of identity, but for those that are being deleted.
    pub fn pools_of(&self, cluster: &Facts) -> Vec<&'a Facts> {
        let mut pools: Vec<_> = self.referrers(&cluster.id).collect();
        let is_its = |alias: &&ObjectId| {
            self.known_as(alias)
                .is_some_and(|known| known.id == cluster.id)
        };
        let alias = cluster.link(&Relation::Alias).filter(is_its);
        pools.extend(alias.into_iter().flat_map(|alias| self.referrers(alias)));
        if !self.fleet.local_pools.is_empty()
            && self
                .local_cluster()
                .is_some_and(|local| local.id == cluster.id)
        {
            pools.extend(self.fleet.local_pools.iter().filter_map(|id| self.get(id)));
        }
        pools.retain(|pool| is_pool(pool) && !pool.marked.deleting);
        pools.sort_by_key(|pool| &pool.id);
        pools
    }

    /// The machines of a pool or control plane of `cluster`.
    pub fn machines_of(&self, group: &Facts, cluster: Option<&Facts>) -> Vec<&'a Facts> {
        let mut machines = Vec::new();
        let mut adopt = |owner: &ObjectId| {
            machines.extend(
                self.referrers(owner)
                    .filter(|facts| facts.role() == Role::Machine),
            )
        };
        adopt(&group.id);
        match (group.role(), cluster) {
            // A control plane's machine that has lost its owner, as in a restore, links to the cluster.
            (Role::ControlPlane, Some(cluster)) => adopt(&cluster.id),
            (Role::Pool, _) => self
                .referrers(&group.id)
                .filter(|set| set.role() == Role::Pool)
                .for_each(|set| adopt(&set.id)),
            _ => {}
        }
        machines
    }

    /// The sets of a pool that ask for `version`, with or without machines.
    pub fn sets_at(&self, pool: &Facts, version: Option<&Version>) -> Vec<&'a Facts> {
        let asks_for_it = |set: &&Facts| {
            let is_own = set.role() == Role::Pool && !set.marked.foreign;
            let group = set.machine_group().filter(|_| is_own);
            group.is_some_and(|asking| asking.asked.as_ref() == version)
        };
        self.referrers(&pool.id).filter(asks_for_it).collect()
    }

    /// The provider's half of a pool that has no version of its own, if the version is there.
    /// That half then speaks for the pool's upgrade.
    pub fn versioned_half(&self, pool: &Facts) -> Option<&'a Facts> {
        if !is_pool(pool) || pool.machine_group()?.asked.is_some() {
            return None;
        }
        let mut named = pool.templates().filter_map(|(id, _)| self.get(id));
        named.find(|half| half.kind.part_of_pool && !half.kind.version.asked.is_empty())
    }

    /// The version that `facts` asks for. A digest is looked up in what its cluster knows.
    pub fn asked(&self, facts: &Facts, cluster: Option<&Facts>) -> Option<Version> {
        let group = self
            .versioned_half(facts)
            .unwrap_or(facts)
            .machine_group()?;
        let by_digest = group.digest.as_ref().and_then(|digest| {
            let mut releases = cluster
                .into_iter()
                .filter_map(Facts::machine_group)
                .flat_map(|group| &group.releases);
            releases
                .find(|(known, _)| known == digest)
                .map(|(_, version)| version)
        });
        by_digest.or(group.asked.as_ref()).cloned()
    }

    fn fresher(&self, id: &ObjectId) -> Option<&'a Facts> {
        let at = match self.fresh {
            [_] => 0,
            several => several.partition_point(|facts| facts.id < *id),
        };
        self.fresh.get(at).copied().filter(|facts| facts.id == *id)
    }
}

/// Whether it is a pool in its own right, and ours to judge.
fn is_pool(facts: &Facts) -> bool {
    facts.role() == Role::Pool
        && !facts.kind.part_of_pool
        && !facts.marked.foreign
        && facts.link(&Relation::Owner).is_none()
}
