//! A fleet and the policies in force over it, from saved files or from a live cluster.
//!
//! ```text
//! files ───▶ saved ─┐   GuardPolicies ─▶ profiles
//!                   ├─▶                     ▼
//! cluster ─▶ live ──┘   other objects ──▶ facts ─▶ fleet
//! ```

mod live;
mod policies;
mod provenance;
mod reservations;
mod saved;
mod settled;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;
use serde_json::Value;

use crate::adapters::rosa;
use crate::client::ApiClient;
use crate::engine::fleet::{Fleet, View};
use crate::engine::model::ObjectId;
use crate::engine::policy::{GuardPolicy, Mode, PolicySet};
use crate::engine::profile::{KindProfile, Profiles};
use policies::PolicyCollector;
pub use policies::{StoredPolicy, read_policies};
pub use provenance::Provenance;
pub use reservations::{StoredReservations, guard_namespace};
pub use saved::read_state;
pub use settled::{keep_settled, openshift_objects};

/// Reads the same fleet as often as it is asked to.
pub struct Loader {
    state: Vec<PathBuf>,
    cluster: Option<ApiClient>,
    /// Policies that count in place of the stored ones.
    given: Option<Vec<Arc<GuardPolicy>>>,
}

pub struct Loaded {
    pub fleet: Fleet,
    /// The policies in force, and the same combined under the default mode.
    pub policies: Vec<Arc<GuardPolicy>>,
    pub policy: PolicySet,
    /// What could not be read, though a verdict is possible without it.
    pub gaps: Vec<String>,
    /// Whether the user may not read some of the clusters, pools or machines that were asked for.
    pub is_partial: bool,
    /// The only namespace that the user may read, when all were asked for.
    pub narrowed_to: Option<String>,
    /// Whether it is saved state in which no cluster or pool has a status, as in a Git checkout.
    pub lacks_status: bool,
    /// For a pool that is known only from its manifest: the bounds of its autoscaler.
    pub size_ranges: HashMap<ObjectId, (u32, u32)>,
    /// For saved state that records it.
    pub provenance: Option<Provenance>,
}

/// Sees each object that is read, with its profile if it has one.
type Each<'a> = &'a mut dyn FnMut(Option<&Arc<KindProfile>>, &Value);

impl Loader {
    /// Reads `cluster`, or without one the files of `state`.
    pub fn new(
        cluster: Option<ApiClient>,
        state: Vec<PathBuf>,
        policy_file: Option<&Path>,
    ) -> Result<Self> {
        let given = policy_file.map(read_policies).transpose()?;
        Ok(Self {
            state,
            cluster,
            given,
        })
    }

    /// `None` for saved state.
    pub fn cluster(&self) -> Option<&ApiClient> {
        self.cluster.as_ref()
    }

    /// The profiles in force in `cluster`, for a caller that must know them to say what to read.
    pub async fn profiles(&self, cluster: &ApiClient) -> Result<Profiles> {
        let mut policies = PolicyCollector::new(self.given.as_deref());
        live::read_policies(cluster, &mut policies, &mut |_, _| {}).await?;
        Ok(policies.combined().profiles().clone())
    }

    /// An empty fleet, under the policies among `objects`.
    pub fn policies_in<'v>(&self, objects: impl Iterator<Item = &'v Value>) -> Loaded {
        let mut policies = PolicyCollector::new(self.given.as_deref());
        objects.for_each(|object| policies.offer(object));
        Loaded::new(Fleet::default(), policies)
    }

    /// Reads at least `namespace`, or all of them. The fleet may hold more.
    pub async fn load(&self, namespace: Option<&str>) -> Result<Loaded> {
        let cluster = self.cluster.as_ref();
        self.read(cluster, namespace.as_slice(), &mut |_, _| {})
            .await
    }

    /// Reads at least `namespaces`, or all if none is named, and shows `each` object whole.
    pub async fn load_each(
        &self,
        namespaces: &[&str],
        mut each: impl FnMut(Option<&Arc<KindProfile>>, &Value),
    ) -> Result<Loaded> {
        let cluster = self.cluster.clone().map(ApiClient::keeping_managed_fields);
        self.read(cluster.as_ref(), namespaces, &mut each).await
    }

    async fn read(
        &self,
        cluster: Option<&ApiClient>,
        namespaces: &[&str],
        each: Each<'_>,
    ) -> Result<Loaded> {
        let given = self.given.as_deref();
        let mut loaded = match cluster {
            Some(cluster) => live::read(cluster, given, namespaces, each).await?,
            None => read_state(&self.state, given, each)?,
        };
        for pool in rosa::pools_in(loaded.view(Timestamp::MIN).nodes()) {
            loaded.fleet.insert(pool);
        }
        Ok(loaded)
    }
}

/// The policies of `file`, or else the defaults, for a command that reads no cluster.
pub fn policy_without_cluster(file: Option<&Path>) -> Result<PolicySet> {
    let policies = file.map(read_policies).transpose()?;
    Ok(PolicySet::new(
        Mode::default(),
        policies.unwrap_or_default(),
    ))
}

impl Loaded {
    fn new(fleet: Fleet, policies: PolicyCollector) -> Self {
        let (policies, gaps) = policies.finish();
        Self {
            fleet,
            policy: PolicySet::new(Mode::default(), policies.clone()),
            policies,
            gaps,
            is_partial: false,
            narrowed_to: None,
            lacks_status: false,
            size_ranges: HashMap::new(),
            provenance: None,
        }
    }

    pub fn empty() -> Self {
        Self::new(Fleet::default(), PolicyCollector::new(None))
    }

    pub fn view(&self, now: Timestamp) -> View<'_> {
        View::new(&self.fleet, &self.policy, now)
    }
}
