//! A certificate with its key, checked and ready to serve.

use std::sync::Arc;

use anyhow::{Context, ensure};
use jiff::Timestamp;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;

pub type Certificate = CertificateDer<'static>;

#[derive(Clone, Debug)]
pub struct ServerIdentity {
    pub key: Arc<CertifiedKey>,
    /// What a client must trust to accept this certificate.
    pub anchor: Certificate,
    pub validity: Validity,
}

#[derive(Clone, Copy, Debug)]
pub struct Validity {
    pub from: Timestamp,
    pub until: Timestamp,
}

impl ServerIdentity {
    /// The anchor is the last certificate of the chain. No error quotes the key.
    pub fn from_pem(chain: &[u8], key: &[u8]) -> anyhow::Result<Self> {
        let chain = certificates(chain)?;
        let (validity, anchor) = (Validity::of(&chain[0])?, chain[chain.len() - 1].clone());
        let key = PrivateKeyDer::from_pem_slice(key)
            .ok()
            .context("no unencrypted PEM private key was found")?;
        let key = CertifiedKey::from_der(chain, key, &provider())
            .context("the key does not fit the certificate")?;
        Ok(Self {
            key: Arc::new(key),
            anchor,
            validity,
        })
    }

    pub fn same_as(&self, other: &Self) -> bool {
        self.key.cert == other.key.cert && self.anchor == other.anchor
    }
}

impl Validity {
    pub fn of(certificate: &Certificate) -> anyhow::Result<Self> {
        let (_, parsed) = x509_parser::parse_x509_certificate(certificate)
            .context("the certificate is not X.509")?;
        // A certificate with no end is dated 9999-12-31, which is a day beyond `Timestamp`.
        let time = |at: x509_parser::time::ASN1Time| {
            Timestamp::from_second(at.timestamp()).unwrap_or(Timestamp::MAX)
        };
        Ok(Self {
            from: time(parsed.validity().not_before),
            until: time(parsed.validity().not_after),
        })
    }
}

#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, but builds anywhere"
)]
pub fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// The certificates in a PEM text: at least one.
pub fn certificates(pem: &[u8]) -> anyhow::Result<Vec<Certificate>> {
    let found = CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>();
    let found = found
        .ok()
        .context("the certificate's PEM is cut short or damaged")?;
    ensure!(!found.is_empty(), "no PEM certificate was found");
    Ok(found)
}
