//! `--register-url`: the webhook configurations of a guard that runs outside the cluster.

use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::Namespace;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::{DeleteParams, DynamicObject, PostParams, Preconditions};
use kube::{Api, Resource};
use rustls::pki_types::ServerName;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use tracing::info;

use super::Options;
use crate::client::ApiClient;
use crate::engine::policy::{Mode, PolicySet};
use crate::install;
use crate::webhook::configuration::{Configuration, NAME, entries};
use crate::webhook::tokens;

/// Where the API server reaches this process: `https://HOST:PORT`.
#[derive(Clone)]
pub struct Url {
    base: String,
    host: String,
}

impl Url {
    pub fn host(&self) -> &str {
        &self.host
    }
}

impl FromStr for Url {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let base = text.trim_end_matches('/');
            let authority: http::uri::Authority = base.strip_prefix("https://")?.parse().ok()?;
            let host = authority.host().trim_matches(['[', ']']);
            let port = authority.as_str().strip_prefix(authority.host())?;
            let port_fits = port.is_empty() || authority.port_u16().is_some_and(|port| port > 0);
            (port_fits && ServerName::try_from(host).is_ok()).then(|| Self {
                base: base.into(),
                host: host.into(),
            })
        };
        parse().ok_or("expected https://HOST:PORT, with no path")
    }
}

pub struct Registration {
    cluster: ApiClient,
    url: Url,
    /// The guard's own, in which deletions are never guarded.
    namespace: String,
    configurations: [Configuration; 2],
    /// A guard that refuses nothing must not block anything by being down.
    fails_open: bool,
}

impl Registration {
    /// Creates what the manifests would have, short of the configurations.
    pub async fn prepare(cluster: &ApiClient, url: &Url, options: &Options) -> Result<Self> {
        let configurations = Configuration::both(cluster);
        for configuration in &configurations {
            let installed = configuration
                .get()
                .await?
                .is_some_and(|stored| urls(&stored).any(|url| url.is_none()));
            ensure!(
                !installed,
                "upgrade-guard is installed in this cluster, and --register-url would replace its \
                 webhook configuration; uninstall it first"
            );
        }
        let mut namespace = Namespace::default();
        namespace.metadata.name = Some(options.namespace.clone());
        create_if_absent(cluster, "create namespaces", &namespace).await?;
        let crd: CustomResourceDefinition = serde_json::from_value(install::policy_crd())?;
        create_if_absent(cluster, "create the GuardPolicy CRD", &crd).await?;
        Ok(Self {
            cluster: cluster.clone(),
            url: url.clone(),
            namespace: options.namespace.clone(),
            configurations,
            fails_open: options.mode != Mode::Enforce,
        })
    }

    /// Takes the place of a registration that a killed process left behind.
    pub async fn add(&self, policy: &PolicySet, ca_bundle: &str) -> Result<()> {
        let wanted = install::webhook_configurations(policy.profiles());
        for (configuration, mut wanted) in self.configurations.iter().zip(wanted) {
            wanted["metadata"]["annotations"][install::VERSION_ANNOTATION] =
                env!("CARGO_PKG_VERSION").into();
            let mut wanted: DynamicObject = serde_json::from_value(wanted)?;
            let url = format!("{}{}", self.url.base, tokens::new_path(configuration.phase));
            for entry in wanted.data["webhooks"].as_array_mut().into_iter().flatten() {
                entry["clientConfig"] = json!({"url": url, "caBundle": ca_bundle});
                if let Some(own) = entry.pointer_mut("/namespaceSelector/matchExpressions/0/values")
                {
                    *own = json!([self.namespace]);
                }
                if self.fails_open {
                    entry["failurePolicy"] = "Ignore".into();
                }
            }
            let (api, params) = (&configuration.api, PostParams::default());
            let stored = configuration.get().await?;
            wanted.metadata.resource_version =
                stored.and_then(|stored| stored.metadata.resource_version);
            let store = async {
                match wanted.metadata.resource_version {
                    Some(_) => api.replace(NAME, &params, &wanted).await,
                    None => api.create(&params, &wanted).await,
                }
            };
            self.cluster
                .call("write the webhook configurations", store)
                .await?;
        }
        info!(url = self.url.base, "registered");
        Ok(())
    }

    pub async fn remove(&self) -> Result<()> {
        self.remove_own().await.with_context(|| {
            format!(
                "the guard may still be registered; run `kubectl delete --ignore-not-found \
                 validatingwebhookconfiguration,mutatingwebhookconfiguration {NAME}`"
            )
        })
    }

    /// Leaves a configuration that another guard has taken over since.
    async fn remove_own(&self) -> Result<()> {
        let base = format!("{}/", self.url.base);
        let is_own = |stored: &DynamicObject| {
            urls(stored).all(|url| url.is_some_and(|url| url.starts_with(&base)))
        };
        for configuration in &self.configurations {
            let Some(stored) = configuration.get().await?.filter(is_own) else {
                continue;
            };
            let this_one = Preconditions {
                uid: stored.metadata.uid,
                resource_version: None,
            };
            let params = DeleteParams::default().preconditions(this_one);
            self.cluster
                .call(
                    "delete the webhook configurations",
                    configuration.api.delete(NAME, &params),
                )
                .await?;
        }
        Ok(())
    }
}

/// The URL of each entry; none for one that calls a Service.
fn urls(configuration: &DynamicObject) -> impl Iterator<Item = Option<&str>> {
    entries(configuration).map(|entry| entry["clientConfig"]["url"].as_str())
}

async fn create_if_absent<K>(cluster: &ApiClient, action: &str, object: &K) -> Result<()>
where
    K: Resource<DynamicType = ()> + Clone + Serialize + DeserializeOwned + std::fmt::Debug,
{
    let api = Api::<K>::all(cluster.client());
    match cluster
        .call(action, api.create(&PostParams::default(), object))
        .await
    {
        Err(error) if !error.is_conflict() => Err(error.into()),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_https_with_a_host_and_nothing_after_the_port() {
        for (text, host) in [
            ("https://guard.example:8443", Some("guard.example")),
            ("https://guard.example/", Some("guard.example")),
            ("https://[::1]:8443", Some("::1")),
            ("http://guard.example", None),
            ("https://guard.example/validate", None),
            ("https://user@guard.example", None),
            ("https://guard.example:0", None),
            ("https://guard.example:99999", None),
            ("https://", None),
        ] {
            assert_eq!(
                text.parse::<Url>().ok().as_ref().map(Url::host),
                host,
                "{text}"
            );
        }
    }
}
