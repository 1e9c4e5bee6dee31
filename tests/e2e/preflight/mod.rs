//! `preflight`, `hold` and `release`, and their rules in the webhook and the scan.

mod holds;
mod in_place;
mod incidents;
mod juju;
mod managed;
mod platforms;
mod rosa;
mod saved;

use serde_json::{Value, json};

use crate::support::*;

const CALICO_LABEL: &str = "projectcalico.org/operator-node-migration";

/// A healthy worker, to be changed one thing at a time.
#[derive(Clone)]
struct Node(Value);

fn node(name: &str, kubelet: &str) -> Node {
    Node(json!({
        "apiVersion": "v1", "kind": "Node", "metadata": {"name": name},
        "status": {
            "nodeInfo": {"kubeletVersion": kubelet},
            "conditions": [{"type": "Ready", "status": "True"}],
        },
    }))
}

impl Node {
    fn label(mut self, key: &str, value: &str) -> Self {
        self.0["metadata"]["labels"][key] = value.into();
        self
    }

    fn control_plane(self) -> Self {
        self.label("node-role.kubernetes.io/control-plane", "")
    }

    fn calico(self, stage: &str) -> Self {
        self.label(CALICO_LABEL, stage)
    }

    fn not_ready(mut self) -> Self {
        self.0["status"]["conditions"][0]["status"] = "Unknown".into();
        self
    }

    fn cordoned(mut self) -> Self {
        self.0["spec"]["unschedulable"] = true.into();
        self
    }

    /// As Cluster API marks the Node of the Machine with the same name.
    fn of_cluster(mut self, namespace: &str, cluster: &str) -> Self {
        self.0["metadata"]["annotations"] = json!({
            "cluster.x-k8s.io/cluster-namespace": namespace,
            "cluster.x-k8s.io/cluster-name": cluster,
            "cluster.x-k8s.io/machine": self.0["metadata"]["name"],
        });
        self
    }
}

fn calico_in(namespace: &str) -> Value {
    let labels = json!({"k8s-app": "calico-node"});
    json!({
        "apiVersion": "apps/v1", "kind": "DaemonSet",
        "metadata": {"name": "calico-node", "namespace": namespace},
        "spec": {
            "selector": {"matchLabels": labels},
            "template": {
                "metadata": {"labels": labels},
                "spec": {"containers": [{"name": "calico-node", "image": "calico/node"}]},
            },
        },
    })
}

/// A kubelet's request for a serving certificate, not yet approved.
fn certificate_request(name: &str, node: &str) -> Value {
    let user = format!("system:node:{node}");
    let mut params = rcgen::CertificateParams::default();
    params
        .distinguished_name
        .push(rcgen::DnType::CommonName, &*user);
    let request = params.serialize_request(&rcgen::KeyPair::generate().unwrap());
    let pem = request.unwrap().pem().unwrap();
    json!({
        "apiVersion": "certificates.k8s.io/v1", "kind": "CertificateSigningRequest",
        "metadata": {"name": name},
        "spec": {
            "signerName": "kubernetes.io/kubelet-serving", "username": user,
            "usages": ["digital signature", "server auth"],
            "request": data_encoding::BASE64.encode(pem.as_bytes()),
        },
    })
}

/// What a command printed with `-o json`.
#[derive(Debug)]
struct Judgement {
    /// Such as `deny version-skip`, sorted.
    findings: Vec<String>,
    text: String,
}

impl Judgement {
    /// Also asserts that the exit code follows from the findings.
    #[track_caller]
    fn of(output: &Output) -> Self {
        let json: Value = serde_json::from_str(&output.stdout).expect(&output.stderr);
        let results = json["results"].as_array().unwrap().iter();
        let all = results.flat_map(|result| result["findings"].as_array().unwrap());
        let word = |finding: &Value, key: &str| finding[key].as_str().unwrap().to_owned();
        let (mut findings, messages): (Vec<_>, Vec<_>) = all
            .map(|finding| {
                (
                    word(finding, "action") + " " + &word(finding, "rule"),
                    word(finding, "message"),
                )
            })
            .unzip();
        findings.sort();
        let denied = findings.iter().any(|finding| finding.starts_with("deny"));
        assert_eq!(output.code, Some(denied.into()), "{output:#?}");
        let text = messages.join("\n");
        Self { findings, text }
    }

    #[track_caller]
    fn is(self, findings: &[&str]) -> Self {
        assert_eq!(self.findings, findings, "{}", self.text);
        self
    }

    #[track_caller]
    fn says(self, words: &str) -> Self {
        assert!(self.text.contains(words), "no {words:?} in:\n{}", self.text);
        self
    }

    #[track_caller]
    fn omits(self, words: &str) -> Self {
        assert!(!self.text.contains(words), "{words:?} in:\n{}", self.text);
        self
    }
}

/// Asserts that a command could not judge, and gave `cause`.
#[track_caller]
fn fails(output: &Output, cause: &str) {
    assert!(
        output.code == Some(2) && output.stderr.contains(cause),
        "{output:#?}"
    );
}
