//! `status` and `wait`.

use std::sync::LazyLock;

use jiff::Timestamp;
use serde_json::json;

use super::{EXAMPLE, failure};
use crate::support::*;

const STUCK: &str = "
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: general-new
  namespace: edge
  creationTimestamp: '2026-03-02T09:50:00Z'
  labels: {cluster.x-k8s.io/deployment-name: general}
spec: {clusterName: edge, version: v1.33.4}
status:
  conditions: [{type: InfrastructureReady, status: 'False', message: \"no such \\e[31mimage\"}]
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  name: upgrade-guard-hold
  namespace: edge
  labels: {upgrade-guard.dev/hold: v1}
  annotations: {upgrade-guard.dev/reason: firmware}
spec: {holderIdentity: operator, renewTime: '2026-03-02T11:00:00.000000Z', leaseDurationSeconds: 7200}
";

fn at_noon(words: &str) -> Output {
    let mut command = binary();
    command.args(words.split(' ')).args(&EXAMPLE[..2]);
    command
        .args(["--state", "-", "--now", "2026-03-02T12:00:00Z"])
        .run_with(STUCK)
}

#[test]
fn a_stall_shows_its_machine_and_the_platforms_reason() {
    let text = at_noon("status -n edge").ok();
    for part in [
        "└─ MachineDeployment general   stalled",
        "Machine general-new: InfrastructureReady is False: no such \\u001b[31mimage",
        "Hold on everything in namespace edge, by operator, for another 1h: firmware",
    ] {
        assert!(text.contains(part), "{text}");
    }
    assert!(!text.contains("NodePool") && !at_noon("status -n clusters").ok().contains("Hold"));

    let pool = at_noon("status -n edge -o json").json()["clusters"][0]["members"][1].take();
    let facts = ["activity", "from", "to", "done", "total", "secondsSpent"].map(|key| &pool[key]);
    assert_eq!(
        json!(facts),
        json!(["stalled", "v1.32.8", "v1.33.4", 1, 3, 8100])
    );
}

#[test]
fn wait_ends_by_what_its_target_is_doing() {
    let stalled = at_noon("wait machinedeployments.cluster.x-k8s.io/general");
    assert!(
        stalled.code == Some(1) && stalled.stdout.contains("general-new"),
        "{stalled:#?}"
    );
    assert_eq!(
        at_noon("wait np/infra").ok(),
        "NodePool clusters/infra is settled, 4.15.33\n"
    );
    assert!(
        failure(at_noon("wait nodepool/infra -n edge"))
            .contains("nodepool/infra in namespace edge")
    );
}

#[test]
fn wait_does_not_hang_on_a_waiting_upgrade() {
    let ns = Cluster::shared_unguarded().namespace("status-waiting");
    let on_delete = "upgradeType: Replace, replace: {strategy: OnDelete}";
    ns.load(
        &fixtures::hosted("4.15.33", "4.15.33", "4.15.14")
            .replace("upgradeType: Replace", on_delete),
    );
    let output = ns
        .binary()
        .args(["wait", "hostedcluster/prod", "-n", "status-waiting"])
        .run();
    assert!(
        output.code == Some(1)
            && output.stdout.contains("OnDelete")
            && output.stderr.contains("until somebody resumes it"),
        "{output:#?}"
    );
}

#[test]
fn wait_and_watch_follow_a_live_upgrade_through_an_outage() {
    let cluster = Cluster::builder().crds("hypershift").start();
    let (ns, scratch) = (cluster.namespace("status-watch"), Scratch::new());
    ns.load(&fixtures::hosted("4.15.33", "4.15.33", "4.15.14"));
    let command = |words: &str| {
        let mut command = ns.binary();
        command.args(words.split(' ')).args(["-n", "status-watch"]);
        command
    };
    let timed_out = command("wait hostedcluster/prod --timeout 1s").run();
    assert!(
        timed_out.code == Some(1) && timed_out.stderr.contains("Timed out"),
        "{timed_out:#?}"
    );

    let mut wait = Process::start(
        &mut command("wait hostedcluster/prod"),
        &scratch.path("wait"),
    );
    let watch = Process::start(&mut command("status --watch"), &scratch.path("watch"));
    until("both to show the upgrade", || {
        [&wait, &watch]
            .iter()
            .all(|waiter| waiter.log().contains("4.15.14 -> 4.15.33"))
    });
    cluster.stop_api_server();
    until("the outage to show", || wait.log().contains("trying again"));
    cluster.start_api_server();
    assert_eq!(wait.exit_status(), None);
    ns.load(&fixtures::node_pool("workers", "4.15.33", "4.15.33"));
    assert!(wait.wait().success(), "{}", wait.log());
    until("a new frame", || watch.log().contains("settled"));
}

/// 200 hosted clusters. Those numbered 50, 100 and 150 are upgrading, and 199 has stalled.
fn fleet() -> String {
    let cluster = |number: usize| {
        let runs = if [50, 100, 150, 199].contains(&number) {
            "4.15.14"
        } else {
            "4.15.33"
        };
        let mut all = objects(&fixtures::hosted("4.15.33", "4.15.33", runs));
        for object in &mut all {
            object["metadata"]["namespace"] = format!("team-{number:03}").into();
        }
        all[0]["metadata"]["labels"] = json!({"wave": (number / 50).to_string()});
        if number == 199 {
            let failed =
                json!({"type": "ValidReleaseImage", "status": "False", "message": "no such image"});
            all[1]["status"]["conditions"]
                .as_array_mut()
                .unwrap()
                .push(failed);
        }
        all
    };
    json!((0..200).flat_map(cluster).collect::<Vec<_>>()).to_string()
}

/// Every run sees the same fleet at the same moment, so that their outputs can be compared.
fn on_fleet(words: &str) -> Output {
    static SAVED: LazyLock<(String, Timestamp)> = LazyLock::new(|| (fleet(), Timestamp::now()));
    let (fleet, now) = &*SAVED;
    let mut command = binary();
    command.args(words.split(' '));
    command.args(["--state", "-", "--now", &now.to_string()]);
    command.run_with(fleet)
}

#[test]
fn a_fleet_fits_one_screen_with_the_stalled_cluster_first() {
    let text = on_fleet("status -A").ok();
    let lines: Vec<_> = text.lines().collect();
    assert_eq!(
        lines[0],
        "200 clusters: 1 stalled, 3 upgrading, 196 settled."
    );
    assert!(
        lines.len() < 24 && lines[3].starts_with("HostedCluster team-199/prod"),
        "{text}"
    );
    assert!(
        text.ends_with("Not shown: 196 settled clusters. --all lists them.\n"),
        "{text}"
    );
    assert_eq!(
        on_fleet("status -A --all")
            .ok()
            .matches("HostedCluster")
            .count(),
        200
    );

    let json = on_fleet("status -l wave=1 -o json").json();
    assert_eq!(json["clusters"].as_array().unwrap().len(), 50);
    assert_eq!(objects(&on_fleet("status -l wave=1 -o yaml").ok()), [json]);
}

#[test]
fn status_and_wait_take_names_or_labels() {
    let named = at_noon("status np/infra -o wide").ok();
    assert!(
        named.contains("REPLICAS")
            && named.contains("NodePool infra")
            && !named.contains("workers"),
        "{named}"
    );
    assert!(failure(at_noon("status np/absent")).contains("np/absent"));

    let both = at_noon("wait np/infra md/general");
    assert!(
        both.code == Some(1) && both.stdout.contains("infra is settled"),
        "{both:#?}"
    );
    assert_eq!(on_fleet("wait -l wave=0").ok().lines().count(), 50);
    let busy = on_fleet("wait -l wave=1");
    assert!(
        busy.code == Some(1) && busy.stderr.contains("team-050/prod has not settled"),
        "{busy:#?}"
    );
    assert!(failure(at_noon("wait -l wave=9")).contains("has these labels"));
}

#[test]
fn a_hosted_pool_is_read_with_its_deployment_in_another_namespace() {
    let cluster = Cluster::shared_unguarded();
    let ns = cluster.namespace("status-hosted");
    ns.load(&fixtures::hosted("4.15.33", "4.15.33", "4.15.33"));
    let status = || {
        ns.binary()
            .args(["status", "-n", "status-hosted"])
            .run()
            .ok()
    };
    assert!(!status().contains("rolling"), "{}", status());

    cluster.namespace("status-hosted-prod").store(json!({
        "apiVersion": "cluster.x-k8s.io/v1beta2",
        "kind": "MachineDeployment",
        "metadata": {"name": "workers", "annotations": {"hypershift.openshift.io/nodePool": "status-hosted/workers"}},
        "spec": {"clusterName": "prod", "selector": {"matchLabels": {"pool": "workers"}}, "template": {"spec": {
            "clusterName": "prod",
            "bootstrap": {"dataSecretName": "user-data"},
            "infrastructureRef": {"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": "AWSMachineTemplate", "name": "a"},
        }}},
        "status": {"conditions": [{
            "type": "RollingOut", "status": "True", "reason": "RollingOut", "message": "",
            "lastTransitionTime": format!("{:.0}", Timestamp::now()),
        }]},
    }));
    assert!(status().contains("rolling"), "{}", status());
}
