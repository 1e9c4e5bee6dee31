//! Putting a [`Guard`] together, and starting the tasks that feed it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::registry::Registry;
use serde_json::Value;

use super::{Guard, Live, Renders, ReservationLease};
use crate::client::ApiClient;
use crate::engine::fleet::Fleet;
use crate::engine::policy::Mode;
use crate::engine::schema::DEFINITION;
use crate::files;
use crate::load;
use crate::records::{Metrics, Recorder};
use crate::webhook::cache::{Cache, CacheMetrics, Policies};
use crate::webhook::scan::Scanner;

const POLICY_FILE_POLL: Duration = Duration::from_secs(1);

pub struct Setup {
    pub source: FleetSource,
    /// The mode wherever no policy sets one.
    pub mode: Option<Mode>,
    /// Policies that count in place of the source's own.
    pub policy_file: Option<PathBuf>,
    /// A fixed time to judge at.
    pub now: Option<Timestamp>,
}

pub enum FleetSource {
    /// `namespace` is the guard's own.
    Live {
        cluster: ApiClient,
        namespace: String,
    },
    Files(Vec<PathBuf>),
}

impl Guard {
    /// Makes no call itself, so it works while the API server is down.
    pub fn start(setup: Setup, registry: &mut Registry) -> Result<Arc<Self>> {
        let metrics = Metrics::register(registry);
        let anonymous_reviews = Counter::default();
        registry.register(
            "anonymous_reviews",
            "Reviews with no token, which were answered and not recorded",
            anonymous_reviews.clone(),
        );
        let given = setup
            .policy_file
            .as_deref()
            .map(load::read_policies)
            .transpose()?;
        let mut definitions = Vec::new();
        let mut keep_definition = |_: Option<&_>, object: &serde_json::Value| {
            definitions.extend((object["kind"] == DEFINITION).then(|| object.clone()));
        };
        let (fleet, policies) = match &setup.source {
            FleetSource::Live { .. } => (Fleet::default(), given.unwrap_or_default()),
            FleetSource::Files(paths) => {
                let state = load::read_state(paths, given.as_deref(), &mut keep_definition)?;
                for gap in &state.gaps {
                    tracing::warn!(gap, "the state is incomplete");
                }
                (state.fleet, state.policies)
            }
        };
        let policies = Policies::new(setup.mode.unwrap_or_default(), policies);
        let cache = Cache::new(fleet, policies, metrics.unreadable.clone());
        definitions
            .iter()
            .for_each(|object| cache.transitions.offer(object));
        registry.register_collector(Box::new(CacheMetrics(cache.clone())));

        let live = match setup.source {
            FleetSource::Live { cluster, namespace } => {
                tokio::spawn(
                    cache
                        .clone()
                        .run(cluster.clone(), setup.policy_file.is_none()),
                );
                Some(Live {
                    recorder: Recorder::start(&cluster, &namespace, &metrics),
                    reservations: ReservationLease::new(&cluster, &namespace, cache.clone()),
                    scanner: Scanner::new(cluster.clone(), cache.clone(), &namespace, registry),
                    cluster,
                })
            }
            FleetSource::Files(_) => None,
        };
        // A pipe can be read only once.
        if let Some(path) = setup
            .policy_file
            .filter(|path| path.is_file() || path.is_dir())
        {
            let seen = contents(&path);
            tokio::spawn(reload(path, seen, cache.policies.clone()));
        }
        Ok(Arc::new(Self {
            cache,
            metrics,
            anonymous_reviews,
            renders: Renders::new(),
            live,
            now: setup.now,
        }))
    }
}

/// Polls, since a mounted ConfigMap changes by a swap of links that file events can miss.
async fn reload(path: PathBuf, mut seen: Contents, policies: Arc<Policies>) {
    loop {
        tokio::time::sleep(POLICY_FILE_POLL).await;
        if let Err(error) = read_if_changed(&path, &mut seen, &policies) {
            tracing::error!(
                error = format!("{error:#}"),
                "keeping the last good --policy"
            );
        }
    }
}

pub(super) fn read_if_changed(path: &Path, seen: &mut Contents, policies: &Policies) -> Result<()> {
    let current = contents(path);
    // A file that is being rewritten is empty for a moment.
    if current != *seen && !current.as_ref().is_ok_and(Vec::is_empty) {
        *seen = current;
        policies.replace(load::read_policies(path)?);
    }
    Ok(())
}

type Contents = Result<Vec<Value>, String>;

fn contents(path: &Path) -> Contents {
    let objects = files::read_all(&[path.to_owned()]).map_err(|error| error.to_string())?;
    Ok(objects.into_iter().map(|object| object.value).collect())
}
