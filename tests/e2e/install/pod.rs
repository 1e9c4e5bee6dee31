//! The guard in real pods, on the one-node cluster of `tests/node`.

use std::fs::{self, File};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::operations::faults::traffic::Traffic;
use crate::support::*;

const DEBUG_BINARY: &str = env!("CARGO_BIN_EXE_upgrade-guard");
pub const IMAGE: &str = concat!("upgrade-guard:", env!("CARGO_PKG_VERSION"));
const POLICY: &str =
    "{apiVersion: upgrade-guard.dev/v1alpha1, kind: GuardPolicy, metadata: {name: ours}, spec: {}}";

/// The cluster stops when the script's input is closed, so also when this process is killed.
pub struct Node {
    script: Child,
    folder: Scratch,
}

impl Node {
    /// It has the image of `binary`, and each of `more_images`, given as `TAG=BINARY`.
    pub fn start(binary: &str, more_images: &[String]) -> (Self, Kubectl) {
        let folder = Scratch::new();
        let log = File::create(folder.path("start.log")).unwrap();
        let built = format!("{}={binary}", env!("CARGO_PKG_VERSION"));
        let mut start = Command::new(repository("tests/node/start"));
        start.arg(folder.path("")).arg(built).args(more_images);
        start
            .stdin(Stdio::piped())
            .stdout(log.try_clone().unwrap())
            .stderr(log);
        let mut node = Self {
            script: start.spawn().unwrap(),
            folder,
        };
        let kubeconfig = node.folder.path("kubeconfig");
        // The script gives up by itself.
        while !kubeconfig.exists() {
            assert_eq!(
                node.script.try_wait().unwrap(),
                None,
                "the node did not start"
            );
            std::thread::sleep(std::time::Duration::from_millis(200));
        }
        let cluster = Kubectl::new(kubeconfig);
        cluster.install_crds(Generation::V1beta2, "hypershift");
        (node, cluster)
    }

    /// The name of its container, of its network, and of its images in Docker.
    pub fn name(&self) -> String {
        let name = fs::read_to_string(self.folder.path("container")).unwrap();
        name.trim().to_owned()
    }

    /// Runs a shell script on the node, in the `/proc` folder of a pod's process.
    fn inspect(&self, pod: &Value, script: &str) -> Output {
        let id = pod["status"]["containerStatuses"][0]["containerID"]
            .as_str()
            .unwrap();
        let id = id.trim_start_matches("containerd://");
        let pid = format!("/run/containerd/io.containerd.runtime.v2.task/k8s.io/{id}/init.pid");
        let mut exec = Command::new("docker");
        exec.args(["exec", &self.name(), "sh", "-c"]);
        exec.arg(format!("cd /proc/$(cat {pid}) && {script}")).run()
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        drop(self.script.stdin.take());
        self.script.wait().ok();
        for log in ["start.log", "kubelet.log"]
            .iter()
            .filter(|_| std::thread::panicking())
        {
            let log = fs::read_to_string(self.folder.path(log)).unwrap_or_default();
            let lines: Vec<_> = log.lines().collect();
            eprintln!("{}", lines[lines.len().saturating_sub(40)..].join("\n"));
        }
    }
}

/// Waits until the only pods are two ready ones of this image, which have never restarted.
pub fn await_pods(cluster: &Kubectl, image: &str) -> Vec<Value> {
    let path = "/api/v1/namespaces/upgrade-guard/pods";
    eventually(&format!("two ready pods of {image}"), || {
        let pods = cluster.request("GET", path, &Value::Null).ok()["items"].take();
        let is_up = |pod: &Value| {
            let status = &pod["status"]["containerStatuses"][0];
            pod["spec"]["containers"][0]["image"] == image
                && (&status["ready"], &status["restartCount"]) == (&json!(true), &json!(0))
        };
        match pods.as_array().unwrap() {
            pods if pods.len() == 2 && pods.iter().all(is_up) => Ok(pods.clone()),
            pods => Err(pods
                .iter()
                .map(|pod| pod["status"].to_string())
                .collect::<Vec<_>>()),
        }
    })
}

