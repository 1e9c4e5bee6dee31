//! Getting and listing objects as JSON.

use kube::api::{GetParams, ListParams};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{ApiClient, Error, Resource};

/// One page is all that is ever held whole, so its size sets the peak of memory.
const PAGE_SIZE: u32 = 100;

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
    /// `managedFields`, a page at a time. Returns the resource version of the list.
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
            limit: Some(PAGE_SIZE),
            ..ListParams::default()
        };
        loop {
            let call = async {
                let request = requests.list(&params).map_err(kube::Error::BuildRequest)?;
                self.client().request_text(request).await
            };
            let text = self.call(&action, call).await?;
            let page: Page = serde_json::from_str(&text)
                .map_err(|error| self.explain(&action, kube::Error::SerdeError(error)))?;
            let items = page.items.into_iter().flatten();
            items
                .filter_map(|item| self.parse_item(resource, item))
                .for_each(&mut each);
            if page.metadata.r#continue.is_empty() {
                return Ok(page.metadata.resource_version);
            }
            params.continue_token = Some(page.metadata.r#continue);
        }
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
