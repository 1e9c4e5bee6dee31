//! Every way of editing with `kubectl`: refused in mid-upgrade, and accepted afterwards.

use serde_json::{Value, json};

use super::*;
use crate::support::*;

/// Tries each way of scaling `pool`, which is upgrading until `finish` is called.
fn every_way_waits(ns: &Kubectl, target: &str, pool: &Value, finish: impl Fn()) {
    let replicas = |count: u32| json!({"spec": {"replicas": count}});
    let scaled = |count| merged(pool, replicas(count)).to_string();
    let ways: [&dyn Fn(u32) -> Output; 6] = [
        &|count| ns.apply("", &scaled(count)),
        &|count| ns.apply("--server-side --force-conflicts", &scaled(count)),
        &|count| ns.patch(target, &replicas(count)),
        &|count| ns.kubectl(&format!("scale {target} --replicas={count}")),
        &|count| ns.as_user(FLUX).patch(target, &replicas(count)),
        &|_| ns.kubectl(&format!("scale {target} --replicas=0")),
    ];
    let stored = || ns.request("GET", &ns.path(pool), &Value::Null).ok();
    let dry_run = || ns.apply("--dry-run=server", &scaled(4));

    await_upgrading(ns, pool);
    let before = stored();
    for way in ways {
        let message = way(4).denied("pool-upgrading");
        assert!(message.contains("(Forbidden)"), "{message}");
        assert!(message.contains("spec.replicas"), "{message}");
    }
    dry_run().denied("pool-upgrading");
    assert_eq!(stored(), before);

    ns.apply("--server-side", &pool.to_string()).allowed();
    ns.kubectl(&format!("label {target} team=storage"))
        .allowed();
    ns.kubectl(&format!("delete {target} --dry-run=server"))
        .warned("deletes-machines");

    finish();
    await_settled(ns, pool);
    dry_run().allowed();
    for (way, (asked, expected)) in
        ways.iter()
            .zip([(4, 4), (5, 5), (6, 6), (7, 7), (8, 8), (0, 0)])
    {
        match expected {
            0 => drop(way(asked).warned("deletes-machines")),
            _ => way(asked).allowed(),
        }
        assert_eq!(stored()["spec"]["replicas"], expected);
    }
}

#[test]
fn a_node_pool_cannot_be_scaled_until_its_upgrade_ends() {
    let ns = Cluster::shared().namespace("edits-hosted");
    ns.load(&fixtures::hosted("4.15.33", "4.15.33", "4.15.14"));
    let done = fixtures::node_pool("workers", "4.15.33", "4.15.33");
    every_way_waits(&ns, NODE_POOL, &manifest(&done), || ns.load(&done));
}

#[test]
fn a_machine_deployment_cannot_be_scaled_until_its_upgrade_ends() {
    for cluster in both_generations() {
        let (ns, api) = (cluster.namespace("edits-deployment"), cluster.generation);
        ns.load(&api.standalone(("v1.33.4", "v1.33.4"), ("v1.33.4", "v1.32.1")));
        let pool = manifest(&api.deployment("workers", "v1.33.4", "small"));
        let finish = || ns.load(&api.machine("workers-0", Some("workers"), "v1.33.4"));
        every_way_waits(&ns, DEPLOYMENT, &pool, finish);
    }
}

#[test]
fn the_stale_write_that_stranded_a_pool_is_refused_during_and_after_the_upgrade() {
    let ns = Cluster::shared().namespace("edits-stale");
    let agent =
        ns.as_user("system:serviceaccount:open-cluster-management-agent:klusterlet-work-sa");
    let stale = manifest(&fixtures::node_pool("workers", "4.15.14", "4.15.14"));
    let stale = merged(&stale, json!({"spec": {"replicas": 4}}));
    let write = || agent.apply("--server-side --force-conflicts", &stale.to_string());

    ns.load(&fixtures::hosted("4.15.33", "4.15.33", "4.15.14"));
    let message = write().denied("pool-upgrading");
    assert!(
        message.contains("spec.release.image") && message.contains("spec.replicas"),
        "{message}"
    );

    ns.load(&fixtures::node_pool("workers", "4.15.33", "4.15.33"));
    write().denied("version-downgrade");
}