/// Scales a pool in mid-upgrade, as a dry run.
pub fn harmful_edit(cluster: &Kubectl) -> Output {
    let scale = json!({"spec": {"replicas": 4}});
    cluster.patch(
        "nodepool.hypershift.openshift.io/workers --dry-run=server",
        &scale,
    )
}

pub fn await_refusal(cluster: &Kubectl) {
    cluster.load(&fixtures::hosted("4.15.33", "4.15.33", "4.15.14"));
    eventually("a refusal", || {
        harmful_edit(cluster).when(|reply| reply.is_denied("pool-upgrading"))
    });
}

/// Returns a check that a second cluster cannot start.
fn take_the_only_slot(cluster: &Kubectl) -> impl Fn() {
    cluster.load(
        "{apiVersion: upgrade-guard.dev/v1alpha1, kind: GuardPolicy, metadata: {name: paced},
          spec: {scope: {namespaces: [paced-*]}, limits: {clustersAtOnce: 1}}}",
    );
    let (first, second) = (cluster.namespace("paced-1"), cluster.namespace("paced-2"));
    first.load(&fixtures::hosted_cluster("4.15.33", "4.15.14"));
    second.load(&fixtures::hosted_cluster("4.15.14", "4.15.14"));
    let upgrade = json!({"spec": {"release": {"image": fixtures::release_image("4.15.33")}}});
    eventually("the limit", || {
        let dry_run = second.patch("hostedcluster/prod --dry-run=server", &upgrade);
        dry_run.when(|output| output.is_denied("too-many-rollouts"))
    });
    move || {
        drop(
            second
                .patch("hostedcluster/prod", &upgrade)
                .denied("too-many-rollouts"),
        )
    }
}

fn assert_gone_but_for_the_policies(cluster: &Kubectl) {
    until("the pods to be gone", || {
        cluster.get("pods -A")["items"] == json!([])
    });
    harmful_edit(cluster).allowed();
    assert_eq!(cluster.get("guardpolicy/ours")["metadata"]["name"], "ours");
}

#[test]
#[ignore = "needs Docker"]
fn the_chart_runs_confined_bootstraps_one_certificate_and_uninstalls() {
    let (node, cluster) = Node::start(DEBUG_BINARY, &[]);
    install_and_uninstall_chart(&node, &cluster, "manifests/chart", IMAGE);
}

pub fn install_and_uninstall_chart(node: &Node, cluster: &Kubectl, chart: &str, image: &str) {
    cluster
        .helm(&format!("install guard {chart} --create-namespace"))
        .ok();
    let pods = await_pods(cluster, image);
    await_refusal(cluster);

    let mut logs = String::new();
    for pod in &pods {
        let status = node.inspect(pod, "cat status").ok();
        for line in [
            "Uid:\t65532\t65532",
            "CapEff:\t0000000000000000",
            "NoNewPrivs:\t1",
            "Seccomp:\t2",
        ] {
            assert!(status.contains(line), "{line} in {status}");
        }
        let written = node.inspect(pod, "touch root/file");
        assert!(
            written.stderr.contains("Read-only file system"),
            "{written:#?}"
        );
        let limit =
            "cd root/sys/fs/cgroup && { cat memory.max || cat memory/memory.limit_in_bytes; }";
        assert_eq!(
            node.inspect(pod, limit).ok().trim(),
            (256 << 20).to_string()
        );

        let name = pod["metadata"]["name"].as_str().unwrap();
        let liveness = &pod["spec"]["containers"][0]["livenessProbe"]["httpGet"]["path"];
        let proxy = format!("/api/v1/namespaces/upgrade-guard/pods/{name}:8080/proxy");
        cluster
            .request("GET", &(proxy + liveness.as_str().unwrap()), &Value::Null)
            .ok();
        logs += &cluster
            .kubectl(&format!("logs -n upgrade-guard {name}"))
            .ok();
    }
    // The pods' own token is all that they have, and of the two only one made the Secret.
    assert_eq!(logs.matches("there was no Secret").count(), 1, "{logs}");
    assert!(!logs.contains("grant that permission"), "{logs}");

    cluster.load(POLICY);
    cluster.helm("uninstall guard").ok();
    assert_gone_but_for_the_policies(cluster);
}

