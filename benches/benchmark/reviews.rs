//! The cost of a review, beside the floor's, with the fleet read from files.

use std::time::{Duration, Instant};

use bytes::Bytes;
use serde_json::{Value, json};

use crate::load::{Load, Measured};
use crate::support::{CONTROLLER, Guard, Scratch, binary, http_get};
use crate::{amount, fleet, floor, median, ratio, usage};

pub const ROUNDS: usize = 7;
const REQUESTS: usize = 24_000;
pub const ALLOWED: &str = r#""allowed":true}"#;
pub const REFUSED: &str = "2 of 5 nodes done";

pub struct Served {
    pub guard: Guard,
    seconds_to_ready: f64,
    memory: f64,
}

impl Served {
    pub fn load<'a>(&self, reviews: &'a [Bytes], expected: &'a str) -> Load<'a> {
        Load {
            pid: self.guard.process.pid(),
            port: self.guard.port,
            reviews,
            expected,
        }
    }
}

/// `more` are further objects, or later states of the fleet's own.
pub fn serve(clusters: usize, more: &[Value], certificate: &Scratch) -> Served {
    let state = Scratch::new();
    fleet::dump(&state.path("fleet.json"), clusters);
    let mut command = binary();
    command
        .args(["serve", "--state"])
        .arg(state.path("fleet.json"));
    if !more.is_empty() {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": more});
        let file = state.write("more.json", list.to_string());
        command.arg("--state").arg(file);
    }
    command
        .arg("--tls-cert")
        .arg(certificate.path("tls.crt"))
        .arg("--tls-key")
        .arg(certificate.path("tls.key"));
    let (started, mut guard) = (Instant::now(), Guard::spawn(&mut command));
    while !matches!(http_get(guard.probe_port, "/readyz"), Ok((200, _))) {
        assert_eq!(guard.process.exit_status(), None, "{}", guard.process.log());
        std::thread::sleep(Duration::from_millis(2));
    }
    Served {
        seconds_to_ready: started.elapsed().as_secs_f64(),
        memory: usage::peak_memory(guard.process.pid()).unwrap(),
        guard,
    }
}

