//! Listing, taking, extending and ending holds on a live cluster.

mod command;

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use k8s_openapi::api::authentication::v1::SelfSubjectReview;
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::Api;
use kube::api::{DeleteParams, ListParams, PostParams, Preconditions};

pub use command::{SignalRelay, UID_VARIABLE, code_for};

use crate::client::{ApiClient, Error};
use crate::engine::facts::evidence::{Hold, Scope};
use crate::engine::model::{GroupKind, ObjectId};

/// A race is lost only to somebody who wins it, so a few rounds settle any.
const ROUNDS: usize = 5;

/// Who wants a hold, why, and for how long.
pub struct Claim {
    pub holder: String,
    pub reason: String,
    pub seconds: i32,
}

pub enum Attempt {
    Taken(Hold),
    HeldBy(Hold),
}

/// The holds that are stored in `namespace`, or in any, lapsed ones too.
pub async fn list(cluster: &ApiClient, namespace: Option<&str>) -> Result<Vec<Hold>, Error> {
    let leases: Api<Lease> = match namespace {
        Some(namespace) => Api::namespaced(cluster.client(), namespace),
        None => Api::all(cluster.client()),
    };
    let params = ListParams::default().labels(&Hold::selector());
    let listed = cluster.call("list leases.coordination.k8s.io", leases.list(&params));
    let read = |lease: Lease| {
        let (namespace, name) = (
            lease.metadata.namespace.as_ref()?,
            lease.metadata.name.as_ref()?,
        );
        let id = ObjectId::new(
            GroupKind::new("coordination.k8s.io", "Lease"),
            namespace,
            name,
        );
        Hold::read(&id, &serde_json::to_value(&lease).ok()?)
    };
    Ok(listed.await?.into_iter().filter_map(read).collect())
}

/// The one Lease that can hold a scope.
pub struct HoldLease {
    cluster: ApiClient,
    leases: Api<Lease>,
    pub scope: Scope,
    id: ObjectId,
}

impl HoldLease {
    pub fn new(cluster: ApiClient, scope: Scope) -> Self {
        let id = scope.lease();
        Self {
            leases: Api::namespaced(cluster.client(), &id.namespace),
            cluster,
            scope,
            id,
        }
    }

    pub fn now(&self) -> Timestamp {
        self.cluster.now()
    }

    /// The name under which the cluster knows the caller, or else this machine does.
    pub async fn caller(&self) -> String {
        let reviews = Api::<SelfSubjectReview>::all(self.cluster.client());
        let (params, question) = (PostParams::default(), SelfSubjectReview::default());
        let answer = self
            .cluster
            .call("ask who you are", reviews.create(&params, &question));
        let review = answer.await.ok();
        review
            .and_then(|review| review.status?.user_info?.username)
            .or_else(|| std::env::var("USER").ok())
            .unwrap_or_else(|| "an unnamed user".to_owned())
    }

    /// Takes the hold, unless one is in force. A lapsed one is replaced.
    pub async fn take(&self, claim: &Claim) -> Result<Attempt> {
        // A hold written by a slow clock would lapse before it began. Any answer tells the time.
        self.get().await?;
        for _ in 0..ROUNDS {
            let lease = self.lease_for(claim)?;
            match self.create(&lease, &PostParams::default()).await {
                Ok(lease) => return self.read(&lease).map(Attempt::Taken),
                Err(error) if error.is_conflict() => {}
                Err(error) => return Err(error.into()),
            }
            let Some(lease) = self.get().await? else {
                continue;
            };
            let hold = self.read(&lease)?;
            if hold.is_in_force(self.now()) {
                return Ok(Attempt::HeldBy(hold));
            }
            self.delete(&lease).await?;
        }
        bail!("{} keeps changing hands; try again", self.id)
    }

