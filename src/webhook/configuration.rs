//! The guard's two webhook configurations, in which it sets `caBundle` and the path.

use std::time::Duration;

use futures::stream::{BoxStream, StreamExt};
use k8s_openapi::api::admissionregistration::v1::{
    MutatingWebhookConfiguration, ValidatingWebhookConfiguration,
};
use kube::api::{ApiResource, DynamicObject, Patch, PatchParams};
use kube::runtime::watcher;
use kube::{Api, Resource};
use serde_json::{Value, json};

use super::admission::Phase;
use crate::client::{ApiClient, Error};

pub const NAME: &str = "upgrade-guard";
/// The least time between two writes, which bounds a fight with another writer.
pub const PAUSE: Duration = Duration::from_millis(100);
pub const LONGEST_RETRY: Duration = Duration::from_secs(5);

pub struct Configuration {
    cluster: ApiClient,
    pub api: Api<DynamicObject>,
    pub phase: Phase,
    kind: String,
}

impl Configuration {
    pub fn both(cluster: &ApiClient) -> [Self; 2] {
        let validating = ApiResource::erase::<ValidatingWebhookConfiguration>(&());
        let mutating = ApiResource::erase::<MutatingWebhookConfiguration>(&());
        [(Phase::Validating, validating), (Phase::Mutating, mutating)].map(|(phase, resource)| {
            Self {
                cluster: cluster.clone(),
                api: Api::all_with(cluster.client(), &resource),
                phase,
                kind: resource.kind,
            }
        })
    }

    /// None if it is absent. That is no fault: deleting it is the emergency exit.
    pub async fn get(&self) -> Result<Option<DynamicObject>, Error> {
        self.cluster
            .call(&format!("get {} {NAME}", self.kind), self.api.get_opt(NAME))
            .await
    }

    /// Merges what `change` returns into each entry's `clientConfig`, unless the object has changed
    /// since `stored` was read. Returns the new object, if there was anything to merge.
    pub async fn patch(
        &self,
        stored: &DynamicObject,
        field: &str,
        change: impl Fn(&Value) -> Option<Value>,
    ) -> Result<Option<DynamicObject>, Error> {
        let changes: Vec<Value> = entries(stored)
            .filter_map(|entry| {
                let changed = change(&entry["clientConfig"])?;
                Some(json!({"name": entry["name"], "clientConfig": changed}))
            })
            .collect();
        if changes.is_empty() {
            return Ok(None);
        }
        // The order is stated because a merge would otherwise move the changed entries.
        let order = entries(stored).map(|entry| json!({"name": entry["name"]}));
        let patch = Patch::Strategic(json!({
            "metadata": {"resourceVersion": stored.metadata.resource_version},
            "$setElementOrder/webhooks": order.collect::<Value>(),
            "webhooks": changes,
        }));
        let params = PatchParams {
            field_manager: Some(NAME.into()),
            ..PatchParams::default()
        };
        let action = format!("patch the {field} of {} {NAME}", self.kind);
        let write = self.api.patch(NAME, &params, &patch);
        let patched = self.cluster.call(&action, write).await?;
        tracing::info!(kind = self.kind, "updated the {field}");
        Ok(Some(patched))
    }
}

pub fn entries(configuration: &DynamicObject) -> impl Iterator<Item = &Value> {
    let entries = configuration.data["webhooks"].as_array();
    entries.into_iter().flatten()
}

/// Fires when the object of this name may have changed.
pub fn changes<K>(api: &Api<K>, name: &str) -> BoxStream<'static, ()>
where
    K: Resource + Clone + serde::de::DeserializeOwned + std::fmt::Debug + Send + 'static,
{
    let config = watcher::Config::default().fields(&format!("metadata.name={name}"));
    watcher(api.clone(), config)
        .filter_map(async |event| match event {
            Ok(watcher::Event::Init | watcher::Event::InitApply(_)) => None,
            Ok(_) => Some(()),
            // The read that follows meets the same fault, and reports it.
            Err(_) => {
                tokio::time::sleep(LONGEST_RETRY).await;
                Some(())
            }
        })
        .boxed()
}
