//! What a policy adds to the start of an upgrade, and what a deletion costs, in a fleet of 1,000 clusters.

use serde_json::{Value, json};

use crate::reviews::{ALLOWED, ROUNDS, Served, review, serve};
use crate::support::Scratch;
use crate::{fleet, median, ratio};

const REQUESTS: usize = 4000;

fn policy(name: &str, spec: Value) -> Value {
    json!({"apiVersion": "upgrade-guard.dev/v1alpha1", "kind": "GuardPolicy", "metadata": {"name": name}, "spec": spec})
}

pub fn run(certificate: &Scratch, plain: &Served) {
    let upgrade = json!({"spec": {"topology": {"version": "v1.33.5"}}});
    let start = |number| {
        let cluster = fleet::cluster(&fleet::namespace(number), number).swap_remove(0);
        review("operator", "clusters", cluster, &upgrade)
    };
    let starts: Vec<_> = (501..1000).step_by(10).map(start).collect();
    let limit = [policy("limit", json!({"limits": {"clustersAtOnce": 200}}))];
    // The earlier stage has 110 clusters, and none runs the new version.
    let after = json!({"policy": "first", "soak": "1h"});
    let stages = [
        policy("first", json!({"scope": {"namespaces": ["team-1*"]}})),
        policy(
            "second",
            json!({"scope": {"namespaces": ["team-5*", "team-6*", "team-7*", "team-8*", "team-9*"]}, "after": after}),
        ),
    ];
    for (what, policies, expected, target) in [
        ("`clustersAtOnce`", &limit[..], ALLOWED, Some(1.5)),
        ("a stage that refuses it", &stages, "[not-proven]", None),
    ] {
        let served = serve(1000, policies, certificate);
        let loads = [served.load(&starts, expected), plain.load(&starts, ALLOWED)];
        let round = |_| {
            loads
                .each_ref()
                .map(|load| load.run(certificate, REQUESTS).cpu)
                .into()
        };
        let (with, without): (Vec<_>, Vec<_>) = (0..ROUNDS).map::<(f64, f64), _>(round).unzip();
        let measure = format!("CPU for a Start with {what}");
        ratio(
            &measure,
            "µs",
            median(with),
            ("with no policy", median(without)),
            target,
        );
    }
    namespace_deletion(certificate, plain);
}

/// Half of the fleet is the earlier stage, in which every tenth cluster is on its way.
pub fn under_stages(certificate: &Scratch) {
    let scope =
        |digits: [u8; 5]| json!({"namespaces": digits.map(|digit| format!("team-*{digit}"))});
    let after = json!({"policy": "first", "soak": "1h"});
    let stages = [
        policy("first", json!({"scope": scope([0, 2, 4, 6, 8])})),
        policy(
            "second",
            json!({"scope": scope([1, 3, 5, 7, 9]), "after": after}),
        ),
    ];
    let upgrade = json!({"spec": {"topology": {"version": "v1.34.1"}}});
    let start = |number| {
        let cluster = fleet::cluster(&fleet::namespace(number), number).swap_remove(0);
        review("operator", "clusters", cluster, &upgrade)
    };
    let starts: Vec<_> = (11..100).step_by(20).map(start).collect();
    let served = [100, 1000].map(|clusters| serve(clusters, &stages, certificate));
    let round = |_| {
        let loads = served
            .each_ref()
            .map(|served| served.load(&starts, "still on their way"));
        loads
            .map(|load| load.run(certificate, REQUESTS / 4).cpu)
            .into()
    };
    let (few, many): (Vec<_>, Vec<_>) = (0..ROUNDS).map::<(f64, f64), _>(round).unzip();
    let measure = "CPU for a Start under stages, at 1,000 clusters";
    ratio(
        measure,
        "µs",
        median(many),
        ("100 clusters", median(few)),
        Some(2.0),
    );
}

/// The Namespace holds ten clusters, whatever the size of the fleet.
fn namespace_deletion(certificate: &Scratch, thousand: &Served) {
    let name = fleet::namespace(10);
    let request = json!({
        "uid": "1", "operation": "DELETE", "name": name, "namespace": name,
        "resource": {"group": "", "version": "v1", "resource": "namespaces"},
        "userInfo": {"username": "operator"},
        "oldObject": {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}},
    });
    let review =
        json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request});
    let reviews = [review.to_string().into()];
    let cpu = |served: &Served| {
        let load = served.load(&reviews, "[deletes-machines]");
        median(
            (0..ROUNDS)
                .map(|_| load.run(certificate, 200).cpu)
                .collect(),
        )
    };
    let few = cpu(&serve(100, &[], certificate));
    let measure = "CPU for the deletion of a Namespace with 10 of 1,000 clusters";
    ratio(measure, "µs", cpu(thousand), ("of 100", few), Some(12.0));
}
