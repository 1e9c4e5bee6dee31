//! `check` against a cluster that has no guard, with little access or none.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use super::{failure, results, rules};
use crate::support::*;

fn scaled_pool() -> String {
    fixtures::node_pool("workers", "4.15.33", "4.15.14")
        .replace("  replicas: 3\n  release", "  replicas: 4\n  release")
}

#[test]
fn a_tenant_needs_only_to_read_its_own_namespace() {
    let cluster = Cluster::shared_unguarded();
    let ns = cluster.namespace("check-tenant");
    ns.load(&fixtures::hosted("4.15.33", "4.15.33", "4.15.14"));
    ns.kubectl("create serviceaccount reader").ok();
    let kubeconfig = cluster.kubeconfig_of("check-tenant", "reader");
    let check = || {
        let mut command = binary();
        command
            .args(["check", "-f", "-", "-o", "json", "--kubeconfig"])
            .arg(&kubeconfig);
        command.run_with(&scaled_pool())
    };
    let line = failure(check());
    assert!(
        line.contains("cannot list") && line.contains("grant that permission"),
        "{line}"
    );

    ns.store(json!({
        "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": {"name": "reader"},
        "rules": [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}],
    }));
    ns.kubectl("create rolebinding reader --role reader --serviceaccount check-tenant:reader")
        .ok();
    let output = eventually("the role", || check().when(|reply| reply.code == Some(1)));
    assert!(
        output.stderr.contains("warning: cannot list") && output.stderr.contains("nodes"),
        "{output:#?}"
    );
    let advice = format!(" --kubeconfig={}", kubeconfig.display());
    let pool = results(output).remove(0);
    assert!(rules(&pool).contains("pool-upgrading"));
    let message = pool["findings"][0]["message"].as_str().unwrap();
    assert_eq!(message.matches(&advice).count(), 2, "{message}");

    // A tenant's role seldom names the kinds of platforms that it does not use.
    let narrow = json!({"rules": [{"apiGroups": ["hypershift.openshift.io"], "resources": ["*"], "verbs": ["get", "list"]}]});
    ns.patch("role/reader", &narrow).ok();
    let output = eventually("the narrower role", || {
        check().when(|reply| {
            reply
                .stderr
                .contains("in namespace check-tenant, so the answer")
        })
    });
    assert!(rules(&results(output)[0]).contains("pool-upgrading"));
    let run = |words: &str, input: &str| {
        let mut command = binary();
        command
            .env("KUBECONFIG", &kubeconfig)
            .args(words.split(' '));
        command.run_with(input)
    };
    for words in ["status -A", "audit -A", "snapshot"] {
        let output = run(words, "");
        assert!(
            output.succeeded()
                && output.stdout.contains("check-tenant")
                && output
                    .stderr
                    .contains("nodepools.hypershift.openshift.io outside namespace check-tenant"),
            "{output:#?}"
        );
    }
    let elsewhere = scaled_pool().replace("name: workers", "name: workers, namespace: other");
    let output = run(
        "check -f -",
        &format!("{}\n---\n{elsewhere}", scaled_pool()),
    );
    assert!(
        output.code == Some(2)
            && output.stderr.contains("cannot get nodepools")
            && output.stdout.contains("1 object judged: 1 denied"),
        "{output:#?}"
    );
}

#[test]
fn a_cluster_that_does_not_answer_gets_one_line() {
    let (scratch, server) = (Scratch::new(), format!("https://127.0.0.1:{}", free_port()));
    let kubeconfig = json!({
        "current-context": "a",
        "contexts": [{"name": "a", "context": {"cluster": "a"}}],
        "clusters": [{"name": "a", "cluster": {"server": server}}],
    });
    let kubeconfig = scratch.write("kubeconfig", kubeconfig.to_string());
    for words in ["check -f examples/edits", "status", "wait md/a", "snapshot"] {
        let line = failure(
            binary()
                .env("KUBECONFIG", &kubeconfig)
                .args(words.split(' '))
                .run(),
        );
        assert!(line.contains(&server), "{line}");
    }
}

