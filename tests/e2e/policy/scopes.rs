//! What a policy's scope covers, and what its status says about that.

use super::*;

#[test]
fn a_scope_follows_patterns_and_the_labels_of_namespaces_and_clusters() {
    let cluster = Cluster::shared();
    let [inside, outside] = ["scoped-in", "unscoped"].map(|name| cluster.namespace(name));
    inside.load(&upgrading());
    outside.load(&upgrading());
    let covers = |clusters: u32| {
        eventually("the count of clusters", || {
            let stored = cluster.request("GET", &format!("{POLICIES}/scoped"), &Value::Null);
            let stored = stored.ok();
            let status = &stored["status"];
            let is_current = status["observedGeneration"] == stored["metadata"]["generation"];
            let warns = status["conditions"].to_string().contains("CoversNothing");
            let is_right = is_current && status["clusters"] == clusters && warns == (clusters == 0);
            is_right.then_some(()).ok_or(status.clone())
        });
    };
    let warn_in = |scope: &Value| {
        let spec = json!({"scope": scope, "scaleDuringUpgrade": "warn"});
        cluster.apply("", &policy("scoped", spec)).ok();
    };
    inside.kubectl("label namespace scoped-in scope=test").ok();
    inside.kubectl("label hostedcluster --all scope=test").ok();

    let is_test = json!([{"key": "scope", "operator": "In", "values": ["test"]}]);
    for scope in [
        json!({"namespaces": ["scoped-*"]}),
        json!({"namespaceSelector": {"matchExpressions": is_test}}),
        json!({"clusterLabels": {"scope": "test"}}),
    ] {
        warn_in(&scope);
        covers(1);
        await_verdict(&inside, |reply| reply.is_warned("pool-upgrading"));
        resize(&outside, 9, "").denied("pool-upgrading");
    }
    // A cluster's labels are not its pools' own.
    warn_in(&json!({"matchLabels": {"scope": "test"}}));
    await_verdict(&inside, |reply| reply.is_denied("pool-upgrading"));
    warn_in(&json!({"namespaces": ["scoped-?"]}));
    covers(0);
    cluster.kubectl("delete guardpolicy scoped").ok();
}