#[test]
#[ignore = "needs Docker and the git history"]
fn a_rolling_update_from_the_previous_release_fails_no_call_and_keeps_limits() {
    update_from_previous_release(DEBUG_BINARY);
}

pub fn update_from_previous_release(binary: &str) {
    let previous = |part: &str| {
        let mut script = Command::new(repository("tests/node/previous-release"));
        script.arg(part).run().ok().trim_end().to_owned()
    };
    let (_node, cluster) = Node::start(binary, &[format!("previous={}", previous("binary"))]);
    let kubectl = |line: &str| {
        let mut kubectl = cluster.command();
        kubectl
            .current_dir(repository(""))
            .args(line.split(' '))
            .run()
            .ok()
    };
    let old = cluster
        .command()
        .arg("kustomize")
        .arg(previous("manifests"))
        .run()
        .ok();
    cluster
        .apply(
            "",
            &old.replace("upgrade-guard:0.1.0", "upgrade-guard:previous"),
        )
        .ok();
    await_pods(&cluster, "upgrade-guard:previous");
    await_refusal(&cluster);
    cluster.load(POLICY);
    let certificate = || cluster.get("-n upgrade-guard secret/upgrade-guard-tls")["data"].take();
    let first_certificate = certificate();

    let traffic = Traffic::start(&cluster);
    until("traffic", || traffic.tally().clean_upgrades >= 3);
    let (_, failed_open) = (traffic.take(), cluster.calls_failed_open());
    let assert_limited = take_the_only_slot(&cluster);
    std::thread::scope(|scope| {
        let update = scope.spawn(|| {
            // The changelog's steps: the old replicas do not answer on a path with a token.
            kubectl(&format!(
                "-n upgrade-guard set image deployment/upgrade-guard upgrade-guard={IMAGE}"
            ));
            await_pods(&cluster, IMAGE);
            kubectl("apply -k manifests");
            until("a token", || {
                let registration = cluster.get("validatingwebhookconfiguration/upgrade-guard");
                let path = &registration["webhooks"][0]["clientConfig"]["service"]["path"];
                path.as_str()
                    .is_some_and(|path| path.starts_with("/validate/"))
            });
            kubectl("apply -k manifests");
            await_pods(&cluster, IMAGE);
        });
        while !update.is_finished() {
            assert_limited();
        }
    });
    assert_limited();
    let during = traffic.tally().right;
    until("verdicts of the new pods", || {
        traffic.tally().right > during + 20
    });
    let tally = traffic.take();
    drop(traffic);
    eprintln!(
        "{} edits during the update, {:?}",
        tally.edits(),
        tally.warnings
    );
    let mut faults = [&tally.failed, &tally.unserved, &tally.wrong]
        .into_iter()
        .flatten();
    assert_eq!(faults.next(), None, "{tally:#?}");
    // A changed CRD ends the watches of its kind, so the policies may be stale for a moment.
    assert!(
        tally
            .warnings
            .iter()
            .all(|line| line.contains("guardpolicies") || line.contains("no token")),
        "{tally:#?}"
    );
    assert_eq!(cluster.calls_failed_open(), failed_open);
    assert!(certificate() == first_certificate);

    kubectl("delete -k manifests/uninstall --wait=false");
    assert_gone_but_for_the_policies(&cluster);
}
