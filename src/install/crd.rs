//! The GuardPolicy CRD, from the type that reads its `spec`.

use kube::core::schema::{OptionalEnum, StructuralSchemaRewriter};
use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::{AddNullable, RecursiveTransform};
use serde_json::{Value, json};

use crate::engine::policy::{GuardPolicy, PolicySpec};

pub fn policy_crd() -> Value {
    let (group, version) = (
        GuardPolicy::GROUP,
        &GuardPolicy::API_VERSION[GuardPolicy::GROUP.len() + 1..],
    );
    let column = |name, path| json!({"name": name, "type": "string", "jsonPath": path});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("guardpolicies.{group}")},
        "spec": {
            "group": group,
            "scope": "Cluster",
            "names": {"kind": GuardPolicy::KIND, "plural": "guardpolicies"},
            "versions": [{
                "name": version,
                "served": true,
                "storage": true,
                "subresources": {"status": {}},
                "additionalPrinterColumns": [
                    column("Mode", ".spec.mode"),
                    column("Valid", ".status.conditions[?(@.type==\"Valid\")].status"),
                    {"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"},
                ],
                "schema": {"openAPIV3Schema": {
                    "type": "object",
                    "properties": {
                        "spec": spec_schema(),
                        "status": {
                            "description": "Whether the guard has taken this policy in, and if not, why.",
                            "type": "object",
                            "x-kubernetes-preserve-unknown-fields": true,
                        },
                    },
                }},
            }],
        },
    })
}

/// In the restricted form of OpenAPI that a CRD takes.
fn spec_schema() -> Value {
    let settings = SchemaSettings::openapi3().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let generator = settings
        .with_transform(AddNullable::default())
        .with_transform(StructuralSchemaRewriter)
        .with_transform(OptionalEnum)
        .with_transform(RecursiveTransform(keep_as_written))
        .into_generator();
    generator.into_root_schema_for::<PolicySpec>().to_value()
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
