//! The schemas of the kinds in hand: from the cluster, or from the definitions in saved state.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::client::ApiClient;
use crate::engine::apply::Schema;

const DEFINITION: &str = "CustomResourceDefinition";

/// A kind in one API version.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Type {
    api_version: String,
    kind: String,
}

impl Type {
    pub fn of(object: &Value) -> Self {
        Self {
            api_version: text(&object["apiVersion"]).to_owned(),
            kind: text(&object["kind"]).to_owned(),
        }
    }
}

#[derive(Default)]
pub struct Schemas(BTreeMap<Type, Schema>);

impl Schemas {
    pub fn get(&self, of: &Type) -> Option<&Schema> {
        self.0.get(of)
    }

    /// Takes the schemas out of `object`, if it is a CustomResourceDefinition.
    pub fn offer(&mut self, object: &Value) {
        if object["kind"] != DEFINITION {
            return;
        }
        let spec = &object["spec"];
        for version in spec["versions"].as_array().into_iter().flatten() {
            let version = text(&version["name"]);
            let of = Type {
                api_version: format!("{}/{version}", text(&spec["group"])),
                kind: text(&spec["names"]["kind"]).to_owned(),
            };
            self.0
                .extend(Schema::in_definition(object, version).map(|it| (of, it)));
        }
    }

    /// Reads these types' schemas from a cluster. A merge can do without one, so it cannot fail.
    pub async fn fetch(&mut self, cluster: Option<&ApiClient>, types: &BTreeSet<Type>) {
        let Some(cluster) = cluster else { return };
        let api_versions: BTreeSet<_> = types.iter().map(|it| &it.api_version).collect();
        for api_version in api_versions {
            let Some(document) = openapi(cluster, api_version).await else {
                continue;
            };
            for of in types.iter().filter(|it| it.api_version == *api_version) {
                let schema = Schema::in_openapi(&document, &of.kind);
                self.0.extend(schema.map(|schema| (of.clone(), schema)));
            }
        }
    }

    /// A definition that holds only a type's defaults, for [`Self::offer`] to read back.
    pub fn definition(&self, of: &Type) -> Option<Value> {
        let (group, version) = of.api_version.split_once('/')?;
        let schema = json!({"openAPIV3Schema": self.get(of)?.defaults_only()});
        Some(json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": DEFINITION,
            "metadata": {"name": format!("{}.{version}.{group}", of.kind.to_ascii_lowercase())},
            "spec": {
                "group": group,
                "names": {"kind": of.kind},
                "versions": [{"name": version, "schema": schema}],
            },
        }))
    }
}

async fn openapi(cluster: &ApiClient, api_version: &str) -> Option<Value> {
    let request = http::Request::get(format!("/openapi/v3/apis/{api_version}"));
    let request = request.body(Vec::new()).ok()?;
    let client = cluster.client();
    cluster
        .call("read the schemas", client.request(request))
        .await
        .ok()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
