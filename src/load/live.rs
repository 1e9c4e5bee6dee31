//! Reading a live cluster once, with nothing but `get` and `list`.
//!
//! What the user may not read is left out and named, so that a tenant gets an answer too.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::Value;

use super::{Each, Loaded, PolicyCollector, StoredReservations, guard_namespace};
use crate::client::{ApiClient, Error, Resource, Selection};
use crate::engine::facts::{Facts, Relation};
use crate::engine::fleet::Fleet;
use crate::engine::model::text::list;
use crate::engine::model::{GroupKind, ObjectId};
use crate::engine::policy::GuardPolicy;
use crate::engine::profile::{KindProfile, Profiles, Role};

const CALLS_AT_ONCE: usize = 8;
/// Beyond this, one list of the whole cluster is quicker than one for each namespace.
const FEW_NAMESPACES: usize = 8;
/// Holds on a whole management cluster are kept here, whichever namespace is asked for.
const SYSTEM_NAMESPACE: &str = "kube-system";

pub async fn read(
    cluster: &ApiClient,
    given: Option<&[Arc<GuardPolicy>]>,
    namespaces: &[&str],
    each: Each<'_>,
) -> Result<Loaded> {
    let mut policies = PolicyCollector::new(given);
    let policy_gap = read_policies(cluster, &mut policies, each).await?;
    let policy = policies.combined();
    let served = served(cluster, policy.profiles()).await?;
    let mut limits = policy.policies().iter().map(|policy| policy.spec.limits);
    let counts_slots = limits.any(|limits| limits.clusters_at_once.is_some());
    let reading = LiveReading {
        cluster,
        namespaces,
        needs_whole_fleet: counts_slots || !policy.stages.is_empty(),
        each: RefCell::new(each),
        progress: RefCell::default(),
    };
    let lists = stream::iter(served.iter().map(|pair| reading.read_kind(pair)));
    lists.buffered(CALLS_AT_ONCE).try_collect::<()>().await?;
    reading.read_classes_elsewhere(&served).await?;
    reading.read_parts_elsewhere(&served).await?;

    let mut found = reading.progress.into_inner();
    let is_partial = found.refusal.is_some();
    if let Some(refusal) = found.refusal.take().filter(|_| !found.saw_pools) {
        return Err(refusal).context(match namespaces {
            [] => "no cluster or pool can be read (for a single namespace, pass -n)",
            _ => "no cluster or pool can be read",
        });
    }
    let mut loaded = Loaded::new(found.fleet, policies);
    loaded.gaps.extend(policy_gap);
    let mismatch = |(kind, resource): &Served| kind.mismatch(&resource.plural, resource.namespaced);
    loaded.gaps.extend(served.iter().filter_map(mismatch));
    for (place, resources) in found.out_of_reach {
        loaded.gaps.push(format!(
            "cannot list {}{place}, so the answer leaves those out; grant that permission to include them",
            list(resources, 8)
        ));
    }
    loaded.gaps.extend(found.misses_part_of_fleet.then(|| {
        "cannot list clusters in all namespaces, so those elsewhere count for neither clustersAtOnce nor a stage".to_owned()
    }));
    if counts_slots && !found.misses_part_of_fleet {
        match StoredReservations::read(cluster, &guard_namespace(cluster).await).await {
            Ok(stored) => loaded.fleet.reservations = stored.reservations,
            Err(error) => loaded.gaps.push(format!(
                "clusters that are just starting take no slot in this answer: {error}"
            )),
        }
    }
    loaded.is_partial = is_partial;
    loaded.narrowed_to = found.fell_back.then(|| cluster.default_namespace().into());
    Ok(loaded)
}

/// Returns a gap if the user may not read them.
pub async fn read_policies(
    cluster: &ApiClient,
    policies: &mut PolicyCollector<'_>,
    each: Each<'_>,
) -> Result<Option<String>, Error> {
    if !policies.wants_stored() {
        return Ok(None);
    }
    let discovered = cluster.discover(GuardPolicy::GROUP, GuardPolicy::KIND);
    let Some(resource) = discovered.await? else {
        return Ok(None);
    };
    let offer = |object: Value| {
        each(None, &object);
        policies.offer(&object);
    };
    match cluster.list(&resource, &Selection::default(), offer).await {
        Err(error) if error.is_forbidden() => Ok(Some(format!(
            "cannot list {resource}, so the default policy is assumed; grant that permission, or pass --policy"
        ))),
        listed => listed.map(|_| None),
    }
}

