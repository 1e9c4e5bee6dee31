//! `preflight --juju-status`.

use super::*;

const ABORTED: &str = include_str!("aborted.json");
const MACHINE: &str = "/machines/3";
const CONTAINER: &str = "/machines/3/containers/3~1lxd~12";
const UNIT: &str = "/applications/postgresql/units/postgresql~11";
const SUBORDINATE: &str = "/applications/postgresql/units/postgresql~11/subordinates/telegraf~15";

fn run(flags: &str, status: &str) -> Output {
    let mut command = binary();
    command.args(["preflight", "--juju-status", "-", "-o", "json"]);
    command.args(flags.split_whitespace()).run_with(status)
}

/// Judges the sample once it is repaired, and then changed by `patch` at `pointer`.
#[track_caller]
fn judge(flags: &str, patches: &[(&str, Value)]) -> Judgement {
    let mut status: Value = serde_json::from_str(ABORTED).unwrap();
    let repairs = [
        ("/model/model-status", json!({"message": null})),
        (
            CONTAINER,
            json!({"juju-status": {"current": "started", "message": null}}),
        ),
        ("/machines/4", json!({"juju-status": {"version": "2.9.51"}})),
        (
            SUBORDINATE,
            json!({"juju-status": {"current": "executing"}}),
        ),
    ];
    for (pointer, patch) in repairs.iter().chain(patches) {
        json_patch::merge(status.pointer_mut(pointer).unwrap(), patch);
    }
    Judgement::of(&run(flags, &status.to_string()))
}

#[test]
fn the_incident_names_each_agent_and_the_log_that_has_the_rest() {
    Judgement::of(&run("", ABORTED))
        .is(&[
            "deny unhealthy-nodes",
            "deny version-skew",
            "warn migration-in-progress",
        ])
        .says("container 3/lxd/2: agent is down")
        .says("subordinate telegraf/5: agent is lost")
        .says("machine 4: agent runs 2.9.46")
        .says("juju debug-log -m east:controller --replay")
        .omits("postgresql/1");
    judge("--to 3.6.4", &[]).is(&[]);
}

#[test]
fn only_a_busy_model_is_migrating() {
    let with = |current: &str, message: &str| {
        judge(
            "",
            &[(
                "/model/model-status",
                json!({"current": current, "message": message}),
            )],
        )
    };
    with("busy", "migrating: exporting model").is(&["deny migration-in-progress"]);
    with("busy", "migrating: aborted, removing model").is(&["deny migration-in-progress"]);
    with("available", "migrating: aborted, removing model")
        .is(&["warn migration-in-progress"])
        .omits("debug-log");
    with("busy", "rotating credentials").is(&[]);
}

#[test]
fn each_precheck_names_its_subject_and_reason() {
    let unreadable = json!({"status-error": "no \u{1b}[2J reply"});
    for (pointer, patch, line) in [
        (
            MACHINE,
            json!({"juju-status": {"current": "pending"}}),
            "machine 3: agent is pending",
        ),
        (
            MACHINE,
            json!({"juju-status": null}),
            "machine 3: agent reports no status",
        ),
        (
            MACHINE,
            json!({"juju-status": {"life": "dying"}}),
            "machine 3: it is dying",
        ),
        (
            CONTAINER,
            json!({"machine-status": {"current": "stopped"}}),
            "3/lxd/2: instance is stopped",
        ),
        (
            UNIT,
            json!({"upgrading-from": "ch:postgresql-12"}),
            "postgresql/1: still upgrading",
        ),
        (
            UNIT,
            json!({"juju-status": unreadable}),
            "postgresql/1: Juju could not read",
        ),
        (
            SUBORDINATE,
            unreadable.clone(),
            r"telegraf/5: Juju could not read its status (no \u001b[2J",
        ),
        (
            "/applications/telegraf",
            json!({"life": "dying"}),
            "application telegraf: it is dying",
        ),
        (
            "/model/model-status",
            json!({"life": "dying"}),
            "model shop: it is dying",
        ),
    ] {
        judge("", &[(pointer, patch)])
            .is(&["deny unhealthy-nodes"])
            .says(line);
    }
    let failed_hook = json!({"workload-status": {"current": "error"}});
    judge("", &[(UNIT, failed_hook)]).is(&["warn unhealthy-nodes"]);
}

#[test]
fn a_units_version_counts_only_on_machines() {
    let behind = (UNIT, json!({"juju-status": {"version": "2.9.50"}}));
    judge("", std::slice::from_ref(&behind)).is(&["deny version-skew"]);
    judge("", &[behind, ("/model", json!({"type": "caas"}))]).is(&[]);
}

#[test]
fn the_target_controller_must_be_new_enough() {
    judge("--to 2.9.51", &[]).is(&[]);
    judge("--to 2.9.50", &[]).is(&["deny version-downgrade"]);
    judge("--to 2.9", &[]).is(&["warn version-downgrade"]);
    judge("--from 2.9.53 --to 2.9.51", &[]).is(&[]);
    judge("--from 3.1.0 --to 2.9.51", &[]).is(&["deny version-downgrade"]);
    let at = |version: &str| {
        [(
            "",
            json!({"model": {"version": version}, "machines": null, "applications": null}),
        )]
    };
    judge("--to 3.6.4.1", &at("2.9.43")).is(&[]);
    judge("--to 3.6.4", &at("2.9.42")).is(&["deny version-skip"]);
}

#[test]
fn a_null_is_an_absent_key() {
    let status =
        r#"{"model": {"name": "shop", "model-status": {"message": null}}, "machines": null}"#;
    Judgement::of(&run("", status)).is(&[]);
}

#[test]
fn another_document_is_not_a_healthy_model() {
    fails(
        &run("", r#"{"shop": {"name": "admin/shop"}}"#),
        "not the output of `juju status",
    );
    fails(
        &run("", r#"{"model": {"name": "shop"}, "machines": {"3": 7}}"#),
        "machines.3",
    );
    fails(
        &run("--to 3.6.4", r#"{"model": {"name": "shop"}}"#),
        "model.version",
    );
    fails(&run("", &ABORTED[..200]), ":");
}

#[test]
#[ignore = "needs ../shared"]
fn the_reference_samples_read_as_described() {
    let read = |name: &str| std::fs::read_to_string(shared("domain/juju").join(name)).unwrap();
    Judgement::of(&run("", &read("status-migrating.json"))).is(&["deny migration-in-progress"]);
    Judgement::of(&run("", &read("status-aborted.json")))
        .is(&[
            "deny unhealthy-nodes",
            "deny version-skew",
            "warn migration-in-progress",
            "warn unhealthy-nodes",
        ])
        .says("container 0/lxd/0: agent is down")
        .says("subordinate containerd/0: agent is lost")
        .says("machine 1: agent runs 2.9.45")
        .says("unit etcd/0: workload is in error");
    fails(&run("", &read("show-model-aborted.json")), "juju status");
}
