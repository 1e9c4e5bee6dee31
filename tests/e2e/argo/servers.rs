//! Argo CD's controller and repo server, with Redis and a Git repository, on one control plane.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::*;

const ACCOUNT: &str = "argocd-application-controller";
const INSIDE: &str = "UPGRADE_GUARD_OWN_NETWORK";

/// Runs the test `name` again in a network namespace of its own, and `test` there. Argo CD's
/// controller cannot be told to keep its metrics port to loopback.
pub fn in_own_network(name: &str, test: impl FnOnce()) {
    if std::env::var_os(INSIDE).is_some() {
        return test();
    }
    // Nothing can be fetched from inside.
    for program in [
        "etcd",
        "kube-apiserver",
        "kubectl",
        "argocd",
        "redis-server",
    ] {
        tool(program);
    }
    let script = r#"PATH=$PATH:/usr/sbin ip link set lo up && exec "$@""#;
    let mut again = Command::new("unshare");
    again.args(["--map-root-user", "--net", "sh", "-c", script, "sh"]);
    again.arg(std::env::current_exe().unwrap()).env(INSIDE, "1");
    again.args(["--exact", "--include-ignored", "--nocapture"]);
    let output = again.arg(format!("argo::{name}")).run();
    eprintln!("{}{}", output.stdout, output.stderr);
    assert!(output.succeeded() && output.stdout.contains(" 1 passed"));
}

/// The YAML blocks of the manual's recipe, so that what is tested is what users are told.
pub fn recipe(block: usize) -> Value {
    let manual = std::fs::read_to_string(repository("docs/gitops.md")).unwrap();
    let start = manual.split("```yaml\n").nth(block + 1).unwrap();
    objects(start.split("```").next().unwrap()).remove(0)
}

pub struct Argo {
    kubectl: Kubectl,
    server: String,
    _processes: [Process; 3],
    scratch: Scratch,
}

impl Argo {
    pub fn start(cluster: &Cluster) -> Self {
        let (scratch, kubectl) = (Scratch::new(), cluster.namespace("argocd"));
        let kinds = "argoproj.io Application v1alpha1\nargoproj.io AppProject v1alpha1\n";
        let mut render = Command::new(repository("tests/crds/render"));
        let crds = render.arg("v1").arg(scratch.write("kinds", kinds)).run();
        cluster.apply("", &crds.ok()).ok();
        kubectl.load(&format!(
            "
apiVersion: v1
kind: ServiceAccount
metadata: {{name: {ACCOUNT}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{name: argocd}}
roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}}
subjects: [{{kind: ServiceAccount, name: {ACCOUNT}, namespace: argocd}}]
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {{name: default}}
spec: {{sourceRepos: ['*'], destinations: [{{server: '*', namespace: '*'}}]}}
---
apiVersion: v1
kind: ConfigMap
metadata: {{name: argocd-cm, labels: {{app.kubernetes.io/part-of: argocd}}}}
data:
  resource.inclusions: \"[{{apiGroups: ['*cluster.x-k8s.io'], kinds: ['*'], clusters: ['*']}}]\"
---
apiVersion: v1
kind: Secret
metadata: {{name: argocd-secret, labels: {{app.kubernetes.io/part-of: argocd}}}}
stringData: {{server.secretkey: only-for-this-test}}
"
        ));

        // Argo CD reaches its destination with this token, so the guard sees the usual account.
        let kubeconfig = cluster.kubeconfig_of("argocd", ACCOUNT);
        let login = objects(&std::fs::read_to_string(&kubeconfig).unwrap()).remove(0);
        let authority = std::fs::read(cluster.plane.scratch.path("tls.crt")).unwrap();
        let config = json!({
            "bearerToken": login["users"][0]["user"]["token"],
            "tlsClientConfig": {"caData": data_encoding::BASE64.encode(&authority)},
        });
        let server = format!("https://127.0.0.1:{}", cluster.plane.port);
        kubectl.store(json!({
            "apiVersion": "v1", "kind": "Secret",
            "metadata": {"name": "management", "labels": {"argocd.argoproj.io/secret-type": "cluster"}},
            "stringData": {"name": "management", "server": server, "config": config.to_string()},
        }));

