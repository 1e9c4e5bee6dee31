//! Things that the guard depends on, taken away and given back.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use super::rig::Rig;
use crate::operations::client::{Client, Offline, logged, scale_review};
use crate::support::{Generation, Guard, binary, eventually, http_get, until};

pub fn kill_the_leader(rig: &mut Rig) -> String {
    drop(rig.replicas.remove(rig.leader()));
    rig.add_replica(&[]);
    "`kill -9` of the leader".into()
}

pub fn restart_the_api_server(rig: &mut Rig) -> String {
    let client = Client::trusting(&rig.await_one_ca());
    let mut serve = rig.cluster.serve_command();
    rig.cluster.stop_api_server();
    let newcomer = Guard::spawn(&mut serve);
    until("the outage to show in the metrics", || {
        rig.stale_replicas() == 2
    });
    // A second API server would still be calling.
    for replica in &rig.replicas {
        let review = scale_review("upgrading").to_string();
        let response = client
            .connect(replica.port)
            .unwrap()
            .post("/validate", &review)
            .unwrap();
        response.assert_denied();
        assert!(response.body.contains("may be stale"), "{response:#?}");
        assert_eq!(http_get(replica.probe_port, "/readyz").unwrap().0, 200);
    }
    let (status, _) = eventually("the newcomer's probes", || {
        http_get(newcomer.probe_port, "/readyz")
    });
    assert_eq!(status, 503);
    rig.cluster.start_api_server();
    newcomer.ready();
    "`kill -9` and restart of the API server".into()
}

/// A watch that is open survives a compaction, so the API server is down for it, and the
/// replicas come back with resource versions that no longer exist.
pub fn compact_etcd(rig: &mut Rig) -> String {
    let etcd = |path: &str, body: Value| {
        let mut stream =
            TcpStream::connect(rig.cluster.plane.etcd_url.trim_start_matches("http://")).unwrap();
        let body = body.to_string();
        write!(
            stream,
            "POST {path} HTTP/1.0\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        let reply: Value = serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1).unwrap();
        reply["header"]["revision"]
            .as_str()
            .unwrap_or_else(|| panic!("{reply}"))
            .to_owned()
    };
    let compact = || {
        let revision = etcd("/v3/kv/put", json!({"key": "dGVzdA==", "value": ""}));
        etcd(
            "/v3/kv/compaction",
            json!({"revision": revision, "physical": true}),
        );
    };
    compact();
    rig.await_recovery();
    let lists = || rig.replicas[0].metric("upgrade_guard_cache_lists_total", &["nodepools"]);
    let before = lists();
    rig.cluster.stop_api_server();
    compact();
    rig.cluster.start_api_server();
    until("a new list", || lists() > before);
    "etcd compacted, under open watches and again during a restart".into()
}

pub fn remove_a_crd(rig: &mut Rig) -> String {
    let no_upgrades = rig.traffic.hold_upgrades();
    rig.cluster
        .kubectl("delete crd hostedclusters.hypershift.openshift.io")
        .ok();
    until("the replicas to drop the kind", || {
        rig.replicas
            .iter()
            .all(|replica| !logged(replica, "no longer served").is_empty())
    });
    rig.cluster
        .install_crds(Generation::V1beta2, "hostedclusters");
    drop(no_upgrades);
    "The HostedCluster CRD removed and put back".into()
}

/// A revocation stops fresh reads at once, and a watch only when it is next opened.
pub fn revoke_rbac(rig: &mut Rig, until_watches_end: bool) -> String {
    const BINDINGS: &str = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings";
    let path = format!("{BINDINGS}/upgrade-guard");
    let subjects = rig.get(&path)["subjects"].take();
    rig.cluster
        .request("PATCH", &path, &json!({"subjects": []}))
        .ok();
    until("the warning", || rig.traffic.tally().flagged > 0);
    if until_watches_end {
        until("the watches to end", || rig.stale_replicas() == 2);
        eventually("the log to name the permission", || {
            let log = rig.replicas[0].process.log();
            log.contains("cannot watch hostedclusters")
                .then_some(())
                .ok_or("not yet")
        });
        let flagged = rig.traffic.tally().flagged;
        until("more verdicts", || {
            rig.traffic.tally().flagged > flagged + 20
        });
    }
    rig.cluster
        .request("PATCH", &path, &json!({"subjects": subjects}))
        .ok();
    "The ClusterRole revoked and restored".into()
}

/// A guard that may read NodePools, and nothing else.
pub fn assert_a_missing_grant_is_named_and_the_rest_works(rig: &Rig) {
    for line in [
        "create serviceaccount pools-only",
        "create clusterrole pools-only --verb get,list,watch --resource nodepools.hypershift.openshift.io",
        "create clusterrolebinding pools-only --clusterrole pools-only --serviceaccount default:pools-only",
    ] {
        rig.cluster.kubectl(line).ok();
    }
    let mounted = Offline::new();
    let mut serve = binary();
    serve.env(
        "KUBECONFIG",
        rig.cluster.kubeconfig_of("default", "pools-only"),
    );
    let guard = Guard::spawn(serve.arg("serve").args(mounted.tls_flags())).ready();

    let response = mounted
        .connect(&guard)
        .post("/validate", &scale_review("upgrading").to_string())
        .unwrap();
    response.assert_denied();
    assert!(
        response.body.contains("lacks the permission to list"),
        "{response:#?}"
    );
    until("the log to name the permission", || {
        guard.process.log().contains("cannot list hostedclusters")
    });
}
