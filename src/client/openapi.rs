//! The schemas that a cluster publishes. Reading them needs no RBAC.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{ApiClient, Error};
use crate::engine::schema::{ApiType, Schema};

#[derive(Deserialize)]
struct OpenApiIndex {
    paths: BTreeMap<String, OpenApiAddress>,
}

#[derive(Deserialize)]
struct OpenApiAddress {
    #[serde(rename = "serverRelativeURL")]
    url: String,
}

#[derive(Deserialize)]
struct OpenApiDocument<'a> {
    #[serde(borrow)]
    components: OpenApiComponents<'a>,
}

#[derive(Deserialize)]
struct OpenApiComponents<'a> {
    #[serde(borrow)]
    schemas: BTreeMap<String, &'a RawValue>,
}

impl ApiClient {
    /// For each API version outside the core group, an address that changes with its document.
    pub async fn openapi_documents(&self) -> Result<BTreeMap<String, String>, Error> {
        let read = |text: &str| serde_json::from_str::<OpenApiIndex>(text);
        let paths = self.read_path("/openapi/v3", read).await?.paths.into_iter();
        Ok(paths
            .filter_map(|(path, document)| {
                Some((path.strip_prefix("apis/")?.to_owned(), document.url))
            })
            .collect())
    }

    /// The schemas of one API version. Only those whose JSON text is `wanted` are parsed.
    pub async fn schemas(
        &self,
        api_version: &str,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<(ApiType, Schema)>, Error> {
        let read = |text: &str| {
            let document: OpenApiDocument = serde_json::from_str(text)?;
            let texts = document.components.schemas.into_values().map(RawValue::get);
            let parse = |text| Schema::in_openapi(&serde_json::from_str::<Value>(text).ok()?);
            Ok(texts
                .filter(|text| wanted(text))
                .filter_map(parse)
                .collect())
        };
        self.read_path(&format!("/openapi/v3/apis/{api_version}"), read)
            .await
    }

    async fn read_path<T>(
        &self,
        path: &str,
        read: impl FnOnce(&str) -> serde_json::Result<T>,
    ) -> Result<T, Error> {
        let call = async {
            let request = http::Request::get(path).body(Vec::new());
            let mut request = request.map_err(kube::Error::HttpError)?;
            self.finish_with(&mut request);
            read(&self.client().request_text(request).await?).map_err(kube::Error::SerdeError)
        };
        self.call("read the schemas", call).await
    }
}
