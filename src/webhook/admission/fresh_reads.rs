//! Closing the window between a write and its watch event, by reading what an edit depends on.
//!
//! What is read counts for this review alone. Put into the cache, it could outlive the event that
//! deletes it.

use std::collections::BTreeSet;

use futures::{StreamExt, stream};
use tokio::time::{Instant, timeout_at};

use crate::client::{ApiClient, Error};
use crate::engine::change::Change;
use crate::engine::facts::Facts;
use crate::engine::model::ObjectId;
use crate::engine::policy::PolicySet;
use crate::webhook::cache::Cache;

const READS_AT_ONCE: usize = 16;

/// The fresh reads of one review.
pub struct Reads<'a> {
    reader: Reader<'a>,
    deadline: Instant,
    tried: BTreeSet<ObjectId>,
    failure: Option<String>,
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    cluster: &'a ApiClient,
    cache: &'a Cache,
    policy: &'a PolicySet,
}

impl<'a> Reads<'a> {
    pub fn new(
        cluster: &'a ApiClient,
        cache: &'a Cache,
        policy: &'a PolicySet,
        deadline: Instant,
    ) -> Self {
        Self {
            reader: Reader {
                cluster,
                cache,
                policy,
            },
            deadline,
            tried: BTreeSet::new(),
            failure: None,
        }
    }

    /// Reads those of `ids` that were not tried yet into `change`. Returns whether any was found,
    /// so that the edit must be judged again.
    pub async fn confirm(&mut self, ids: &[ObjectId], change: &mut Change) -> bool {
        let untried: Vec<_> = ids
            .iter()
            .filter(|id| self.tried.insert((*id).clone()))
            .cloned()
            .collect();
        if untried.is_empty() {
            return false;
        }
        let (reader, known) = (self.reader, change.confirmed.len());
        let reads = stream::iter(untried).map(|id| reader.read(id));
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
        change.confirmed.len() > known
    }

    /// Why something could not be read.
    pub fn failure(self) -> Option<String> {
        self.failure
    }
}

impl Reader<'_> {
    async fn read(self, id: ObjectId) -> Result<Option<Facts>, Error> {
        let profile = self.policy.profiles().kind(&id.kind.group, &id.kind.kind);
        let Some(profile) = profile.filter(|_| is_name(&id.name) && is_namespace(&id.namespace))
        else {
            return Ok(None);
        };
        let resource = match self.cache.watches.resource(&id.kind) {
            Some(resource) => Some(resource),
            // Its CRD may be newer than the last round of discovery.
            None => self.cluster.discover(&id.kind.group, &id.kind.kind).await?,
        };
        let Some(resource) = resource else {
            return Ok(None);
        };
        let object = self
            .cluster
            .get(&resource, Some(&id.namespace), &id.name)
            .await?;
        Ok(object.map(|object| Facts::read(profile, &object)))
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
