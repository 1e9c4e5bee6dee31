//! The Secret through which replicas share one CA. Any replica may renew it. Each write names the
//! version that it replaces, so of two at once one wins, and the other takes the winner's.

use jiff::Timestamp;
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use kube::api::PostParams;
use kube::{Api, ResourceExt};
use tracing::info;

use super::authority::{Authority, Rotation};
use super::identity::ServerIdentity;
use crate::client::ApiClient;

pub const NAME: &str = "upgrade-guard-tls";
const FORMAT_ANNOTATION: &str = "upgrade-guard.dev/format";
/// Every later format must keep `ca.crt`, `tls.crt` and `tls.key`, so that a rollback can serve.
const FORMAT: u32 = 1;

pub struct OwnSecret {
    cluster: ApiClient,
    pub(super) api: Api<Secret>,
    names: Vec<String>,
    rotation: Rotation,
}

impl OwnSecret {
    /// `names` are the hosts by which the API server calls the guard.
    pub fn new(
        cluster: &ApiClient,
        namespace: &str,
        names: Vec<String>,
        rotation: Rotation,
    ) -> Self {
        Self {
            cluster: cluster.clone(),
            api: Api::namespaced(cluster.client(), namespace),
            names,
            rotation,
        }
    }

    /// The identity in the Secret, which is first made, renewed or repaired if it needs that.
    pub(super) async fn current(&self) -> anyhow::Result<ServerIdentity> {
        let stored = self
            .cluster
            .call("get the certificate's Secret", self.api.get_opt(NAME))
            .await?;
        let now = Timestamp::now();
        let authority = stored.as_ref().map(read).unwrap_or_default();
        let identity = authority.identity(&self.names, now);
        let Some(need) = authority.need(&self.names, self.rotation, now) else {
            return identity;
        };
        let reason = match (&stored, identity) {
            (None, _) => "there was no Secret".to_owned(),
            (Some(secret), Ok(identity)) if has_later_format(secret) => return Ok(identity),
            (Some(_), Ok(_)) => "it was due".to_owned(),
            (Some(_), Err(damage)) => format!("{damage:#}"),
        };

        let renewed = authority.renewed(&need, &self.names, self.rotation, now)?;
        let params = PostParams {
            field_manager: Some("upgrade-guard".into()),
            ..PostParams::default()
        };
        let store = async {
            match stored {
                Some(secret) => {
                    self.api
                        .replace(NAME, &params, &write(secret, &renewed))
                        .await
                }
                None => self.api.create(&params, &write(empty(), &renewed)).await,
            }
        };
        self.cluster
            .call("write the certificate's Secret", store)
            .await?;
        info!(
            secret = NAME,
            new_ca = renewed.ca_cert != authority.ca_cert,
            reason,
            "issued a certificate"
        );
        renewed.identity(&self.names, now)
    }
}

fn has_later_format(secret: &Secret) -> bool {
    let format = secret.annotations().get(FORMAT_ANNOTATION);
    format
        .and_then(|format| format.parse::<u32>().ok())
        .is_some_and(|format| format > FORMAT)
}

fn empty() -> Secret {
    let mut secret = Secret {
        type_: Some("kubernetes.io/tls".into()),
        ..Secret::default()
    };
    secret.metadata.name = Some(NAME.into());
    secret
        .labels_mut()
        .insert("app.kubernetes.io/name".into(), "upgrade-guard".into());
    secret
}

fn read(secret: &Secret) -> Authority {
    let text = |key: &str| {
        let bytes = secret.data.as_ref().and_then(|data| data.get(key));
        bytes
            .map(|bytes| String::from_utf8_lossy(&bytes.0).into_owned())
            .unwrap_or_default()
    };
    Authority {
        ca_cert: text("ca.crt"),
        ca_key: text("ca.key"),
        cert: text("tls.crt"),
        key: text("tls.key"),
    }
}

fn write(mut secret: Secret, authority: &Authority) -> Secret {
    let Authority {
        ca_cert,
        ca_key,
        cert,
        key,
    } = authority;
    let entries = [
        ("ca.crt", ca_cert),
        ("ca.key", ca_key),
        ("tls.crt", cert),
        ("tls.key", key),
    ];
    secret.data = Some(
        entries
            .map(|(name, pem)| (name.to_owned(), ByteString(pem.clone().into_bytes())))
            .into(),
    );
    secret
        .annotations_mut()
        .insert(FORMAT_ANNOTATION.into(), FORMAT.to_string());
    secret
}
