//! Closing the window between a write and its watch event, by reading what an edit depends on.
//!
//! What is read counts for this review alone. Put into the cache, it could outlive the event that
//! deletes it.

use std::collections::{BTreeMap, BTreeSet};

use futures::{StreamExt, stream};
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use crate::client::{ApiClient, Error, Selection};
use crate::engine::change::Change;
use crate::engine::facts::Facts;
use crate::engine::model::{GroupKind, ObjectId};
use crate::engine::policy::PolicySet;
use crate::engine::profile::Role;
use crate::webhook::cache::Cache;

/// Past this many calls for one kind, as for a class with many clusters, one list is cheaper.
const READS_AT_ONCE: usize = 16;

/// The fresh reads of one review.
pub struct FreshReads<'a> {
    fetcher: Fetcher<'a>,
    deadline: Instant,
    tried: BTreeSet<ObjectId>,
    failure: Option<String>,
}

#[derive(Clone, Copy)]
struct Fetcher<'a> {
    cluster: &'a ApiClient,
    cache: &'a Cache,
    policy: &'a PolicySet,
}

impl<'a> FreshReads<'a> {
    pub fn new(
        cluster: &'a ApiClient,
        cache: &'a Cache,
        policy: &'a PolicySet,
        deadline: Instant,
    ) -> Self {
        Self {
            fetcher: Fetcher {
                cluster,
                cache,
                policy,
            },
            deadline,
            tried: BTreeSet::new(),
            failure: None,
        }
    }

    /// Reads those of `ids` that were not tried yet into `change`. Returns whether there were
    /// any. The edit must then be judged again, since the cache may have caught up meanwhile.
    pub async fn read(&mut self, ids: &[ObjectId], change: &mut Change) -> bool {
        let mut untried: BTreeMap<&GroupKind, Vec<ObjectId>> = BTreeMap::new();
        for id in ids
            .iter()
            .filter(|id| is_name(&id.name) && is_namespace(&id.namespace))
        {
            if self.tried.insert(id.clone()) {
                untried.entry(&id.kind).or_default().push(id.clone());
            }
        }
        if untried.is_empty() {
            return false;
        }
        let mut calls = Vec::new();
        for (kind, mut ids) in untried {
            ids.sort();
            let by_namespace = ids.chunk_by(|one, next| one.namespace == next.namespace);
            let each: Vec<_> = match self.fetcher.is_listed(kind) {
                true => by_namespace.map(<[_]>::to_vec).collect(),
                false => ids.chunks(1).map(<[_]>::to_vec).collect(),
            };
            match each.len() > READS_AT_ONCE {
                true => calls.push(ids),
                false => calls.extend(each),
            }
        }
        let fetcher = self.fetcher;
        let reads = stream::iter(calls).map(|ids| fetcher.read(ids));
        let gather = reads.buffer_unordered(READS_AT_ONCE).for_each(|read| {
            match read {
                Ok(facts) => change.confirmed.extend(facts),
                Err(error) => self.failure = Some(error.brief()),
            }
            std::future::ready(())
        });
        // Boxed so that the many reviews that read nothing need not carry room for it.
        if Box::pin(timeout_at(self.deadline, gather)).await.is_err() {
            self.failure = Some("the API server did not answer in time".to_owned());
        }
        true
    }

    /// Why something could not be read.
    pub fn failure(self) -> Option<String> {
        self.failure
    }
}

impl Fetcher<'_> {
    /// Any edit depends on several holds, of which few exist. One list of a namespace is as
    /// fresh as a get of each.
    fn is_listed(self, kind: &GroupKind) -> bool {
        let profile = self.policy.profiles().kind(&kind.group, &kind.kind);
        profile.is_some_and(|profile| profile.role == Role::Evidence)
    }

    /// The cache keeps more of a cluster or pool than a read brings, but may keep less of a template.
    fn is_cached(self, id: &ObjectId, object: &Value) -> bool {
        let fleet = self.cache.fleet();
        // It keeps nothing of a generated control plane's spec, with which a repair is compared.
        let is_whole = |facts: &&Facts| {
            facts.machine_group().is_some()
                && !(facts.role() == Role::ControlPlane && facts.marked.generated)
        };
        let group = fleet.get(id).filter(is_whole);
        let cached = group.and_then(|facts| facts.revision);
        cached.is_some() && cached == Facts::revision_of(object)
    }

    /// Reads objects of one kind, which come in order. Those that the cache has right are left out.
    async fn read(self, ids: Vec<ObjectId>) -> Result<Vec<Facts>, Error> {
        let first = &ids[0];
        let GroupKind { group, kind } = &first.kind;
        let resource = match self.cache.watches.resource(&first.kind) {
            Some(resource) => Some(resource),
            None if self.policy.profiles().kind(group, kind).is_none() => None,
            // Its CRD may be newer than the last round of discovery.
            None => self.cluster.discover(group, kind).await?,
        };
        let Some((resource, profile)) = resource.zip(self.policy.profiles().kind(group, kind))
        else {
            return Ok(Vec::new());
        };
        let mut news = Vec::new();
        let mut offer = |object| {
            let id = ObjectId::of(profile, &object);
            if ids.binary_search(&id).is_ok() && !self.is_cached(&id, &object) {
                news.push(Facts::read(profile, &object));
            }
        };
        if ids.len() == 1 {
            let found = self
                .cluster
                .get(&resource, Some(&first.namespace), &first.name);
            found.await?.into_iter().for_each(offer);
        } else {
            let together = ids.iter().all(|id| id.namespace == first.namespace);
            let selection = Selection {
                namespace: together.then(|| first.namespace.to_string()),
                labels: profile.label_selector.clone(),
                fields: None,
            };
            self.cluster.list(&resource, &selection, &mut offer).await?;
        }
        Ok(news)
    }
}

/// A link is its author's text, and goes into a request's path.
fn is_name(text: &str) -> bool {
    let fits = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '.');
    text.starts_with(|c: char| c.is_ascii_alphanumeric()) && text.chars().all(fits)
}

fn is_namespace(text: &str) -> bool {
    text.is_empty() || is_name(text)
}
