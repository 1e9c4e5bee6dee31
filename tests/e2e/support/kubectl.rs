//! One user at one cluster, in one namespace.

use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use serde_json::{Value, json};

use super::api::{Api, Reply};
use super::{Output, Run, binary, objects, repository, tool};

/// Cluster API's own controller, which the guard never judges.
pub const CONTROLLER: &str = "system:serviceaccount:capi-system:capi-manager";
/// A GitOps account, which it does judge.
pub const FLUX: &str = "system:serviceaccount:flux-system:kustomize-controller";

/// Acts as `operator`, a person with every permission, unless [`Self::as_user`] says otherwise.
#[derive(Clone)]
pub struct Kubectl {
    pub kubeconfig: PathBuf,
    pub namespace: String,
    pub(super) user: Option<String>,
    pub(super) api: Arc<Api>,
}

impl Kubectl {
    /// In the namespace `default`.
    pub fn new(kubeconfig: PathBuf) -> Self {
        Self {
            api: Arc::new(Api::new(&kubeconfig)),
            kubeconfig,
            namespace: "default".to_owned(),
            user: None,
        }
    }

    /// The same, under another name and still with every permission.
    pub fn as_user(&self, user: &str) -> Self {
        let mut other = self.clone();
        other.user = Some(user.to_owned());
        other
    }

    /// Creates a namespace, if need be, and moves to it.
    pub fn namespace(&self, name: &str) -> Self {
        let namespace = json!({"metadata": {"name": name}});
        let reply = self.request("POST", "/api/v1/namespaces", &namespace);
        assert!(matches!(reply.code, 201 | 409), "{reply:#?}");
        let mut other = self.clone();
        other.namespace = name.to_owned();
        other
    }

    /// `kubectl`, to which the caller adds arguments.
    pub fn command(&self) -> Command {
        let mut command = Command::new(tool("kubectl"));
        command.env("KUBECONFIG", &self.kubeconfig);
        command.env("KUBECACHEDIR", self.kubeconfig.with_file_name("cache"));
        if self.namespace != "default" {
            command.args(["--namespace", &self.namespace]);
        }
        if let Some(user) = &self.user {
            command.args(["--as", user, "--as-group", "system:masters"]);
        }
        command
    }

    /// Runs `helm` in the repository, for the namespace `upgrade-guard`.
    pub fn helm(&self, line: &str) -> Output {
        let mut helm = Command::new(tool("helm"));
        helm.env("KUBECONFIG", &self.kubeconfig)
            .current_dir(repository(""));
        helm.args(["--namespace", "upgrade-guard"])
            .args(words(line))
            .run()
    }

    /// Calls of webhooks that failed where the failure policy hides it from the client.
    pub fn calls_failed_open(&self) -> usize {
        let metrics = self.request("GET", "/metrics", &Value::Null).ok();
        let lines = metrics.as_str().unwrap().lines();
        let counts =
            lines.filter(|line| line.starts_with("apiserver_admission_webhook_fail_open_count{"));
        counts
            .map(|line| line.rsplit(' ').next().unwrap().parse::<usize>().unwrap())
            .sum()
    }

    /// Runs `kubectl` with these words; single quotes keep one together.
    pub fn kubectl(&self, line: &str) -> Output {
        self.kubectl_with(line, "")
    }

    pub fn kubectl_with(&self, line: &str, stdin: &str) -> Output {
        self.command().args(words(line)).run_with(stdin)
    }

    /// `kubectl apply FLAGS -f -`
    pub fn apply(&self, flags: &str, manifest: &str) -> Output {
        self.kubectl_with(&format!("apply {flags} -f -"), manifest)
    }

    /// `kubectl patch TARGET --type merge`; flags may follow the target.
    pub fn patch(&self, target: &str, patch: &Value) -> Output {
        let mut command = self.command();
        command.arg("patch").args(words(target));
        command.args(["--type=merge", "-p", &patch.to_string()]);
        command.run()
    }

    /// `kubectl get TARGET -o json`
    #[track_caller]
    pub fn get(&self, target: &str) -> Value {
        self.kubectl(&format!("get {target} -o json")).json()
    }

    /// The built binary, pointed at this cluster as `operator`.
    pub fn binary(&self) -> Command {
        let mut command = binary();
        command.env("KUBECONFIG", &self.kubeconfig);
        command
    }

    /// One call with no `kubectl`; see [`Api::send`].
    pub fn request(&self, method: &str, path: &str, body: &Value) -> Reply {
        self.api.send(self.user.as_deref(), method, path, body)
    }

    /// The API path of the collection that holds `object`.
    pub fn collection(&self, object: &Value) -> String {
        self.api.collection(object, &self.namespace)
    }

    /// The API path of `object`.
    pub fn path(&self, object: &Value) -> String {
        let name = object["metadata"]["name"].as_str().expect("a name");
        format!("{}/{name}", self.collection(object))
    }

    /// Stores objects with their status, as a controller would, whether or not they exist yet.
    /// One that names no namespace goes into this one.
    #[track_caller]
    pub fn load(&self, yaml: &str) {
        for object in objects(yaml) {
            self.store(object);
        }
    }

    /// [`Self::load`] for one object. It replaces the stored one, bar its server-set metadata.
    #[track_caller]
    pub fn store(&self, mut object: Value) -> Value {
        let controller = self.as_user(CONTROLLER);
        let path = self.path(&object);
        let metadata = object["metadata"].as_object_mut().unwrap();
        metadata.retain(|key, _| !["uid", "resourceVersion", "managedFields"].contains(&&**key));
        if let Some(namespace) = object["metadata"]["namespace"].as_str() {
            self.namespace(namespace);
        }
        let mut reply = controller.request("POST", &self.collection(&object), &object);
        while reply.code == 409 {
            let stored = self.request("GET", &path, &Value::Null).ok();
            object["metadata"]["resourceVersion"] = stored["metadata"]["resourceVersion"].clone();
            reply = controller.request("PUT", &path, &object);
        }
        let stored = reply.ok();
        if object["status"].is_null() || stored["status"] == object["status"] {
            return stored;
        }
        let status = json!([{"op": "add", "path": "/status", "value": object["status"]}]);
        let path = format!("{path}/status");
        controller.request("PATCH", &path, &status).ok()
    }
}

fn words(line: &str) -> Vec<&str> {
    let parts = line.split('\'').enumerate();
    let split = parts.flat_map(|(index, part)| match index % 2 {
        0 => part.split_whitespace().collect(),
        _ => vec![part],
    });
    split.collect()
}
