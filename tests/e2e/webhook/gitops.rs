//! Commits converge when applied as Flux and as Argo CD apply them. Neither tool runs here, and no
//! machine moves between tries: an upgrade outlasts Argo CD's retries.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::*;
use crate::support::*;

const ARGO: &str = "system:serviceaccount:argocd:argocd-application-controller";

#[derive(Clone, Copy, Debug)]
enum Tool {
    Flux,
    Argo,
}

/// One tool that keeps one namespace, and applies objects in one of the two orders.
struct GitOps {
    tool: Tool,
    reversed: bool,
    ns: Kubectl,
    applied: Vec<Value>,
}

impl GitOps {
    /// Each tool and order, in a namespace of its own that holds `state`. All but the Machines
    /// came from Git.
    fn each(cluster: &Cluster, state: &str) -> impl Iterator<Item = Self> {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let tools = [(Tool::Flux, FLUX), (Tool::Argo, ARGO)].into_iter();
        let all = tools.flat_map(|tool| [(tool, false), (tool, true)]);
        all.map(move |((tool, account), reversed)| {
            let name = format!("gitops-{}", COUNT.fetch_add(1, Ordering::Relaxed));
            let ns = cluster.namespace(&name).as_user(account);
            ns.load(state);
            Self {
                tool,
                reversed,
                ns,
                applied: in_git(state),
            }
        })
    }

    fn apply(&self, object: &Value, dry_run: bool) -> Result<(), String> {
        let dry_run = if dry_run { "&dryRun=All" } else { "" };
        let path = format!(
            "{}?fieldManager=gitops&force=true{dry_run}",
            self.ns.path(object)
        );
        outcome(self.ns.request("APPLY", &path, object))
    }

    fn prune(&self, commit: &[Value]) -> Result<(), String> {
        let kept: Vec<_> = commit.iter().map(|object| self.ns.path(object)).collect();
        let paths = self.applied.iter().map(|object| self.ns.path(object));
        paths
            .filter(|path| !kept.contains(path))
            .try_for_each(|path| {
                let reply = self.ns.request("DELETE", &path, &Value::Null);
                if reply.code == 404 {
                    Ok(())
                } else {
                    outcome(reply)
                }
            })
    }

    /// Classes first; each stage is dry-run whole before any of it is applied; pruning comes last.
    fn sync_as_flux(&self, commit: &[Value]) -> Result<(), String> {
        let is_class = |object: &&Value| object["kind"] == "ClusterClass";
        let (classes, others): (Vec<_>, Vec<_>) = commit.iter().partition(is_class);
        for stage in [classes, others] {
            stage
                .iter()
                .try_for_each(|object| self.apply(object, true))?;
            stage
                .iter()
                .try_for_each(|object| self.apply(object, false))?;
        }
        self.prune(commit)
    }

    /// A failed prune stops the sync; a failed apply does not stop its siblings.
    fn sync_as_argo(&self, commit: &[Value]) -> Result<(), String> {
        self.prune(commit)?;
        let outcomes: Vec<_> = commit
            .iter()
            .map(|object| self.apply(object, false))
            .collect();
        outcomes.into_iter().collect()
    }

    fn sync(&mut self, commit: &[Value]) -> Result<(), String> {
        let mut commit = commit.to_vec();
        if self.reversed {
            commit.reverse();
        }
        let once = || match self.tool {
            Tool::Flux => self.sync_as_flux(&commit),
            Tool::Argo => self.sync_as_argo(&commit),
        };
        (1..5).fold(once(), |outcome, _| {
            outcome.or_else(|_| {
                std::thread::sleep(std::time::Duration::from_millis(100));
                once()
            })
        })?;
        // The next reconciliation, with nothing to change, passes too.
        once()?;
        self.applied = commit;
        Ok(())
    }

    #[track_caller]
    fn converges(&mut self, commit: &[Value]) {
        if let Err(error) = self.sync(commit) {
            panic!("{:?}, reversed: {}\n{error}", self.tool, self.reversed);
        }
        for object in commit {
            let stored = self
                .ns
                .request("GET", &self.ns.path(object), &Value::Null)
                .ok();
            assert_eq!(merged(&stored, object.clone()), stored);
        }
    }
}

fn outcome(reply: Reply) -> Result<(), String> {
    reply
        .succeeded()
        .then_some(())
        .ok_or_else(|| reply.message().to_owned())
}

fn in_git(yaml: &str) -> Vec<Value> {
    let mut objects = manifests(yaml);
    objects.retain(|object| object["kind"] != "Machine");
    objects
}

fn standalone(api: Generation, version: &str, template: &str) -> Vec<Value> {
    let template_and_cluster = api.cluster() + &api.template(template, "/dc0/host/a/Resources");
    let control_plane = api.control_plane(version, version, template);
    in_git(&(template_and_cluster + &control_plane + &api.deployment("workers", version, template)))
}

#[test]
fn cluster_api_control_plane_and_workers_rise_in_one_commit() {
    for cluster in both_generations() {
        let (api, old) = (cluster.generation, ("v1.32.1", "v1.32.1"));
        // An image is built for one version, so a new template usually rides along.
        for (version, template) in [
            ("v1.32.5", "small"),
            ("v1.33.4", "small"),
            ("v1.33.4", "small-v1-33"),
        ] {
            for mut gitops in GitOps::each(cluster, &api.standalone(old, old)) {
                gitops.converges(&standalone(api, version, template));
            }
        }
    }
}

