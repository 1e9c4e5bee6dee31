//! Reading a live cluster once, with nothing but `get` and `list`.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::Value;

use super::{Each, Loaded};
use crate::client::{ApiClient, Error, Resource, Selection};
use crate::engine::facts::{Facts, Relation};
use crate::engine::fleet::Fleet;
use crate::engine::model::{GroupKind, ObjectId};
use crate::engine::policy::{GuardPolicy, Mode, PolicySet};
use crate::engine::profile::{KindProfile, Profiles, Role};

const CALLS_AT_ONCE: usize = 8;
/// Beyond this, one list of the whole cluster is quicker than one for each namespace.
const FEW_NAMESPACES: usize = 8;
/// Holds on a whole management cluster are kept here, whichever namespace is asked for.
const SYSTEM_NAMESPACE: &str = "kube-system";

pub async fn load(
    cluster: &ApiClient,
    given: Option<&[Arc<GuardPolicy>]>,
    namespaces: &[&str],
    each: Each<'_>,
) -> Result<Loaded> {
    let reader = Reader::new(cluster, each);
    let policy = reader.policy(given).await?;
    let served = served(cluster, policy.profiles()).await?;
    let lists = served.iter().map(|it| reader.read_kind(it, namespaces));
    let lists = stream::iter(lists).buffered(CALLS_AT_ONCE);
    lists.try_collect::<()>().await?;
    if !namespaces.is_empty() {
        reader.read_classes_elsewhere(&served, namespaces).await?;
    }
    let (fleet, gaps) = (reader.fleet.into_inner(), reader.gaps.into_inner());
    let gaps = gaps.into_iter().collect();
    Ok(Loaded {
        fleet,
        policy,
        gaps,
    })
}

pub async fn policy(
    cluster: &ApiClient,
    given: Option<&[Arc<GuardPolicy>]>,
) -> Result<PolicySet, Error> {
    Reader::new(cluster, &mut |_, _| {}).policy(given).await
}

type Served = (Arc<KindProfile>, Resource);

/// The kinds with a profile that the cluster serves.
async fn served(cluster: &ApiClient, profiles: &Profiles) -> Result<Vec<Served>, Error> {
    let groups: BTreeSet<_> = profiles.kinds().iter().map(|kind| &kind.group).collect();
    let calls = stream::iter(groups).map(|group| cluster.discover_group(group));
    let resources: Vec<_> = calls.buffered(CALLS_AT_ONCE).try_concat().await?;
    let profiled = |it: Resource| Some((profiles.kind(&it.group, &it.kind)?.clone(), it));
    Ok(resources.into_iter().filter_map(profiled).collect())
}

struct Reader<'a, 'e> {
    cluster: &'a ApiClient,
    each: RefCell<Each<'e>>,
    fleet: RefCell<Fleet>,
    gaps: RefCell<BTreeSet<String>>,
}

impl<'a, 'e> Reader<'a, 'e> {
    fn new(cluster: &'a ApiClient, each: Each<'e>) -> Self {
        Self {
            cluster,
            each: RefCell::new(each),
            fleet: RefCell::default(),
            gaps: RefCell::default(),
        }
    }

    async fn policy(&self, given: Option<&[Arc<GuardPolicy>]>) -> Result<PolicySet, Error> {
        let policies = match given {
            Some(policies) => policies.to_vec(),
            None => self.stored_policies().await?,
        };
        Ok(PolicySet::new(Mode::Enforce, policies))
    }

    async fn stored_policies(&self) -> Result<Vec<Arc<GuardPolicy>>, Error> {
        let mut policies = Vec::new();
        let discovered = self.cluster.discover(GuardPolicy::GROUP, GuardPolicy::KIND);
        let Some(resource) = discovered.await? else {
            return Ok(policies);
        };
        let read = |object: Value| {
            self.each.borrow_mut()(None, &object);
            match GuardPolicy::read(&object) {
                Ok(policy) => policies.push(Arc::new(policy)),
                Err(invalid) => {
                    let name = &object["metadata"]["name"];
                    let gap = format!(
                        "GuardPolicy {name} counts as it last was valid, if ever: {invalid}"
                    );
                    policies.extend(GuardPolicy::last_valid(&object).map(Arc::new));
                    self.gaps.borrow_mut().insert(gap);
                }
            }
        };
        let listed = self
            .cluster
            .list(&resource, &Selection::default(), read)
            .await;
        self.do_without(listed.map(drop))?;
        Ok(policies)
    }

    async fn read_kind(&self, served: &Served, namespaces: &[&str]) -> Result<(), Error> {
        let (kind, resource) = served;
        let narrowed = !namespaces.is_empty();
        let is_evidence = kind.role == Role::Evidence;
        let listed = if !narrowed || !resource.namespaced {
            self.list(served, None).await
        } else if !is_evidence && namespaces.len() <= FEW_NAMESPACES {
            self.list_in(served, namespaces).await
        } else {
            match self.list(served, None).await {
                Err(error) if error.is_forbidden() => {
                    let system = is_evidence.then_some(SYSTEM_NAMESPACE);
                    self.list_in(served, &[namespaces, system.as_slice()].concat())
                        .await
                }
                listed => listed,
            }
        };
        if listed.is_ok() {
            let kind = GroupKind::new(&resource.group, &resource.kind);
            self.fleet.borrow_mut().mark_listed(&kind);
        }
        // Without clusters, pools or machines every verdict would be a guess. The rest add to one.
        let optional = is_evidence
            || kind.role == Role::Template
            || kind.is_open_ended()
            || narrowed && !resource.namespaced;
        if optional {
            self.do_without(listed)
        } else {
            listed
        }
    }

    async fn list_in(&self, served: &Served, namespaces: &[&str]) -> Result<(), Error> {
        for namespace in namespaces {
            self.list(served, Some(namespace)).await?;
        }
        Ok(())
    }

    async fn list(&self, (kind, resource): &Served, namespace: Option<&str>) -> Result<(), Error> {
        let selection = Selection {
            namespace: namespace.map(str::to_owned),
            labels: kind.label_selector.clone(),
            fields: kind.field_selector.clone(),
        };
        let add = |object| self.add(kind, &object);
        self.cluster.list(resource, &selection, add).await.map(drop)
    }

    /// A cluster may be of a class in another namespace.
    async fn read_classes_elsewhere(&self, served: &[Served], read: &[&str]) -> Result<(), Error> {
        let class_of = |facts: &Facts| facts.link(&Relation::Class).cloned();
        let classes: BTreeSet<ObjectId> = self.fleet.borrow().iter().filter_map(class_of).collect();
        for class in classes
            .iter()
            .filter(|it| !read.contains(&it.namespace.as_str()))
        {
            let is_its = |(_, it): &&Served| GroupKind::new(&it.group, &it.kind) == class.kind;
            let Some((kind, resource)) = served.iter().find(is_its) else {
                continue;
            };
            let found = self
                .cluster
                .get(resource, Some(&class.namespace), &class.name);
            let added = found
                .await
                .map(|it| it.iter().for_each(|it| self.add(kind, it)));
            self.do_without(added)?;
        }
        Ok(())
    }

    fn add(&self, kind: &Arc<KindProfile>, object: &Value) {
        self.fleet.borrow_mut().insert(Facts::read(kind, object));
        self.each.borrow_mut()(Some(kind), object);
    }

    fn do_without(&self, read: Result<(), Error>) -> Result<(), Error> {
        match read {
            Err(error) if error.is_forbidden() => {
                self.gaps.borrow_mut().insert(error.to_string());
                Ok(())
            }
            read => read,
        }
    }
}