type Served = (Arc<KindProfile>, Resource);

/// The kinds with a profile that the cluster serves.
async fn served(cluster: &ApiClient, profiles: &Profiles) -> Result<Vec<Served>, Error> {
    let groups: BTreeSet<_> = profiles.kinds().iter().map(|kind| &kind.group).collect();
    let calls = stream::iter(groups).map(|group| cluster.discover_group(group));
    let resources: Vec<_> = calls.buffered(CALLS_AT_ONCE).try_concat().await?;
    let profiled = |resource: Resource| {
        Some((
            profiles.kind(&resource.group, &resource.kind)?.clone(),
            resource,
        ))
    };
    Ok(resources.into_iter().filter_map(profiled).collect())
}

struct LiveReading<'a, 'e> {
    cluster: &'a ApiClient,
    /// Empty for all.
    namespaces: &'a [&'a str],
    /// A policy has slots or an earlier stage, so the clusters in other namespaces matter too.
    needs_whole_fleet: bool,
    each: RefCell<Each<'e>>,
    progress: RefCell<ReadSoFar>,
}

#[derive(Default)]
struct ReadSoFar {
    fleet: Fleet,
    /// The resources that the user may not list, by the words for where.
    out_of_reach: BTreeMap<String, BTreeSet<String>>,
    /// The first refusal of something that verdicts rest on, and that does not merely add to them.
    refusal: Option<Error>,
    /// Whether some kind of cluster, control plane or pool could be listed.
    saw_pools: bool,
    /// Whether all namespaces were asked for, and only the context's could be read.
    fell_back: bool,
    /// Whether clusters that may have a slot are out of reach.
    misses_part_of_fleet: bool,
}

impl LiveReading<'_, '_> {
    async fn read_kind(&self, served: &Served) -> Result<(), Error> {
        let (kind, resource) = served;
        let is_evidence = kind.role == Role::Evidence;
        let asks_for_few = (1..=FEW_NAMESPACES).contains(&self.namespaces.len());
        let mut refusal = None;
        if !resource.namespaced || is_evidence || !asks_for_few || self.needs_whole_fleet {
            let Some(refused) = self.list(served, None).await? else {
                self.note_listed(served);
                return Ok(());
            };
            refusal = Some(refused);
        }
        let mut namespaces = self.namespaces.to_vec();
        let falls_back = namespaces.is_empty();
        namespaces.extend(falls_back.then(|| self.cluster.default_namespace()));
        namespaces.extend(is_evidence.then_some(SYSTEM_NAMESPACE));
        namespaces.retain(|_| resource.namespaced);

        let mut refused_in = Vec::new();
        for namespace in &namespaces {
            match self.list(served, Some(namespace)).await? {
                None => self.note_listed(served),
                Some(refused) => {
                    refused_in.push(*namespace);
                    refusal.get_or_insert(refused);
                }
            }
        }
        let mut progress = self.progress.borrow_mut();
        let place = if falls_back && refused_in.is_empty() && resource.namespaced {
            progress.fell_back |= runs_machines(kind);
            format!(" outside namespace {}", namespaces[0])
        } else if falls_back || !resource.namespaced {
            String::new()
        } else if refused_in.is_empty() {
            progress.misses_part_of_fleet |= self.needs_whole_fleet && runs_machines(kind);
            return Ok(());
        } else {
            format!(" in namespace {}", list(refused_in, 3))
        };
        let resources = progress.out_of_reach.entry(place).or_default();
        resources.insert(resource.to_string());
        let merely_adds = is_evidence
            || kind.role == Role::Template
            || kind.is_open_ended()
            || !falls_back && !resource.namespaced;
        if !merely_adds && progress.refusal.is_none() {
            progress.refusal = refusal;
        }
        Ok(())
    }

