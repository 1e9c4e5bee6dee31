//! The loop that keeps the served certificate current and trusted.
//!
//! One rule covers the first start, a planned rotation and a lost Secret: a replica puts the
//! source's CA into `caBundle`, and serves its old certificate until that CA has been there a while.

use std::sync::Arc;
use std::time::Duration;

use futures::stream::{self, BoxStream, StreamExt};
use jiff::Timestamp;
use tokio::time::{Instant, sleep, timeout};
use tracing::{info, warn};

use super::authority::Rotation;
use super::bundle::Trust;
use super::files::Files;
use super::identity::{Certificate, ServerIdentity};
use super::secret::{self, OwnSecret};
use super::serving::Serving;
use crate::client::{self, ApiClient};
use crate::webhook::configuration::{self, Configuration, LONGEST_RETRY, PAUSE, changes};

const FILE_POLL: Duration = Duration::from_secs(1);

pub enum CertificateSource {
    Secret(Box<OwnSecret>),
    Files(Files),
}

pub struct Keeper {
    source: CertificateSource,
    configurations: Vec<Configuration>,
    serving: Arc<Serving>,
    rotation: Rotation,
    /// The source's CA, and since when it has been in every bundle.
    trusted: Option<(Certificate, Instant)>,
}

impl Keeper {
    /// With no `cluster`, `caBundle` is left to whoever issues the certificate.
    pub fn new(
        source: CertificateSource,
        cluster: Option<&ApiClient>,
        serving: Arc<Serving>,
        rotation: Rotation,
    ) -> Self {
        let configurations = cluster.into_iter().flat_map(Configuration::both).collect();
        Self {
            source,
            configurations,
            serving,
            rotation,
            trusted: None,
        }
    }

    pub async fn run(mut self) {
        let mut changes = self.changes();
        let (mut retry, mut last_error) = (PAUSE, None);
        loop {
            match self.step().await {
                Ok(wait) => {
                    if last_error.take().is_some() {
                        info!("the certificate is in order again");
                    }
                    retry = PAUSE;
                    sleep(PAUSE).await;
                    let _ = timeout(wait, changes.next()).await;
                }
                Err(error) => {
                    let text = format!("{error:#}");
                    if !lost_a_race(&error) && last_error.as_ref() != Some(&text) {
                        let has_certificate = self.serving.current().is_some();
                        warn!(
                            error = text,
                            has_certificate, "cannot keep the certificate up to date; retrying"
                        );
                        last_error = Some(text);
                    }
                    sleep(retry).await;
                    retry = (retry * 2).min(LONGEST_RETRY);
                }
            }
        }
    }

    /// Does what is due, and says how long nothing else will be.
    async fn step(&mut self) -> anyhow::Result<Duration> {
        // The bundles are read before the source. A CA that another replica adds after that makes
        // our patch conflict, so a stale reading can never remove it.
        let mut stored = Vec::new();
        for configuration in &self.configurations {
            stored.extend(
                configuration
                    .get()
                    .await?
                    .map(|object| (configuration, object)),
            );
        }
        let (wanted, tick) = match &self.source {
            CertificateSource::Secret(secret) => (secret.current().await?, self.rotation.tick()),
            CertificateSource::Files(files) => (files.current()?, FILE_POLL),
        };
        let served = self
            .serving
            .current()
            .filter(|served| served.validity.until > Timestamp::now());

        let since = self
            .trusted
            .take()
            .filter(|(ca, _)| *ca == wanted.anchor)
            .map(|(_, since)| since);
        let mut needed = vec![wanted.anchor.clone()];
        needed.extend(
            served
                .iter()
                .map(|served| served.anchor.clone())
                .filter(|ca| *ca != wanted.anchor),
        );
        let keep_others = since.is_none_or(|since| since.elapsed() < self.rotation.overlap());
        let trust = Trust {
            needed: &needed,
            keep_others,
        };
        for (configuration, object) in &stored {
            trust.store(configuration, object).await?;
        }
        let since = since.unwrap_or_else(Instant::now);
        self.trusted = Some((wanted.anchor.clone(), since));

        let settling = self.rotation.settling().saturating_sub(since.elapsed());
        let changes_ca =
            |served: &ServerIdentity| served.anchor != wanted.anchor && !stored.is_empty();
        match served {
            Some(served) if served.same_as(&wanted) => {}
            Some(served) if changes_ca(&served) && !settling.is_zero() => {
                return Ok(settling.min(tick));
            }
            _ => self.serving.set(wanted),
        }
        Ok(tick)
    }

    /// Fires when the Secret or a configuration may have changed, so that healing waits for no tick.
    fn changes(&self) -> BoxStream<'static, ()> {
        let mut watches = vec![stream::pending().boxed()];
        watches.extend(
            self.configurations
                .iter()
                .map(|configuration| changes(&configuration.api, configuration::NAME)),
        );
        if let CertificateSource::Secret(own) = &self.source {
            watches.push(changes(&own.api, secret::NAME));
        }
        stream::select_all(watches)
            .ready_chunks(64)
            .map(drop)
            .boxed()
    }
}

/// Another replica wrote first, which is how replicas agree.
fn lost_a_race(error: &anyhow::Error) -> bool {
    error.downcast_ref().is_some_and(client::Error::is_conflict)
}
