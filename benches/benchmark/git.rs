//! Plans from Git alone: of a repository of many clusters, and of a commit that edits many pools.

use std::process::Command;
use std::time::Instant;

use serde_json::{Value, json};

use crate::support::{Run, Scratch, binary};
use crate::{amount, fleet, median, ratio};

/// A repository with the class and `clusters`, each in a file of its own, all committed.
fn repository(clusters: &[Value]) -> Scratch {
    let scratch = Scratch::new();
    let class = [fleet::class()].into_iter().chain(fleet::class_templates());
    class
        .chain(clusters.iter().cloned())
        .for_each(|object| save(&scratch, object));
    let script =
        "git init -q && git add -A && git -c user.name=a -c user.email=a@example.com commit -qm a";
    let mut shell = Command::new("sh");
    shell
        .args(["-c", script])
        .current_dir(scratch.path(""))
        .run()
        .ok();
    scratch
}

fn save(scratch: &Scratch, mut object: Value) {
    object.as_object_mut().unwrap().remove("status");
    let [kind, name] =
        [&object["kind"], &object["metadata"]["name"]].map(|text| text.as_str().unwrap());
    scratch.write(
        &format!("{kind}/{name}.yaml"),
        serde_saphyr::to_string(&object).unwrap(),
    );
}

fn cluster(number: usize) -> Value {
    fleet::cluster(&fleet::namespace(number), number).swap_remove(0)
}

/// Saves `edited`, and gives the seconds that the plan takes, which must have this many entries.
fn plan(scratch: &Scratch, edited: impl IntoIterator<Item = Value>, entries: usize) -> f64 {
    edited.into_iter().for_each(|object| save(scratch, object));
    seconds(scratch, "-f . --base-ref HEAD", "replace", entries)
}

fn seconds(scratch: &Scratch, flags: &str, effect: &str, entries: usize) -> f64 {
    let time = |_| {
        let mut check = binary();
        check.args(["check", "-o", "json"]).args(flags.split(' '));
        let started = Instant::now();
        let output = check.current_dir(scratch.path("")).run();
        let seconds = started.elapsed().as_secs_f64();
        let wanted = format!(r#""effect": "{effect}""#);
        assert_eq!(output.ok().matches(&wanted).count(), entries);
        seconds
    };
    median((0..3).map(time).collect())
}

fn namespace_deletion(clusters: usize) -> f64 {
    let scratch = Scratch::new();
    let state: Value = (0..clusters)
        .flat_map(|number| fleet::cluster("all", number))
        .collect();
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "all"}});
    scratch.write("state.json", state.to_string());
    scratch.write("namespace.json", namespace.to_string());
    let flags = "--delete namespace.json --state state.json";
    seconds(&scratch, flags, "delete", 3 * clusters)
}

pub fn run() {
    let upgraded = |mut cluster: Value| {
        cluster["spec"]["topology"]["version"] = "v1.34.2".into();
        cluster
    };
    let [small, large] = [100, 1000].map(|count| {
        let clusters: Vec<_> = (0..count).map(cluster).collect();
        let scratch = repository(&clusters);
        let one = plan(&scratch, [upgraded(cluster(1))], 3);
        (
            one,
            plan(&scratch, clusters.into_iter().map(upgraded), 3 * count),
        )
    });
    amount(
        "A plan from Git: 1 of 1,000 clusters is upgraded",
        "s",
        large.0,
        2.0,
    );
    amount("A plan from Git: all 1,000 are upgraded", "s", large.1, 2.0);
    ratio(
        "The same",
        "s",
        large.1,
        ("100 clusters", small.1),
        Some(12.0),
    );

    let [small, large] = [100, 1000].map(namespace_deletion);
    let measure = "`check` of the deletion of a Namespace with 1,000 clusters";
    ratio(measure, "s", large, ("100 clusters", small), Some(12.0));

    let [small, large] = [100, 1000].map(|count| {
        let in_zone = |zone: &str| {
            let pool = |number| json!({"name": format!("md-{number}"), "class": "worker", "replicas": 5, "failureDomain": zone});
            let mut cluster = cluster(1);
            cluster["spec"]["topology"]["workers"]["machineDeployments"] = (0..count).map(pool).collect();
            cluster
        };
        plan(&repository(&[in_zone("a")]), [in_zone("b")], count)
    });
    let measure = "A plan from Git: each of 1,000 pools in one topology is edited";
    ratio(measure, "s", large, ("100 pools", small), Some(12.0));
}
