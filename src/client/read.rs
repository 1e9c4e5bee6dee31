//! Getting and listing objects as JSON.

use futures::AsyncReadExt;
use kube::api::{GetParams, ListParams};
use kube::core::Request;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{ApiClient, Error, Resource};

const PAGE_SIZE: u32 = 100;
/// Only one page of a list is in memory at a time, so its size sets the peak. The API server counts
/// objects, not bytes: a page that turns out longer is dropped and asked for again with fewer.
const PAGE_BYTES: usize = 4 << 20;

/// Which objects of a kind to read. The default is all of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Selection {
    pub namespace: Option<String>,
    pub labels: Option<String>,
    pub fields: Option<String>,
}

#[derive(Deserialize)]
struct Page<'a> {
    metadata: Position,
    #[serde(borrow)]
    items: Option<Vec<&'a RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Position {
    pub resource_version: String,
    r#continue: String,
    remaining_item_count: u32,
}

impl ApiClient {
    /// Reads one object as it is now. `None` if it does not exist.
    pub async fn get(
        &self,
        resource: &Resource,
        namespace: Option<&str>,
        name: &str,
    ) -> Result<Option<Value>, Error> {
        let call = async {
            let request = resource
                .requests(namespace)
                .get(name, &GetParams::default());
            let request = request.map_err(kube::Error::BuildRequest)?;
            let text = self.client().request_text(request).await?;
            self.parse(&text).map_err(kube::Error::SerdeError)
        };
        match self.call(&format!("get {resource}"), call).await {
            Err(error) if error.is_not_found() => Ok(None),
            result => result.map(Some),
        }
    }

    /// Hands each selected object to `each`, with `apiVersion` and `kind` and without
    /// `managedFields`, a page at a time. Returns the resource version of the first page.
    ///
    /// If etcd compacts that version away between two pages, the rest is read as it is then. A
    /// watch from the version returned fails in turn, so that a cache lists again and misses nothing.
    pub async fn list(
        &self,
        resource: &Resource,
        selection: &Selection,
        mut each: impl FnMut(Value),
    ) -> Result<String, Error> {
        let action = format!("list {resource}");
        let requests = resource.requests(selection.namespace.as_deref());
        let mut params = ListParams {
            label_selector: selection.labels.clone(),
            field_selector: selection.fields.clone(),
            ..ListParams::default()
        };
        let (mut size, mut remaining, mut resource_version) = (PAGE_SIZE, 0, None);
        loop {
            params.limit = Some(size);
            let most = if size == 1 { usize::MAX } else { PAGE_BYTES };
            let may_be_last = remaining <= size;
            let call = async {
                let answer = self.page(&requests, &params, most, may_be_last).await;
                let Some(token) = answer.as_ref().err().and_then(fresh_token) else {
                    return answer;
                };
                let params = params.clone().continue_token(token);
                self.page(&requests, &params, most, may_be_last).await
            };
            let json = self.call(&action, call).await?;
            if json.len() == most {
                size = size.div_ceil(8);
                continue;
            }
            if json.len() < PAGE_BYTES / 3 {
                size = PAGE_SIZE.min(size * 2);
            }
            let page: Page = serde_json::from_slice(&json)
                .map_err(|error| self.explain(&action, kube::Error::SerdeError(error)))?;
            let items = page.items.into_iter().flatten();
            items
                .filter_map(|item| self.parse_item(resource, item))
                .for_each(&mut each);
            let first = resource_version.get_or_insert(page.metadata.resource_version);
            if page.metadata.r#continue.is_empty() {
                return Ok(std::mem::take(first));
            }
            params.continue_token = Some(page.metadata.r#continue);
            remaining = page.metadata.remaining_item_count;
        }
    }

    /// The first `most` bytes of a page.
    async fn page(
        &self,
        requests: &Request,
        params: &ListParams,
        most: usize,
        may_be_last: bool,
    ) -> kube::Result<Vec<u8>> {
        let mut request = requests.list(params).map_err(kube::Error::BuildRequest)?;
        if may_be_last {
            self.finish_with(&mut request);
        }
        let body = self.client().request_stream(request).await?;
        let mut json = Vec::new();
        let mut body = std::pin::pin!(body.take(most as u64));
        let read = body.read_to_end(&mut json).await;
        read.map(|_| json).map_err(kube::Error::ReadEvents)
    }

    /// One object that cannot be parsed, such as one nested too deep, must not cost the others.
    pub fn parse_item(&self, resource: &Resource, item: &RawValue) -> Option<Value> {
        let mut object = self
            .parse(item.get())
            .inspect_err(|error| tracing::warn!(%resource, %error, "skipped an object"))
            .ok()?;
        // The items of a built-in kind's list do not say what they are.
        if object.get("kind").is_none() {
            object["apiVersion"] = resource.api_version().into();
            object["kind"] = resource.kind.as_str().into();
        }
        Some(object)
    }
}

/// The API server answers an expired continue token with 410, and with one that goes on from there.
fn fresh_token(error: &kube::Error) -> Option<&str> {
    match error {
        kube::Error::Api(status) if status.code == 410 => {
            status.metadata.as_ref()?.continue_.as_deref()
        }
        _ => None,
    }
}