#[test]
fn a_changed_template_is_refused_by_field_and_its_deletion_waits_for_the_upgrade() {
    for cluster in both_generations() {
        let (ns, api) = (cluster.namespace("edits-template"), cluster.generation);
        ns.load(&api.standalone(("v1.33.4", "v1.33.4"), ("v1.33.4", "v1.32.1")));
        let pool = manifest(&api.deployment("workers", "v1.33.4", "small"));
        await_upgrading(&ns, &pool);

        let moved = api.template("small", "/dc0/host/b/Resources");
        for flags in ["", "--server-side --force-conflicts", "--dry-run=server"] {
            let message = ns.apply(flags, &moved).denied("immutable-change");
            let (_, ours) = message.split_once("[immutable-change]").unwrap();
            for part in [
                "resourcePool",
                "/dc0/host/a/Resources",
                "/dc0/host/b/Resources",
            ] {
                assert!(ours.contains(part), "{message}");
            }
        }
        ns.kubectl("annotate vspheremachinetemplate/small note=kept")
            .allowed();

        let delete = || ns.kubectl("delete vspheremachinetemplate/small");
        delete().denied("template-in-use");
        ns.load(&api.machine("workers-0", Some("workers"), "v1.33.4"));
        await_settled(&ns, &pool);
        delete().warned("template-in-use");
    }
}

#[test]
fn a_control_plane_moves_one_minor_and_stays_within_reach_of_its_workers() {
    for cluster in both_generations() {
        let (ns, api) = (cluster.namespace("edits-versions"), cluster.generation);
        let raise = |version: &str| {
            let target = "kubeadmcontrolplane/prod --dry-run=server";
            ns.patch(target, &json!({"spec": {"version": version}}))
        };
        ns.load(&api.standalone(("v1.31.4", "v1.31.4"), ("v1.28.9", "v1.28.9")));
        eventually("the skew", || {
            raise("v1.32.1").when(|reply| reply.is_denied("version-skew"))
        });
        raise("v1.33.0").denied("version-skip");
        raise("v1.30.0").denied("version-downgrade");
        raise("v1.31.5").allowed();

        ns.load(&api.standalone(("v1.31.4", "v1.31.4"), ("v1.29.9", "v1.29.9")));
        eventually("a legal step", || raise("v1.32.1").when(Output::is_allowed));
    }
}

#[test]
fn the_override_lets_a_scale_through_until_it_expires() {
    let ns = Cluster::shared().namespace("edits-override");
    ns.load(&fixtures::hosted("4.15.33", "4.15.33", "4.15.14"));
    let scale_with_override = |minutes: i64| {
        let until = jiff::Timestamp::now() + jiff::SignedDuration::from_mins(minutes);
        let annotate = format!(
            "annotate --overwrite {NODE_POOL} 'upgrade-guard.dev/override=out of capacity' \
             upgrade-guard.dev/override-until={until:.0}"
        );
        ns.kubectl(&annotate).ok();
        ns.kubectl(&format!("scale {NODE_POOL} --replicas=4"))
    };
    scale_with_override(-5).denied("pool-upgrading");
    let lifted = || scale_with_override(60).when(|reply| reply.is_warned("pool-upgrading"));
    eventually("the override", lifted);
}

/// Annotations that roll nodes have to get past the conditions that skip metadata edits.
#[test]
fn an_annotation_that_rolls_nodes_is_judged() {
    let ns = Cluster::shared().namespace("edits-annotation");
    ns.load(&fixtures::hosted("4.15.33", "4.15.33", "4.15.14"));
    let annotate = |key: &str| ns.kubectl(&format!("annotate {NODE_POOL} {key}=required"));
    annotate("hypershift.openshift.io/ec2-instance-metadata-http-tokens").denied("pool-upgrading");
    annotate("example.com/reviewed").allowed();
}

#[test]
fn a_recorded_topology_upgrade_freezes_its_cluster_and_class() {
    let ns = Cluster::shared().namespace("edits-recorded");
    let path = repository("tests/traces/snapshots/topology-workers-upgrading.yaml");
    // With its own times it would have stalled long ago.
    let time = regex::Regex::new(r"\d{4}-\d\d-\d\dT[\d:]{8}Z").unwrap();
    let now = format!("{:.0}", jiff::Timestamp::now());
    let recorded = objects(&time.replace_all(&std::fs::read_to_string(path).unwrap(), now));
    let stored = recorded.into_iter().map(|mut object| {
        object["metadata"]["namespace"] = json!(ns.namespace);
        ns.store(object)
    });
    let stored: Vec<_> = stored.collect();
    let refused = |kind: &str, path: &str, value: &str, rule: &str| {
        let object = stored.iter().find(|object| object["kind"] == kind).unwrap();
        let patch = json!([{"op": "replace", "path": path, "value": value}]);
        eventually(rule, || {
            let reply = ns.request("PATCH", &format!("{}?dryRun=All", ns.path(object)), &patch);
            reply.is_denied(rule).then_some(()).ok_or(reply)
        });
    };
    refused(
        "Cluster",
        "/spec/topology/version",
        "v1.34.2",
        "cluster-upgrading",
    );
    let template = "/spec/workers/machineDeployments/0/infrastructure/templateRef/name";
    refused("ClusterClass", template, "large", "class-in-use");
    ns.kubectl("delete clusterclasses --all --dry-run=server")
        .denied("class-in-use");
}
