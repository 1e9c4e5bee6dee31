//! Starting and stopping the webhook.
//!
//! ```text
//! start: bind ─▶ certificate and cache ─▶ ready ─▶ register (only with --register-url)
//! stop:  unregister ─▶ unready, still serving ─▶ drain ─▶ flush records and log
//! ```

mod leader;
mod logging;
mod options;
mod registration;
mod signals;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use jiff::Timestamp;
use prometheus_client::registry::Registry;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tracing::{info, warn};

use crate::client::ApiClient;
use crate::webhook::admission::{FleetSource, Guard, Setup};
use crate::webhook::certs::{Authority, CertificateSource, Files, Keeper, OwnSecret, Serving};
use crate::webhook::http::{self, Listener, Stage};
use crate::webhook::tokens::Token;
use leader::Candidate;
pub use options::Options;
use registration::Registration;
use signals::StopSignals;

/// With the manifest's shutdown delay, these fit in its grace period of 30 s.
const DRAIN: Duration = Duration::from_secs(10);
const FLUSH: Duration = Duration::from_secs(5);
const READY_POLL: Duration = Duration::from_millis(20);

/// Serves until SIGTERM or SIGINT.
pub async fn run(options: Options) -> Result<()> {
    // Give freed memory back at once. Reused for a few lasting facts, it would all stay resident.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    let mut metrics = Registry::with_prefix("upgrade_guard");
    let _log = logging::start(&mut metrics)?;
    let cluster = match options.state.is_empty() {
        true => Some(options.connect.connect().await?),
        false => None,
    };
    let serving = Serving::new(&mut metrics);
    let keeper = certificate(&options, cluster.as_ref(), &serving)?;
    let tls = serving.tls(options.client_ca.as_deref())?;
    let webhook = Listener::webhook(options.listen, tls, &mut metrics)?;
    let probes = Listener::probes(options.probe_listen)?;
    let guard = Guard::start(setup(&options, cluster.as_ref()), &mut metrics)?;
    let tokens = cluster
        .iter()
        .flat_map(|cluster| Token::both(cluster, &mut metrics));
    let tokens: Vec<_> = tokens.collect();
    let registration = match cluster.as_ref().zip(options.register_url.as_ref()) {
        Some((cluster, url)) => Some(Registration::prepare(cluster, url, &options).await?),
        None => None,
    };

    let mut signals = StopSignals::catch()?;
    info!(version = env!("CARGO_PKG_VERSION"), webhook = %webhook.address(), probes = %probes.address(), "listening");
    let (stage, stages) = watch::channel(Stage::Serving);
    let readiness = Readiness {
        stage: stages.clone(),
        serving,
        guard: guard.clone(),
        tokens: tokens.clone(),
    };

    // These end by themselves once the stage has moved on.
    let mut draining = JoinSet::new();
    let routes = http::reviews(guard.clone(), &tokens, &mut metrics);
    draining.spawn(webhook.serve(routes, stages.clone()));
    if let Some(cluster) = &cluster {
        let candidate = Candidate::new(cluster.client(), &options.namespace, &mut metrics);
        let mut stages = stages.clone();
        let leaving = async move { drop(stages.wait_for(|stage| *stage != Stage::Serving).await) };
        draining.spawn(candidate.run(guard.clone(), leaving));
    }
    // These run to the end of the process.
    let mut lasting = JoinSet::new();
    let (_never, for_ever) = watch::channel(Stage::Serving);
    let probed = readiness.clone();
    lasting.spawn(probes.serve(http::probes(metrics, move || probed.obstacle()), for_ever));
    lasting.extend(keeper.map(Keeper::run));
    let period = options.cert_rotation.overlap();
    lasting.extend(tokens.into_iter().map(|token| token.keep(period)));

    let failed = || anyhow!("a background task ended, which is a bug; the log has the details");
    let served = tokio::select! {
        () = signals.next() => Ok(()),
        Err(error) = readiness.announce(registration.as_ref()) => Err(error),
        _ = draining.join_next() => Err(failed()),
        _ = lasting.join_next() => Err(failed()),
    };

    info!("stopping");
    let unregistered = match &registration {
        Some(registration) => registration.remove().await,
        None => Ok(()),
    };
    stage.send_replace(Stage::Leaving);
    // A second signal cuts the delay short.
    let _ = timeout(options.shutdown_delay, signals.next()).await;
    stage.send_replace(Stage::Draining);
    if timeout(DRAIN, async {
        while draining.join_next().await.is_some() {}
    })
    .await
    .is_err()
    {
        warn!("closing connections that did not finish in time");
    }
    if timeout(FLUSH, guard.flush()).await.is_err() {
        warn!("the last records could not be written in time");
    }
    info!("stopped");
    served.and(unregistered)
}

