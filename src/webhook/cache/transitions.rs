//! The transition rules of the installed CRDs, and the schemas of what topologies generate. They come
//! from the API server's OpenAPI documents, which any account may read, and whose index says which
//! of them have changed.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::RwLock;
use serde_json::Value;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use super::Policies;
use crate::client::{ApiClient, Error};
use crate::engine::model::GroupKind;
use crate::engine::profile::Role;
use crate::engine::schema::{ApiType, Schema, StoredSchemas, Transitions};

/// Until a new rule is known, only the built-in lists answer ahead of it.
const IDLE_INTERVAL: Duration = Duration::from_secs(60);
/// While edits arrive, the index is read this often.
const BUSY_INTERVAL: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct InstalledTransitions {
    by_type: RwLock<BTreeMap<ApiType, Arc<Transitions>>>,
    generated: RwLock<Arc<StoredSchemas>>,
    wanted: Notify,
}

impl InstalledTransitions {
    pub fn get(&self, of: &ApiType) -> Option<Arc<Transitions>> {
        self.wanted.notify_one();
        self.by_type.read().get(of).cloned()
    }

    /// Takes the rules out of `object`, if it is a CustomResourceDefinition.
    pub fn offer(&self, object: &Value) {
        let rules = Schema::in_definition(object).filter_map(|schema| self.note(schema));
        self.by_type.write().extend(rules);
    }

    pub fn generated(&self) -> Arc<StoredSchemas> {
        self.generated.read().clone()
    }

    /// Keeps the schema if topologies need it, and returns its rules.
    fn note(&self, (of, schema): (ApiType, Schema)) -> Option<(ApiType, Arc<Transitions>)> {
        Arc::make_mut(&mut self.generated.write()).offer(&of, &schema);
        Some((of, schema.into_transitions()?.into()))
    }

    /// Keeps the rules of the guarded API groups current, for ever.
    pub async fn keep_current(&self, cluster: &ApiClient, policies: &Policies) {
        let (mut read, mut was_failing) = (BTreeMap::new(), false);
        loop {
            let outcome = self.refresh(cluster, policies, &mut read).await;
            if let (Err(error), false) = (&outcome, was_failing) {
                tracing::warn!(%error, "the CRDs' rules on fixed fields may be out of date");
            }
            was_failing = outcome.is_err();
            sleep(BUSY_INTERVAL).await;
            let _ = timeout(IDLE_INTERVAL, self.wanted.notified()).await;
        }
    }

    /// `read` holds the address, with its hash, at which each API version was last read.
    async fn refresh(
        &self,
        cluster: &ApiClient,
        policies: &Policies,
        read: &mut BTreeMap<String, String>,
    ) -> Result<(), Error> {
        let mut documents = cluster.openapi_documents().await?;
        let policy = policies.in_force();
        documents.retain(|api_version, _| {
            let (group, mut kinds) = (
                GroupKind::group_of(api_version),
                policy.profiles().kinds().iter(),
            );
            kinds.any(|kind| kind.group == group && kind.role != Role::Evidence)
        });
        read.retain(|api_version, address| documents.get(api_version) == Some(address));
        (self.by_type.write()).retain(|of, _| documents.contains_key(&of.api_version));
        Arc::make_mut(&mut self.generated.write())
            .retain(|of| documents.contains_key(&of.api_version));
        let (mut outcome, cluster) = (Ok(()), cluster.clone().hanging_up());
        for (api_version, address) in documents {
            if read.contains_key(&api_version) {
                continue;
            }
            let is_wanted =
                |text: &str| StoredSchemas::covers(&api_version) || text.contains("oldSelf");
            match cluster.schemas(&api_version, is_wanted).await {
                Ok(schemas) => {
                    let found: Vec<_> = schemas
                        .into_iter()
                        .filter_map(|schema| self.note(schema))
                        .collect();
                    let mut rules = self.by_type.write();
                    rules.retain(|of, _| of.api_version != api_version);
                    rules.extend(found);
                    read.insert(api_version, address);
                }
                Err(error) => outcome = Err(error),
            }
            // A document takes megabytes for a moment, which the allocator would keep.
            mimalloc::collect(true);
        }
        outcome
    }
}
