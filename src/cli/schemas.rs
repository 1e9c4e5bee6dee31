//! The schemas of the kinds in hand: from the cluster, or from the definitions in saved state.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::Value;

use super::terminal;
use crate::client::ApiClient;
use crate::engine::schema::{ApiType, Schema, StoredSchemas};

#[derive(Default)]
pub struct Schemas {
    by_type: BTreeMap<ApiType, Schema>,
    /// Those of the kinds that topologies generate.
    pub generated: Arc<StoredSchemas>,
}

impl Schemas {
    pub fn get(&self, of: &ApiType) -> Option<&Schema> {
        self.by_type.get(of)
    }

    /// Takes the schemas out of `object`, if it is a CustomResourceDefinition.
    pub fn offer(&mut self, object: &Value) {
        self.extend(Schema::in_definition(object));
    }

    fn extend(&mut self, schemas: impl Iterator<Item = (ApiType, Schema)>) {
        for (of, schema) in schemas {
            Arc::make_mut(&mut self.generated).offer(&of, &schema);
            self.by_type.insert(of, schema);
        }
    }

    /// Reads these types' schemas from a cluster. A verdict can do without one, so it cannot fail.
    pub async fn fetch(&mut self, cluster: Option<&ApiClient>, types: &BTreeSet<ApiType>) {
        let Some(cluster) = cluster else { return };
        let api_versions: BTreeSet<_> =
            types.iter().map(|api_type| &api_type.api_version).collect();
        for api_version in api_versions {
            match cluster.schemas(api_version, |_| true).await {
                Ok(schemas) => {
                    let wanted = schemas.into_iter().filter(|(of, _)| types.contains(of));
                    self.extend(wanted);
                }
                Err(error) if error.is_not_found() => {}
                Err(error) => terminal::warn(format_args!(
                    "the defaults and fixed fields in the CRDs of {api_version} are left out: {error}"
                )),
            }
        }
    }

    /// A small definition of a type, for [`Self::offer`] to read back.
    pub fn definition(&self, of: &ApiType) -> Option<Value> {
        self.get(of)?.to_definition(of)
    }
}