/// An update as the API server sends it: keys in order, and 3 kB of `managedFields` in each object.
pub fn review(user: &str, resource: &str, mut old: Value, edit: &Value) -> Bytes {
    let fields: serde_json::Map<_, _> = (0..38)
        .map(|at| {
            (
                format!("f:someField{at:02}"),
                json!({".": {}, "f:name": {}}),
            )
        })
        .collect();
    let manager = json!({"apiVersion": old["apiVersion"], "fieldsType": "FieldsV1", "fieldsV1": fields, "manager": "manager", "operation": "Update"});
    old["metadata"]["managedFields"] = json!([manager, manager]);
    let mut new = old.clone();
    json_patch::merge(&mut new, edit);
    let kind = json!({"group": "cluster.x-k8s.io", "version": "v1beta2", "kind": old["kind"]});
    let resource = json!({"group": "cluster.x-k8s.io", "version": "v1beta2", "resource": resource});
    let request = json!({
        "uid": "0b6e3a1c-52d7-4f0e-8c39-7a4d1e9f2b60", "kind": kind, "resource": resource, "requestKind": kind, "requestResource": resource,
        "name": old["metadata"]["name"], "namespace": old["metadata"]["namespace"], "operation": "UPDATE", "dryRun": false,
        "userInfo": {"username": user, "groups": ["system:authenticated"]},
    });
    // The objects come last in a review, though a map would sort them into the middle.
    let head = request.to_string();
    format!(r#"{{"kind":"AdmissionReview","apiVersion":"admission.k8s.io/v1","request":{},"object":{new},"oldObject":{old}}}}}"#, &head[..head.len() - 1]).into()
}

/// The review of a younger object, with fewer conditions and no `managedFields`.
fn shortened(review: &Bytes) -> Bytes {
    let mut review: Value = serde_json::from_slice(review).unwrap();
    for object in ["object", "oldObject"] {
        let object = &mut review["request"][object];
        object["metadata"]["managedFields"] = json!([]);
        let conditions = object["status"]["conditions"].as_array_mut().unwrap();
        conditions.drain(..conditions.len().saturating_sub(9));
    }
    review.to_string().into()
}

/// The same edit of the upgrading pool of every tenth cluster, so that no one cluster stays hot.
pub fn pool_reviews(clusters: usize, user: &str, edit: &Value) -> Vec<Bytes> {
    let pool = |number| fleet::cluster(&fleet::namespace(number), number).swap_remove(fleet::POOL);
    (0..clusters)
        .filter(|number| fleet::is_upgrading(*number))
        .map(|number| review(user, "machinedeployments", pool(number), edit))
        .collect()
}

pub fn run() {
    let certificate = floor::certificate();
    let (floor, floor_port) = floor::start(&certificate);
    let [small, medium, large] =
        [10, 1000, 10_000].map(|clusters| serve(clusters, &[], &certificate));
    let with_policies = [100, 1000].map(|count| {
        serve(
            1000,
            &Vec::from_iter((0..count).map(fleet::policy)),
            &certificate,
        )
    });

    let scale = json!({"spec": {"replicas": 6}});
    let refusals = [10, 1000, 10_000].map(|clusters| pool_reviews(clusters, "operator", &scale));
    let by_controller = pool_reviews(1000, CONTROLLER, &scale);
    let cosmetic = pool_reviews(
        1000,
        "operator",
        &json!({"metadata": {"labels": {"team": "shop"}}}),
    );
    let short: Vec<_> = refusals[1].iter().map(shortened).collect();
    let stored = |review: &Bytes| {
        serde_json::from_slice::<Value>(review).unwrap()["request"]["oldObject"].take()
    };
    let young = serve(
        1000,
        &Vec::from_iter(short.iter().map(stored)),
        &certificate,
    );
    let on = Served::load;
    let on_floor = |reviews| Load {
        pid: floor.pid(),
        port: floor_port,
        reviews,
        expected: ALLOWED,
    };
    let loads = [
        on_floor(&refusals[1]),
        on(&medium, &refusals[1], REFUSED),
        on(&medium, &by_controller, ALLOWED),
        on(&medium, &cosmetic, ALLOWED),
        on(&small, &refusals[0], REFUSED),
        on(&large, &refusals[2], REFUSED),
        on_floor(&short),
        on(&young, &short, REFUSED),
        on(&with_policies[0], &refusals[1], REFUSED),
        on(&with_policies[1], &refusals[1], REFUSED),
        on(&medium, &short, REFUSED),
    ];
    // Rounds take turns, so that a noisy moment does not fall on one side alone.
    let rounds: Vec<Vec<Measured>> = (0..ROUNDS)
        .map(|_| {
            loads
                .iter()
                .map(|load| load.run(&certificate, REQUESTS))
                .collect()
        })
        .collect();
    let cpu = |at: usize| median(rounds.iter().map(|round| round[at].cpu).collect());
    let p99 = |at: usize| median(rounds.iter().map(|round| round[at].p99).collect());
    let size = refusals[1][0].len() as f64 / 1000.0;
    ratio(
        &format!("CPU for an explained refusal, logging on ({size:.1} kB review)"),
        "µs",
        cpu(1),
        ("floor", cpu(0)),
        Some(2.5),
    );
    let size = short[0].len() as f64 / 1000.0;
    let measure = format!("The same for a {size:.1} kB review");
    ratio(&measure, "µs", cpu(7), ("floor", cpu(6)), Some(3.0));
    let measure = "The same, with a status that the cache has not read";
    ratio(measure, "µs", cpu(10), ("floor", cpu(6)), None);
    ratio(
        "CPU for a controller's write",
        "µs",
        cpu(2),
        ("floor", cpu(0)),
        Some(1.5),
    );
    ratio(
        "CPU for a cosmetic write",
        "µs",
        cpu(3),
        ("floor", cpu(0)),
        Some(1.5),
    );
    ratio(
        "CPU for a refusal at 10,000 clusters",
        "µs",
        cpu(5),
        ("10 clusters", cpu(4)),
        Some(1.2),
    );
    let measure = "CPU for a refusal under 1,000 policies";
    ratio(measure, "µs", cpu(9), ("100 policies", cpu(8)), None);
    ratio(
        "p99 of a refusal at full load",
        "µs",
        p99(1),
        ("floor", p99(0)),
        None,
    );
    ratio(
        "p99 of a controller's write at full load",
        "µs",
        p99(2),
        ("floor", p99(0)),
        None,
    );
    amount(
        "Peak memory at 10,000 clusters, from a file",
        "MiB",
        large.memory,
        300.0,
    );
    ratio(
        "Time to ready at 10,000 clusters, from files",
        "s",
        large.seconds_to_ready,
        ("1,000", medium.seconds_to_ready),
        Some(10.0),
    );
}