    /// Starts `hold`'s time afresh. False if it was released or replaced.
    pub async fn renew(&self, hold: &Hold) -> Result<bool> {
        let Some(mut lease) = self.get_if(Some(hold)).await? else {
            return Ok(false);
        };
        lease.spec.get_or_insert_default().renew_time = Some(MicroTime(self.now()));
        self.update(&lease).await?;
        Ok(true)
    }

    /// Puts off the end of the hold in force, whoever took it. `None` if there is none.
    pub async fn extend(&self, seconds: i32) -> Result<Option<Hold>> {
        for _ in 0..ROUNDS {
            let Some(mut lease) = self.get().await? else {
                return Ok(None);
            };
            if !self.read(&lease)?.is_in_force(self.now()) {
                return Ok(None);
            }
            let length = &mut lease.spec.get_or_insert_default().lease_duration_seconds;
            let longer = length.and_then(|length| length.checked_add(seconds));
            *length = Some(longer.context("a Lease cannot last that long")?);
            match self.update(&lease).await {
                Err(error) if error.is_conflict() => {}
                updated => return self.read(&updated?).map(Some),
            }
        }
        bail!("{} keeps changing; try again", self.id)
    }

    /// Ends the hold that is `only`, or else whichever there is, and returns what it ended.
    pub async fn release(&self, only: Option<&Hold>) -> Result<Option<Hold>> {
        for _ in 0..ROUNDS {
            let Some(lease) = self.get_if(only).await? else {
                return Ok(None);
            };
            let hold = self.read(&lease)?;
            if self.delete(&lease).await? {
                return Ok(Some(hold));
            }
        }
        bail!("{} keeps changing; try again", self.id)
    }

    fn lease_for(&self, claim: &Claim) -> Result<Lease> {
        let manifest = self
            .scope
            .manifest(&claim.holder, &claim.reason, self.now(), claim.seconds);
        Ok(serde_json::from_value(manifest)?)
    }

    fn read(&self, lease: &Lease) -> Result<Hold> {
        match Hold::read(&self.id, &serde_json::to_value(lease)?) {
            Some(hold) => Ok(hold),
            None => bail!(
                "{} is not a hold that this version can read; inspect it, and delete it with kubectl",
                self.id
            ),
        }
    }

    async fn create(&self, lease: &Lease, params: &PostParams) -> Result<Lease, Error> {
        let create = self.leases.create(params, lease);
        self.cluster.call(&self.action("create"), create).await
    }

    async fn update(&self, lease: &Lease) -> Result<Lease, Error> {
        let params = PostParams::default();
        let replace = self.leases.replace(&self.id.name, &params, lease);
        self.cluster.call(&self.action("update"), replace).await
    }

    async fn get(&self) -> Result<Option<Lease>, Error> {
        let get = self.leases.get_opt(&self.id.name);
        self.cluster.call(&self.action("get"), get).await
    }

    /// The Lease, unless it is that of another hold than `hold`.
    async fn get_if(&self, hold: Option<&Hold>) -> Result<Option<Lease>, Error> {
        let is_wanted = |lease: &Lease| {
            hold.is_none_or(|hold| lease.metadata.uid.as_deref() == Some(&hold.uid))
        };
        Ok(self.get().await?.filter(is_wanted))
    }

    /// False if the Lease has changed or gone since it was read.
    async fn delete(&self, lease: &Lease) -> Result<bool, Error> {
        let unchanged = DeleteParams::default().preconditions(Preconditions {
            resource_version: lease.metadata.resource_version.clone(),
            uid: lease.metadata.uid.clone(),
        });
        let delete = self.leases.delete(&self.id.name, &unchanged);
        match self.cluster.call(&self.action("delete"), delete).await {
            Err(error) if error.is_conflict() || error.is_not_found() => Ok(false),
            result => result.map(|_| true),
        }
    }

    fn action(&self, verb: &str) -> String {
        format!("{verb} leases.coordination.k8s.io in {}", self.id.namespace)
    }
}
