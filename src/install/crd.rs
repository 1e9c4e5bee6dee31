//! The GuardPolicy CRD, from the type that reads its `spec`.

use kube::{CustomResource, CustomResourceExt};
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::engine::policy::PolicySpec;

// The derive is here and not on `PolicySpec`, so that the engine does not depend on the client.
#[expect(clippy::duplicated_attributes, reason = "two columns have one type")]
#[derive(CustomResource, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "upgrade-guard.dev",
    version = "v1alpha1",
    kind = "GuardPolicy"
)]
#[kube(
    root = "PolicyResource",
    status = "PolicyStatus",
    doc = "Tunes upgrade-guard."
)]
#[kube(printcolumn(name = "Mode", type_ = "string", json_path = ".spec.mode"))]
#[kube(printcolumn(
    name = "Valid",
    type_ = "string",
    json_path = ".status.conditions[?(@.type==\"Valid\")].status"
))]
#[kube(printcolumn(name = "Clusters", type_ = "integer", json_path = ".status.clusters"))]
#[kube(printcolumn(
    name = "Age",
    type_ = "date",
    json_path = ".metadata.creationTimestamp"
))]
#[schemars(transform = RecursiveTransform(keep_as_written))]
pub struct StoredSpec(#[schemars(with = "PolicySpec")] Value);

/// Whether the guard has taken this policy in, and how many clusters it covers.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-preserve-unknown-fields" = true))]
pub struct PolicyStatus {}

pub fn policy_crd() -> Value {
    let mut crd = PolicyResource::crd();
    for version in &mut crd.spec.versions {
        // The derive demands a spec, which a stored policy need not have.
        let schema = version.schema.as_mut();
        if let Some(root) = schema.and_then(|schema| schema.open_api_v3_schema.as_mut()) {
            root.required = None;
        }
    }
    json!(crd)
}

/// The API server must neither fill in a default nor drop a mistyped key, which the guard names.
fn keep_as_written(schema: &mut Schema) {
    schema.remove("default");
    if schema.get("properties").is_some() {
        schema.remove("additionalProperties");
        schema.insert(
            "x-kubernetes-preserve-unknown-fields".to_owned(),
            true.into(),
        );
    }
}