#[test]
fn a_class_edit_is_judged_against_clusters_in_other_namespaces() {
    let cluster = Cluster::shared_unguarded();
    let (classes, tenant) = (
        cluster.namespace("check-classes"),
        cluster.namespace("check-class-user"),
    );
    let class = |template: &str| {
        let reference = |group: &str, kind: &str, name: &str| json!({"templateRef": {"apiVersion": format!("{group}.cluster.x-k8s.io/v1beta2"), "kind": kind, "name": name}});
        json!({
            "apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "ClusterClass", "metadata": {"name": "shared"},
            "spec": {
                "infrastructure": reference("infrastructure", "VSphereClusterTemplate", "a"),
                "controlPlane": reference("controlplane", "KubeadmControlPlaneTemplate", template),
            },
        })
    };
    classes.store(class("old"));
    let verdict = || -> Value {
        let mut command = classes.binary();
        command.args(["check", "-f", "-", "-o", "json", "-n", "check-classes"]);
        results(command.run_with(&class("new").to_string()))[0]["verdict"].clone()
    };
    // Its new template is missing.
    assert_eq!(verdict(), "warn");

    let topology = "spec: {topology: {version: v1.34.1, classRef: {name: shared, namespace: check-classes}}, controlPlaneRef:";
    let upgrading = cluster
        .generation
        .standalone(("v1.34.1", "v1.33.4"), ("v1.33.4", "v1.33.4"));
    tenant.load(&upgrading.replace("spec: {controlPlaneRef:", topology));
    assert_eq!(verdict(), "deny");
}

/// A relay holds the request for a list's second page until etcd has compacted the first away.
#[test]
fn a_list_goes_on_after_its_continue_token_has_expired() {
    let flags = "--etcd-compaction-interval=1s --watch-cache=false";
    let cluster = Cluster::builder()
        .crds("nodepools.hypershift")
        .api_server_flags(flags)
        .start();
    let pool = |number: usize| {
        let pool = objects(&fixtures::node_pool(
            &format!("p{number}"),
            "4.15.33",
            "4.15.33",
        ))
        .remove(0);
        cluster
            .request("POST", &cluster.collection(&pool), &pool)
            .ok();
    };
    (0..101).for_each(pool);
    let (relay, scratch) = (TcpListener::bind("127.0.0.1:0").unwrap(), Scratch::new());
    let address = relay.local_addr().unwrap();
    let kubeconfig = json!({
        "current-context": "a",
        "contexts": [{"name": "a", "context": {"cluster": "a"}}],
        "clusters": [{"name": "a", "cluster": {"server": format!("http://{address}")}}],
    });
    let expired = AtomicBool::new(false);
    let get = |path: &str| cluster.request("GET", path, &Value::Null);
    let output = std::thread::scope(|scope| {
        scope.spawn(|| {
            for mut stream in relay.incoming().map(Result::unwrap) {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else {
                    continue;
                };
                if path == "/end" {
                    return;
                }
                if path.contains("continue=") && !expired.swap(true, Ordering::Relaxed) {
                    pool(999);
                    until("the token to expire", || get(path).code == 410);
                }
                let reply = get(path);
                let (code, body) = (reply.code, reply.body.to_string());
                let head = format!(
                    "HTTP/1.1 {code} -\r\nConnection: close\r\nContent-Length: {}",
                    body.len()
                );
                let _ = write!(stream, "{head}\r\n\r\n{body}");
            }
        });
        let mut status = binary();
        status.env(
            "KUBECONFIG",
            scratch.write("kubeconfig", kubeconfig.to_string()),
        );
        let output = status.args(["status", "-o", "json"]).run();
        write!(
            std::net::TcpStream::connect(address).unwrap(),
            "GET /end\r\n\r\n"
        )
        .unwrap();
        output
    });
    assert!(expired.into_inner());
    assert_eq!(
        output.json()["withoutCluster"].as_array().unwrap().len(),
        102
    );
}

#[test]
fn version_names_the_client_and_the_installed_guard() {
    let own = env!("CARGO_PKG_VERSION");
    let version = |cluster: &Cluster| {
        cluster
            .binary()
            .args(["version", "-o", "json"])
            .run()
            .json()
    };
    assert_eq!(version(Cluster::shared())["installed"]["version"], own);
    assert_eq!(
        version(Cluster::shared_unguarded()),
        json!({"client": {"version": own}, "installed": null})
    );
    let alone = binary().arg("version").run();
    assert!(
        alone.code == Some(2) && alone.stdout.contains(own),
        "{alone:#?}"
    );
    assert_eq!(
        binary().args(["version", "--client"]).run().ok(),
        alone.stdout
    );
}