#[test]
fn hosted_control_plane_and_workers_rise_in_one_commit() {
    for version in ["4.15.33", "4.16.2"] {
        for mut gitops in GitOps::each(
            Cluster::shared(),
            &fixtures::hosted("4.15.14", "4.15.14", "4.15.14"),
        ) {
            gitops.converges(&in_git(&fixtures::hosted(version, version, version)));
        }
    }
}

#[test]
fn a_template_is_renamed() {
    for cluster in both_generations() {
        let (api, old) = (cluster.generation, ("v1.32.1", "v1.32.1"));
        for mut gitops in GitOps::each(cluster, &api.standalone(old, old)) {
            gitops.converges(&standalone(api, "v1.32.1", "renamed"));
            assert_eq!(
                gitops.ns.get("vspheremachinetemplates")["items"]
                    .as_array()
                    .unwrap()
                    .len(),
                1
            );
        }
    }
}

/// A ClusterClass whose workers use `template`, that template, and a settled cluster of the class.
fn class(template: &str) -> String {
    let api = Generation::V1beta2;
    let reference = |group: &str, kind: &str, name: &str| {
        format!(
            "{{templateRef: {{apiVersion: {group}.cluster.x-k8s.io/v1beta2, kind: {kind}, name: {name}}}}}"
        )
    };
    let infrastructure = reference("infrastructure", "VSphereClusterTemplate", "default");
    let control_plane = reference("controlplane", "KubeadmControlPlaneTemplate", "default");
    let bootstrap = reference("bootstrap", "KubeadmConfigTemplate", "default");
    let machines = reference("infrastructure", "VSphereMachineTemplate", template);
    let kubeadm = api.reference(
        "controlplane.cluster.x-k8s.io",
        "KubeadmControlPlane",
        "prod",
    );
    api.template(template, "/dc0/host/a/Resources")
        + &format!(
            "---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {{name: default}}
spec:
  infrastructure: {infrastructure}
  controlPlane: {control_plane}
  workers: {{machineDeployments: [{{class: worker, bootstrap: {bootstrap}, infrastructure: {machines}}}]}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {{name: prod}}
spec:
  controlPlaneRef: {kubeadm}
  topology:
    classRef: {{name: default}}
    version: v1.32.1
    workers: {{machineDeployments: [{{class: worker, name: workers}}]}}
"
        )
}

#[test]
fn a_class_arrives_before_its_templates() {
    let api = Generation::V1beta2;
    let running =
        api.control_plane("v1.32.1", "v1.32.1", "clone") + &api.machine("prod-0", None, "v1.32.1");
    for mut gitops in GitOps::each(Cluster::shared(), "") {
        gitops.converges(&in_git(&class("small")));
        gitops.ns.load(&running);
        gitops.converges(&in_git(&class("large")));
    }
}

#[test]
fn a_stalled_upgrade_is_fixed() {
    let commit = |pool: Value| {
        [
            manifest(&fixtures::hosted_cluster("4.15.33", "4.15.33")),
            pool,
        ]
    };
    let upgrading = fixtures::node_pool("workers", "4.15.33", "4.15.14");
    let fix = json!({"spec": {"platform": {"aws": {"instanceType": "m6i.xlarge"}}}});
    let fixed = commit(merged(&manifest(&upgrading), fix));
    let failure = "    - {type: ValidMachineConfig, status: 'False', reason: ValidationFailed, \
                   message: no such instance type, lastTransitionTime: '2024-06-03T08:00:00Z'}\n";

    for mut gitops in GitOps::each(
        Cluster::shared(),
        &fixtures::hosted("4.15.33", "4.15.33", "4.15.14"),
    ) {
        assert!(
            gitops
                .sync(&fixed)
                .unwrap_err()
                .contains("[pool-upgrading]")
        );
        gitops.ns.load(&(upgrading.clone() + failure));
        gitops.converges(&fixed);
    }
}

#[test]
fn a_repair_behind_a_denied_edit_lands_by_either_step_that_the_denial_prints() {
    let cluster = manifest(&fixtures::hosted_cluster("4.15.33", "4.15.33"));
    let pool = manifest(&fixtures::node_pool("workers", "4.15.33", "4.15.14"));
    let repaired = merged(&pool, json!({"spec": {"nodeDrainTimeout": "5m"}}));
    let both = merged(&repaired, json!({"spec": {"replicas": 4}}));

    for mut gitops in GitOps::each(
        Cluster::shared(),
        &fixtures::hosted("4.15.33", "4.15.33", "4.15.14"),
    ) {
        let denial = gitops.sync(&[cluster.clone(), both.clone()]).unwrap_err();
        assert!(
            denial.contains("spec.nodeDrainTimeout would pass alone"),
            "{denial}"
        );
        gitops.converges(&[cluster.clone(), repaired.clone()]);

        let lines = denial.lines().map(str::trim);
        let printed: Vec<_> = lines
            .filter(|line| line.starts_with("upgrade-guard.dev/"))
            .collect();
        let annotations = objects(&printed.join("\n")).remove(0);
        let overridden = merged(&both, json!({"metadata": {"annotations": annotations}}));
        gitops.converges(&[cluster.clone(), overridden]);
    }
}