fn setup(options: &Options, cluster: Option<&ApiClient>) -> Setup {
    let source = match cluster {
        Some(cluster) => FleetSource::Live {
            cluster: cluster.clone(),
            namespace: options.namespace.clone(),
        },
        None => FleetSource::Files(options.state.clone()),
    };
    Setup {
        source,
        mode: Some(options.mode),
        policy_file: options.policy.clone(),
        now: options.now,
    }
}

/// Chooses where the certificate comes from. One that is made in memory needs no keeper.
fn certificate(
    options: &Options,
    cluster: Option<&ApiClient>,
    serving: &Arc<Serving>,
) -> Result<Option<Keeper>> {
    let rotation = options.cert_rotation;
    let host = match &options.register_url {
        Some(url) => url.host().to_owned(),
        None => format!("upgrade-guard.{}.svc", options.namespace),
    };
    let (source, bundles) = match (
        options.tls_cert.clone().zip(options.tls_key.clone()),
        cluster,
    ) {
        (Some((cert, key)), _) => {
            let files = Files { cert, key };
            serving.set(files.current()?);
            // Whoever mounts the files injects their CA, unless the registration is our own.
            (
                CertificateSource::Files(files),
                cluster.filter(|_| options.register_url.is_some()),
            )
        }
        (None, Some(cluster)) => {
            let secret = OwnSecret::new(cluster, &options.namespace, vec![host], rotation);
            (CertificateSource::Secret(secret.into()), Some(cluster))
        }
        (None, None) => {
            let (names, now) = (
                [host, "localhost".into(), "127.0.0.1".into(), "::1".into()],
                Timestamp::now(),
            );
            serving.set(Authority::create(&names, rotation, now)?.identity(&names, now)?);
            return Ok(None);
        }
    };
    Ok(Some(Keeper::new(
        source,
        bundles,
        serving.clone(),
        rotation,
    )))
}

#[derive(Clone)]
struct Readiness {
    stage: watch::Receiver<Stage>,
    serving: Arc<Serving>,
    guard: Arc<Guard>,
    tokens: Vec<Arc<Token>>,
}

impl Readiness {
    /// Why this replica should get no calls, if it should not.
    fn obstacle(&self) -> Option<&'static str> {
        if *self.stage.borrow() != Stage::Serving {
            Some("it is shutting down")
        } else if self.serving.current().is_none() {
            Some("it has no trusted certificate yet; the log says why")
        } else if !self.guard.is_ready() || !self.tokens.iter().all(|token| token.is_ready()) {
            Some("it is still reading the cluster; the log names what it cannot read")
        } else {
            None
        }
    }

    /// Waits until calls can be answered, and only then asks for them.
    async fn announce(&self, registration: Option<&Registration>) -> Result<()> {
        while self.obstacle().is_some() {
            sleep(READY_POLL).await;
        }
        if let Some((registration, ca_bundle)) = registration.zip(self.serving.ca_bundle()) {
            registration.add(&self.guard.policy(), &ca_bundle).await?;
        }
        info!("ready");
        Ok(())
    }
}
