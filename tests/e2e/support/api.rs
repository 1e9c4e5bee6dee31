//! Direct calls to the API server, for set-up and for loops: `kubectl` costs 100 ms a run.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use kube::config::{KubeConfigOptions, Kubeconfig};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::runtime::Runtime;

use super::eventually;

pub(super) fn block_on<F: Future>(future: F) -> F::Output {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
    RUNTIME.block_on(future)
}

pub(super) fn client(kubeconfig: &Path) -> kube::Client {
    block_on(async {
        let file = Kubeconfig::read_from(kubeconfig).unwrap();
        let options = KubeConfigOptions::default();
        let config = kube::Config::from_custom_kubeconfig(file, &options).await;
        let mut config = config.unwrap();
        config.default_retry = false;
        config.proxy_url = None;
        kube::Client::try_from(config).unwrap()
    })
}

#[derive(Debug)]
pub struct Reply {
    /// 0 if no answer came.
    pub code: u16,
    pub body: Value,
    pub warnings: Vec<String>,
}

impl Reply {
    pub fn succeeded(&self) -> bool {
        (200..300).contains(&self.code)
    }

    /// Asserts success, and returns the body.
    #[track_caller]
    pub fn ok(self) -> Value {
        assert!(self.succeeded(), "{self:#?}");
        self.body
    }

    /// Why the request failed.
    pub fn message(&self) -> &str {
        self.body["message"].as_str().unwrap_or_default()
    }

    pub fn is_denied(&self, rule: &str) -> bool {
        self.code == 403 && self.message().contains(&format!("[{rule}]"))
    }
}

pub struct Api {
    client: kube::Client,
    /// Discovery's entry for each API version and kind.
    resources: Mutex<BTreeMap<(String, String), Value>>,
}

impl Api {
    pub fn new(kubeconfig: &Path) -> Self {
        let client = client(kubeconfig);
        let resources = Mutex::default();
        Self { client, resources }
    }

    /// `method` is an HTTP method or `APPLY`. A `PATCH` with an array is a JSON Patch, and any
    /// other a merge patch.
    pub fn send(&self, user: Option<&str>, method: &str, path: &str, body: &Value) -> Reply {
        let (method, content_type) = match method {
            "APPLY" => ("PATCH", "application/apply-patch+yaml"),
            "PATCH" if body.is_array() => (method, "application/json-patch+json"),
            "PATCH" => (method, "application/merge-patch+json"),
            _ => (method, "application/json"),
        };
        let mut request = http::Request::builder().method(method).uri(path);
        request = request.header("Content-Type", content_type);
        if let Some(user) = user {
            request = request.header("Impersonate-User", user);
            request = request.header("Impersonate-Group", "system:masters");
        }
        let body = match body {
            Value::Null => Vec::new(),
            body => serde_json::to_vec(body).unwrap(),
        };
        let reply = block_on(async {
            let request = request.body(body.into()).unwrap();
            let (head, body) = self.client.send(request).await?.into_parts();
            let body = body.collect_bytes().await?;
            let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
            let warnings = head.headers.get_all("Warning").iter();
            Ok(Reply {
                code: head.status.as_u16(),
                body: serde_json::from_slice(&body).unwrap_or_else(|_| text(&body).into()),
                warnings: warnings.map(|value| text(value.as_bytes())).collect(),
            })
        });
        reply.unwrap_or_else(|error: kube::Error| Reply {
            code: 0,
            body: serde_json::json!({"message": error.to_string()}),
            warnings: Vec::new(),
        })
    }

    /// The path of the collection for `object`: in its own namespace, else in `namespace`.
    pub fn collection(&self, object: &Value, namespace: &str) -> String {
        let version = object["apiVersion"].as_str().expect("an apiVersion");
        let kind = object["kind"].as_str().expect("a kind");
        let root = match version {
            "v1" => "/api/v1".to_owned(),
            _ => format!("/apis/{version}"),
        };
        let key = (version.to_owned(), kind.to_owned());
        let known = self.resources.lock().get(&key).cloned();
        let resource = known.unwrap_or_else(|| {
            eventually(&format!("discovery of {version} {kind}"), || {
                let reply = self.send(None, "GET", &root, &Value::Null);
                let mut all = reply.body["resources"].as_array().into_iter().flatten();
                let is_main = |entry: &Value| !entry["name"].as_str().unwrap().contains('/');
                let found = all.find(|entry| entry["kind"] == kind && is_main(entry));
                found.cloned().ok_or(reply.code)
            })
        });
        self.resources.lock().insert(key, resource.clone());
        let plural = resource["name"].as_str().unwrap();
        if resource["namespaced"] == false {
            return format!("{root}/{plural}");
        }
        let own = object["metadata"]["namespace"].as_str();
        format!("{root}/namespaces/{}/{plural}", own.unwrap_or(namespace))
    }
}
