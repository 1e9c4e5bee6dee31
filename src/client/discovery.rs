//! Which version of a kind a cluster serves, if any.

use std::collections::HashSet;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::APIGroup;
use kube::core::{GroupVersion, Request};
use kube::discovery::{self, ApiCapabilities, ApiResource, Scope};

use super::{ApiClient, Error};
use crate::engine::model::GroupKind;

/// A kind as one cluster serves it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    /// Empty for the core group.
    pub group: String,
    pub version: String,
    pub kind: String,
    pub plural: String,
    pub namespaced: bool,
}

impl Resource {
    pub fn api_version(&self) -> String {
        match self.group.as_str() {
            "" => self.version.clone(),
            group => format!("{group}/{}", self.version),
        }
    }

    /// Builds requests for the objects of one namespace, or of all.
    pub fn requests(&self, namespace: Option<&str>) -> Request {
        let root = if self.group.is_empty() { "api" } else { "apis" };
        let (api_version, plural) = (self.api_version(), &self.plural);
        Request::new(match namespace.filter(|_| self.namespaced) {
            Some(namespace) => format!("/{root}/{api_version}/namespaces/{namespace}/{plural}"),
            None => format!("/{root}/{api_version}/{plural}"),
        })
    }
}

/// As RBAC and kubectl spell it: `machines.cluster.x-k8s.io`.
impl std::fmt::Display for Resource {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.group.as_str() {
            "" => f.write_str(&self.plural),
            group => write!(f, "{}.{group}", self.plural),
        }
    }
}

impl ApiClient {
    /// Finds a resource by its plural or its kind. `None` means that the cluster said it has no
    /// such thing; a failure to ask is an error.
    pub async fn discover(&self, group: &str, name: &str) -> Result<Option<Resource>, Error> {
        let mut served = self.discover_group(group).await?.into_iter();
        Ok(served.find(|resource| resource.plural == name || resource.kind == name))
    }

    /// Every resource of a group, each at the most preferred version that serves it.
    /// Needs no RBAC.
    pub async fn discover_group(&self, group: &str) -> Result<Vec<Resource>, Error> {
        let mut found: Vec<Resource> = Vec::new();
        for version in self.versions(group).await? {
            let mut served = self.discover_version(group, &version).await?;
            served.retain(|new| found.iter().all(|known| known.plural != new.plural));
            found.extend(served);
        }
        Ok(found)
    }

    /// The resources of one version. A group names a new CRD's version before it serves it, which
    /// would make `discovery::group` fail for the group's other versions too.
    pub async fn discover_version(
        &self,
        group: &str,
        version: &str,
    ) -> Result<Vec<Resource>, Error> {
        let (client, pinned) = (self.client(), GroupVersion::gv(group, version));
        let action = format!("discover {}", pinned.api_version());
        let served = match self
            .call(&action, discovery::pinned_group(&client, &pinned))
            .await
        {
            Err(error) if error.is_not_found() => return Ok(Vec::new()),
            served => served?.versioned_resources(version),
        };
        let resource = |(api, capabilities): (ApiResource, ApiCapabilities)| Resource {
            group: api.group,
            version: api.version,
            kind: api.kind,
            plural: api.plural,
            namespaced: capabilities.scope == Scope::Namespaced,
        };
        Ok(served.into_iter().map(resource).collect())
    }

    /// Every kind outside the core group, in one request.
    pub async fn all_kinds(&self) -> Result<HashSet<GroupKind>, Error> {
        let client = self.client();
        let listing = self.call(
            "discover the API groups",
            client.list_api_groups_aggregated(),
        );
        let mut kinds = HashSet::new();
        for group in listing.await?.items {
            let name = group
                .metadata
                .and_then(|metadata| metadata.name)
                .unwrap_or_default();
            let resources = group
                .versions
                .into_iter()
                .flat_map(|version| version.resources);
            let served = resources.filter_map(|resource| resource.response_kind?.kind);
            kinds.extend(served.map(|kind| GroupKind::new(&name, &kind)));
        }
        Ok(kinds)
    }

    /// The API server lists a group's versions in order of preference.
    async fn versions(&self, group: &str) -> Result<Vec<String>, Error> {
        if group.is_empty() {
            return Ok(vec!["v1".to_owned()]);
        }
        let call = async {
            let request = http::Request::get(format!("/apis/{group}")).body(Vec::new());
            let request = request.map_err(kube::Error::HttpError)?;
            self.client().request::<APIGroup>(request).await
        };
        let action = format!("discover the API group {group:?}");
        match self.call(&action, call).await {
            Ok(group) => Ok(group
                .versions
                .into_iter()
                .map(|version| version.version)
                .collect()),
            Err(error) if error.is_not_found() => Ok(Vec::new()),
            Err(error) => Err(error),
        }
    }
}