    fn note_listed(&self, (kind, resource): &Served) {
        let mut progress = self.progress.borrow_mut();
        let listed = GroupKind::new(&resource.group, &resource.kind);
        progress.fleet.mark_listed(&listed);
        progress.saw_pools |= runs_machines(kind);
    }

    /// Returns the refusal, if the user may not.
    async fn list(&self, served: &Served, namespace: Option<&str>) -> Result<Option<Error>, Error> {
        let (kind, resource) = served;
        let selection = Selection {
            namespace: namespace.map(str::to_owned),
            labels: kind.label_selector.clone(),
            fields: kind.field_selector.clone(),
        };
        // The time of the write that started an upgrade is in `managedFields`.
        let cluster = match runs_machines(kind) {
            true => self.cluster.clone().keeping_managed_fields(),
            false => self.cluster.clone(),
        };
        let add = |object| self.add(kind, &object);
        match cluster.list(resource, &selection, add).await {
            Err(error) if error.is_forbidden() => Ok(Some(error)),
            listed => listed.map(|_| None),
        }
    }

    /// A cluster may be of a class in another namespace.
    async fn read_classes_elsewhere(&self, served: &[Served]) -> Result<(), Error> {
        let unread: BTreeSet<ObjectId> = {
            let fleet = &self.progress.borrow().fleet;
            let classes = fleet
                .iter()
                .filter_map(|facts| facts.link(&Relation::Class));
            let is_elsewhere = |id: &&ObjectId| {
                !self.namespaces.contains(&id.namespace.as_str()) && fleet.get(id).is_none()
            };
            classes.filter(is_elsewhere).cloned().collect()
        };
        for class in &unread {
            let is_its = |(_, resource): &&Served| {
                GroupKind::new(&resource.group, &resource.kind) == class.kind
            };
            let Some((kind, resource)) = served.iter().find(is_its) else {
                continue;
            };
            let namespace = Some(class.namespace.as_str());
            match self.cluster.get(resource, namespace, &class.name).await {
                Err(error) if error.is_forbidden() => {
                    let place = format!(" in namespace {}", class.namespace);
                    let out_of_reach = &mut self.progress.borrow_mut().out_of_reach;
                    let resources = out_of_reach.entry(place).or_default();
                    resources.insert(resource.to_string());
                }
                found => found?.iter().for_each(|object| self.add(kind, object)),
            }
        }
        Ok(())
    }

    /// HyperShift keeps a pool's Cluster API objects in another namespace, which a tenant may not
    /// read. They only add to what the pool itself says.
    async fn read_parts_elsewhere(&self, served: &[Served]) -> Result<(), Error> {
        if !(1..=FEW_NAMESPACES).contains(&self.namespaces.len()) || self.needs_whole_fleet {
            return Ok(());
        }
        let is_new_part = |facts: Facts| {
            let fleet = &self.progress.borrow().fleet;
            let owner = facts.link(&Relation::Owner).and_then(|id| fleet.get(id));
            owner.is_some() && fleet.get(&facts.id).is_none()
        };
        for (kind, resource) in served {
            let has_foreign_owner = kind.links.owner.iter().any(|link| {
                let (owner, found) = (
                    GroupKind::new(&link.group, &link.kind),
                    self.progress.borrow(),
                );
                link.group != kind.group && found.fleet.iter().any(|facts| facts.id.kind == owner)
            });
            if !has_foreign_owner {
                continue;
            }
            let add = |object| {
                if is_new_part(Facts::read(kind, &object)) {
                    self.add(kind, &object);
                }
            };
            match self
                .cluster
                .list(resource, &Selection::default(), add)
                .await
            {
                Err(error) if error.is_forbidden() => {}
                listed => drop(listed?),
            }
        }
        Ok(())
    }

    fn add(&self, kind: &Arc<KindProfile>, object: &Value) {
        let facts = Facts::read(kind, object);
        self.progress.borrow_mut().fleet.insert(facts);
        self.each.borrow_mut()(Some(kind), object);
    }
}

fn runs_machines(kind: &KindProfile) -> bool {
    matches!(kind.role, Role::Cluster | Role::ControlPlane | Role::Pool)
}
