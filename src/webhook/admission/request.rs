//! Reading a review. Its objects are parsed only once it is plain that a rule could apply to them.

use std::borrow::Cow;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use crate::client::RawObject;
use crate::engine::change::{Change, Known, Write};
use crate::engine::facts::Observed;
use crate::engine::model::text::{printable, shorten};
use crate::engine::model::{ObjectId, User};
use crate::engine::policy::PolicySet;
use crate::engine::profile::{KindProfile, Profiles, Role};
use crate::engine::schema::ApiType;
use crate::webhook::cache::Cache;

pub const API_VERSION: &str = "admission.k8s.io/v1";
pub const KIND: &str = "AdmissionReview";

/// Why a body is not a review that can be answered.
#[derive(Debug, thiserror::Error)]
#[error("malformed AdmissionReview: {}", shorten(&printable(.0), 300))]
pub struct Malformed(String);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Review<'a> {
    #[serde(borrow)]
    api_version: Cow<'a, str>,
    #[serde(borrow)]
    kind: Cow<'a, str>,
    #[serde(borrow)]
    request: Request<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request<'a> {
    #[serde(borrow)]
    pub uid: Cow<'a, str>,
    #[serde(borrow)]
    pub resource: RequestedResource<'a>,
    sub_resource: Option<String>,
    name: Option<String>,
    namespace: Option<String>,
    pub operation: Verb,
    pub user_info: User,
    dry_run: Option<bool>,
    options: Option<WriteOptions>,
    /// Its status is left out: a change takes the stored one.
    #[serde(borrow, default, deserialize_with = "RawObject::without_status")]
    object: Option<RawObject<'a>>,
    #[serde(borrow)]
    old_object: Option<RawObject<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WriteOptions {
    field_manager: Option<String>,
}

/// The resource that is written to. For `/scale` it is the parent.
#[derive(Deserialize)]
pub struct RequestedResource<'a> {
    #[serde(borrow, default)]
    pub group: Cow<'a, str>,
    #[serde(borrow)]
    pub version: Cow<'a, str>,
    #[serde(borrow)]
    pub resource: Cow<'a, str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Verb {
    Create,
    Update,
    Delete,
    Connect,
}

impl<'a> Request<'a> {
    pub fn parse(body: &'a [u8]) -> Result<Self, Malformed> {
        let text = str::from_utf8(body).map_err(|error| Malformed(error.to_string()))?;
        let review: Review = serde_json::from_str(text).map_err(|error| locate(text, &error))?;
        if review.api_version != API_VERSION || review.kind != KIND {
            let (api_version, kind) = (review.api_version, review.kind);
            return Err(Malformed(format!(
                "expected {API_VERSION} {KIND}, not {api_version} {kind}"
            )));
        }
        if review.request.uid.is_empty() {
            return Err(Malformed("request.uid is empty".to_owned()));
        }
        Ok(review.request)
    }

    pub fn is_dry_run(&self) -> bool {
        self.dry_run == Some(true)
    }

    /// Whether it is Argo CD's server-side diff. Anybody can claim that, and gains only a dry run.
    pub fn is_argo_cd_diff(&self) -> bool {
        let manager = self
            .options
            .as_ref()
            .and_then(|options| options.field_manager.as_deref());
        self.is_dry_run() && manager == Some("argocd-controller")
    }

