//! A certificate that something else issues and mounts.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use jiff::Timestamp;

use super::identity::ServerIdentity;

pub struct Files {
    pub cert: PathBuf,
    pub key: PathBuf,
}

impl Files {
    /// The pair as it is on disk now. It is read by path each time, because the kubelet replaces
    /// a mounted Secret by swapping a symbolic link.
    pub fn current(&self) -> anyhow::Result<ServerIdentity> {
        let (cert, key) = (
            read(&self.cert, "--tls-cert")?,
            read(&self.key, "--tls-key")?,
        );
        let pair = || {
            format!(
                "cannot use {} with {}",
                self.cert.display(),
                self.key.display()
            )
        };
        let identity = ServerIdentity::from_pem(&cert, &key).with_context(pair)?;
        let until = identity.validity.until;
        ensure!(
            until > Timestamp::now(),
            "{}: the certificate expired at {until}",
            pair()
        );
        Ok(identity)
    }
}

pub(super) fn read(path: &Path, flag: &str) -> anyhow::Result<Vec<u8>> {
    std::fs::read(path).with_context(|| format!("cannot read {} ({flag})", path.display()))
}
