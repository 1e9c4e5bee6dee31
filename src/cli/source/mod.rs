//! The fleet and the policy in force, from saved state or from a live cluster.

mod live;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::flags::SourceArgs;
use super::terminal;
use crate::client::ApiClient;
use crate::engine::fleet::{Fleet, View};
use crate::engine::policy::{GuardPolicy, Mode, PolicySet};
use crate::engine::profile::{KindProfile, Profiles};
use crate::files;

pub struct Source {
    state: Vec<PathBuf>,
    cluster: Option<ApiClient>,
    /// From `--policy`.
    policies: Option<Vec<Arc<GuardPolicy>>>,
}

pub struct Loaded {
    pub fleet: Fleet,
    pub policy: PolicySet,
    /// What could not be read, though a verdict is possible without it.
    pub gaps: Vec<String>,
}

/// Sees each object that is read, with its profile if it has one.
type Each<'a> = &'a mut dyn FnMut(Option<&Arc<KindProfile>>, &Value);

impl SourceArgs {
    pub async fn open(&self) -> Result<Source> {
        let policies = self
            .policy
            .as_deref()
            .map(files::read_policies)
            .transpose()?;
        let cluster = match self.state.as_slice() {
            [] => Some(self.connect.connect().await?),
            _ => None,
        };
        let state = self.state.clone();
        Ok(Source {
            state,
            cluster,
            policies,
        })
    }
}

impl Source {
    /// `None` for saved state.
    pub fn cluster(&self) -> Option<&ApiClient> {
        self.cluster.as_ref()
    }

    /// The profiles in force in `cluster`, for a caller that must know them to say what to read.
    pub async fn profiles(&self, cluster: &ApiClient) -> Result<Profiles> {
        let policy = live::policy(cluster, self.policies.as_deref()).await?;
        Ok(policy.profiles().clone())
    }

    /// Reads at least `namespace`, or all of them. The fleet may hold more.
    pub async fn load(&self, namespace: Option<&str>) -> Result<Loaded> {
        let policies = self.policies.as_deref();
        match &self.cluster {
            Some(cluster) => {
                live::load(cluster, policies, namespace.as_slice(), &mut |_, _| {}).await
            }
            None => self.read_state(&mut |_, _| {}),
        }
    }

    /// Reads at least `namespaces`, or all if none is named, and shows `each` object whole.
    pub async fn load_each(
        &self,
        namespaces: &[&str],
        mut each: impl FnMut(Option<&Arc<KindProfile>>, &Value),
    ) -> Result<Loaded> {
        let policies = self.policies.as_deref();
        match self.cluster.clone().map(ApiClient::keeping_managed_fields) {
            Some(cluster) => live::load(&cluster, policies, namespaces, &mut each).await,
            None => self.read_state(&mut each),
        }
    }

    fn read_state(&self, each: Each) -> Result<Loaded> {
        let state = files::read_state(&self.state, self.policies.as_deref(), each)?;
        Ok(Loaded {
            fleet: state.fleet,
            policy: PolicySet::new(Mode::Enforce, state.policies),
            gaps: state.gaps,
        })
    }
}

impl Loaded {
    pub fn empty() -> Self {
        Self {
            fleet: Fleet::default(),
            policy: PolicySet::defaults().clone(),
            gaps: Vec::new(),
        }
    }

    pub fn view(&self, now: Timestamp) -> View<'_> {
        View::new(&self.fleet, &self.policy, now)
    }

    pub fn warn_of_gaps(&self) {
        self.gaps.iter().for_each(terminal::warn);
    }
}

/// Waits before the next look at a cluster. The longer the last took, the longer the pause, so
/// that watching a large fleet does not load its API server.
pub async fn pause_after(look_began: Instant) {
    let (shortest, longest) = (Duration::from_secs(2), Duration::from_secs(30));
    sleep((look_began.elapsed() * 4).clamp(shortest, longest)).await;
}