    pub fn namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or_default()
    }

    /// A request that is part of deleting a collection has no name of its own.
    pub fn name(&self) -> &str {
        self.name
            .as_deref()
            .or_else(|| self.metadata("name"))
            .unwrap_or_default()
    }

    /// A text in the stored object's metadata, or else in the new one's.
    pub fn metadata(&self, field: &str) -> Option<&'a str> {
        let object = self.old_object.as_ref().or(self.object.as_ref())?;
        serde_json::from_str(object.metadata(field)?).ok()
    }

    pub fn sub_resource(&self) -> Option<&str> {
        self.sub_resource.as_deref().filter(|name| !name.is_empty())
    }

    /// What is asked for, or `None` where no rule applies to it.
    pub fn change(&self, policy: &PolicySet, cache: &Cache) -> Result<Option<Change>, Malformed> {
        if policy.exempts(&self.user_info) {
            return Ok(None);
        }
        let RequestedResource {
            group, resource, ..
        } = &self.resource;
        let kind = policy.profiles().resource(group, resource);
        let container = || {
            Profiles::containers()
                .resource(group, resource)
                .filter(|_| self.operation == Verb::Delete)
        };
        let Some(kind) = kind
            .filter(|kind| kind.role != Role::Evidence)
            .or_else(container)
        else {
            return Ok(None);
        };
        let (old, new, transitions);
        let mut known = Known::default();
        let write = match (self.operation, self.sub_resource()) {
            (Verb::Create, None) => Write::Create(self.wanted()?),
            (Verb::Update, None) if self.is_cosmetic(kind) => return Ok(None),
            (Verb::Update, None) => {
                let new = self.wanted()?;
                transitions = cache.transitions.get(&ApiType::of(&new));
                known.transitions = transitions.as_deref();
                if !known.needs_status(kind) {
                    known.observed = self.observed_in(cache, kind, &ObjectId::of(kind, &new));
                }
                let skipped = known.observed.as_ref().map(|_| "status");
                old = parse("oldObject", self.old_object.as_ref(), skipped)?;
                Write::Update { old: &old, new }
            }
            (Verb::Update, Some("scale")) => {
                (old, new) = (self.stored()?, self.wanted()?);
                let id = (cache.fleet()).identify(kind, resource, self.namespace(), self.name());
                Write::Scale {
                    id,
                    old: &old,
                    new: &new,
                }
            }
            (Verb::Delete, None) => {
                old = self.stored()?;
                Write::Delete(&old)
            }
            _ => return Ok(None),
        };
        let change = Change::knowing(known, kind, self.user_info.clone(), write);
        Ok(Some(change.dry_run(self.is_dry_run())))
    }

    /// What the stored status says, if the cache has read that very status by the same profile.
    fn observed_in(
        &self,
        cache: &Cache,
        kind: &Arc<KindProfile>,
        id: &ObjectId,
    ) -> Option<Observed> {
        let (status, fleet) = (self.old_object.as_ref()?.field("status")?, cache.fleet());
        let cached = fleet
            .get(id)
            .filter(|facts| Arc::ptr_eq(&facts.kind, kind))?;
        cached
            .observed_apart()
            .filter(|observed| observed.is_of(status))
            .cloned()
    }

    /// The object as asked for, if the request gives it a spec that it does not have yet.
    pub fn new_spec(&self) -> Result<Option<Value>, Malformed> {
        let writes = matches!(self.operation, Verb::Create | Verb::Update);
        let is_new = self
            .both()
            .is_none_or(|(old, new)| old.field("spec") != new.field("spec"));
        (writes && is_new).then(|| self.wanted()).transpose()
    }

    /// The API server writes JSON in one way, so equal values are equal texts.
    fn is_cosmetic(&self, kind: &KindProfile) -> bool {
        self.both().is_some_and(|(old, new)| {
            let annotations = [old, new].map(|object| object.metadata("annotations"));
            let mentioned = |key| annotations.iter().flatten().any(|text| text.contains(key));
            let same_annotations = annotations[0] == annotations[1];
            let same_labels = old.metadata("labels") == new.metadata("labels");
            let same_metadata = match kind.role {
                // A class's patch may read any of them.
                Role::Cluster => same_annotations && same_labels,
                _ if kind.effects.selected && !same_labels => false,
                _ => same_annotations || !kind.judged_annotations().any(mentioned),
            };
            same_metadata && !kind.has_no_spec() && old.field("spec") == new.field("spec")
        })
    }

    fn both(&self) -> Option<(&RawObject<'a>, &RawObject<'a>)> {
        self.old_object.as_ref().zip(self.object.as_ref())
    }

    fn stored(&self) -> Result<Value, Malformed> {
        parse("oldObject", self.old_object.as_ref(), None)
    }

    fn wanted(&self) -> Result<Value, Malformed> {
        parse("object", self.object.as_ref(), None)
    }
}

impl Verb {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Create => "CREATE",
            Self::Update => "UPDATE",
            Self::Delete => "DELETE",
            Self::Connect => "CONNECT",
        }
    }
}

fn parse(
    field: &str,
    object: Option<&RawObject>,
    skipped: Option<&str>,
) -> Result<Value, Malformed> {
    let object = object.ok_or_else(|| Malformed(format!("request.{field} is missing")))?;
    object
        .parse_without(skipped)
        .map_err(|error| Malformed(format!("request.{field}: {error}")))
}

/// Tracking the path costs time, so it is done only on a second reading of a bad body.
fn locate(text: &str, error: &serde_json::Error) -> Malformed {
    let mut json = serde_json::Deserializer::from_str(text);
    match serde_path_to_error::deserialize::<_, Review>(&mut json) {
        Err(located) if error.is_data() => Malformed(located.to_string()),
        _ => Malformed(format!("not JSON: {error}")),
    }
}