        scratch.write("tmp/.keep", "");
        let start = |program: &str, name: &str, flags: &str| {
            let mut command = Command::new(tool(program));
            command.args(flags.split_whitespace());
            command.current_dir(scratch.path("")).envs([
                ("ARGOCD_BINARY_NAME", name.as_ref()),
                ("ARGOCD_GPG_ENABLED", "false".as_ref()),
                ("KUBECONFIG", kubeconfig.as_os_str()),
                ("HOME", scratch.path("").as_os_str()),
                ("TMPDIR", scratch.path("tmp").as_os_str()),
            ]);
            Process::start(&mut command, &scratch.path(&format!("{name}.log")))
        };
        let processes = [
            start("redis-server", "redis", "--bind 127.0.0.1"),
            start(
                "argocd",
                "argocd-repo-server",
                "--address 127.0.0.1 --metrics-address 127.0.0.1 --redis 127.0.0.1:6379
                 --disable-tls --revision-cache-expiration 2s",
            ),
            start(
                "argocd",
                ACCOUNT,
                "-n argocd --redis 127.0.0.1:6379 --repo-server 127.0.0.1:8081
                 --repo-server-plaintext --app-resync 5 --app-resync-jitter 1",
            ),
        ];
        let argo = Self {
            kubectl,
            server,
            _processes: processes,
            scratch,
        };
        argo.scratch.write("git/README.md", "");
        argo.git(&["init", "--initial-branch=main"]);
        argo
    }

    fn git(&self, arguments: &[&str]) -> String {
        let mut git = Command::new("git");
        git.current_dir(self.scratch.path("git"));
        git.env("GIT_CONFIG_GLOBAL", "/dev/null");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
        git.args(arguments).run().ok().trim().to_owned()
    }

    /// Makes one commit that gives each of these folders these objects, and returns its revision.
    pub fn commit(&self, folders: impl IntoIterator<Item = (String, Vec<Value>)>) -> String {
        for (folder, objects) in folders {
            let documents: Vec<_> = objects.iter().map(Value::to_string).collect();
            let file = format!("git/{folder}/objects.yaml");
            self.scratch
                .write(&file, format!("---\n{}\n", documents.join("\n---\n")));
        }
        self.git(&["add", "--all"]);
        self.git(&["commit", "--message=edit"]);
        self.git(&["rev-parse", "HEAD"])
    }

    /// An Application for one folder, with the manual's settings but for a shorter wait.
    pub fn add_application(&self, folder: &str, annotations: Value) {
        let mut application = recipe(0);
        let repository = format!("file://{}", self.scratch.path("git").display());
        let rest = json!({
            "apiVersion": "argoproj.io/v1alpha1", "kind": "Application",
            "metadata": {"name": folder, "annotations": annotations},
            "spec": {
                "project": "default",
                "source": {"repoURL": repository, "path": folder, "targetRevision": "main"},
                "destination": {"server": self.server, "namespace": "fleet"},
                "syncPolicy": {"retry": {"backoff": {"duration": "2s", "maxDuration": "4s"}}},
            },
        });
        json_patch::merge(&mut application, &rest);
        self.kubectl.store(application);
    }

    /// The `status` of every Application, by name.
    pub fn applications(&self) -> Vec<(String, Value)> {
        let path = "/apis/argoproj.io/v1alpha1/namespaces/argocd/applications";
        let list = self.kubectl.request("GET", path, &Value::Null).ok();
        let status = |application: &Value| {
            let name = application["metadata"]["name"].as_str().unwrap();
            (name.to_owned(), application["status"].clone())
        };
        list["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(status)
            .collect()
    }
}

pub fn is_synced(status: &Value, revision: &str) -> bool {
    status["sync"]["status"] == "Synced" && status["sync"]["revision"] == revision
}

/// Whether the guard's `rule` refused the latest attempt to sync `revision`.
pub fn is_refused(status: &Value, revision: &str, rule: &str) -> bool {
    let operation = &status["operationState"];
    let message = operation["message"].as_str().unwrap_or_default();
    operation["operation"]["sync"]["revision"] == revision && message.contains(&format!("[{rule}]"))
}
