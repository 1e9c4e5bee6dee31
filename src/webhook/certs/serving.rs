//! The certificate that new handshakes get. Open connections outlive a change.

use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use parking_lot::RwLock;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use rustls::server::danger::ClientCertVerifier;
use rustls::server::{ClientHello, ResolvesServerCert, WebPkiClientVerifier};
use rustls::sign::CertifiedKey;
use rustls::{RootCertStore, ServerConfig};

use super::bundle;
use super::files::read;
use super::identity::{ServerIdentity, certificates, provider};

#[derive(Debug, Default)]
pub struct Serving {
    identity: RwLock<Option<ServerIdentity>>,
    expiry: Gauge,
}

impl Serving {
    pub fn new(metrics: &mut Registry) -> Arc<Self> {
        let serving = Self::default();
        metrics.register(
            "certificate_expiry_timestamp_seconds",
            "When the certificate being served expires; 0 while there is none",
            serving.expiry.clone(),
        );
        Arc::new(serving)
    }

    pub fn current(&self) -> Option<ServerIdentity> {
        self.identity.read().clone()
    }

    /// A `caBundle` under which the API server accepts the current certificate.
    pub fn ca_bundle(&self) -> Option<String> {
        self.current()
            .map(|identity| bundle::encode([&identity.anchor].into_iter()))
    }

    pub fn set(&self, identity: ServerIdentity) {
        let expires = identity.validity.until;
        self.expiry.set(expires.as_second());
        *self.identity.write() = Some(identity);
        tracing::info!(%expires, "serving a new certificate");
    }

    /// With `client_ca`, only clients that show a certificate from that CA may connect.
    pub fn tls(self: &Arc<Self>, client_ca: Option<&Path>) -> anyhow::Result<ServerConfig> {
        let clients = match client_ca {
            Some(path) => signed_by(&read(path, "--client-ca")?)
                .with_context(|| format!("cannot use {} (--client-ca)", path.display()))?,
            None => WebPkiClientVerifier::no_client_auth(),
        };
        let mut config = ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()?
            .with_client_cert_verifier(clients)
            .with_cert_resolver(self.clone());
        // Through a Service the API server speaks nothing else.
        config.alpn_protocols = vec![b"http/1.1".to_vec()];
        Ok(config)
    }
}

impl ResolvesServerCert for Serving {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        self.identity
            .read()
            .as_ref()
            .map(|identity| identity.key.clone())
    }
}

fn signed_by(ca_pem: &[u8]) -> anyhow::Result<Arc<dyn ClientCertVerifier>> {
    let mut roots = RootCertStore::empty();
    for certificate in certificates(ca_pem)? {
        roots.add(certificate)?;
    }
    Ok(WebPkiClientVerifier::builder_with_provider(roots.into(), provider()).build()?)
}
