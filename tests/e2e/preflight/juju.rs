//! `preflight --juju-status`.

use super::*;

const ABORTED: &str = include_str!("aborted.json");
const CONTROLLER_LOG: &str = include_str!("controller.log");
const MODEL_LOG: &str = include_str!("model.log");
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

fn with_log(log: &str) -> Output {
    let mut command = binary();
    command.args([
        "preflight",
        "-o",
        "json",
        "--juju-log",
        "-",
        "--juju-status",
    ]);
    command
        .arg(repository("tests/e2e/preflight/aborted.json"))
        .run_with(log)
}

#[test]
fn the_logs_name_each_agent_that_failed_with_its_cause() {
    for log in [
        [CONTROLLER_LOG, MODEL_LOG],
        [MODEL_LOG, CONTROLLER_LOG],
        [MODEL_LOG, ""],
    ] {
        Judgement::of(&with_log(&log.concat()))
            .says("aborted after container 3/lxd/2, machine 4 and subordinate telegraf/5 failed")
            .says("container 3/lxd/2: validation failed: failed to open API to target controller: dial tcp")
            .says("(unauthorized access) (logged at 09:40:10)")
            .says("unknown authority")
            // An earlier attempt, a retry that then succeeded, and another model's migration.
            .omits("no route to host")
            .omits("postgresql/1")
            .omits("wiki/0")
            .omits("debug-log");
    }
    Judgement::of(&with_log(CONTROLLER_LOG))
        .says("container 3/lxd/2: in the status, agent is down")
        .says("juju debug-log -m east:shop --replay");
}

#[test]
fn the_log_is_read_in_each_of_its_formats() {
    let cause = "validation failed: no route";
    let record = json!({
        "entity": "machine-4", "timestamp": "2026-03-01T08:40:14Z", "level": "ERROR",
        "module": "juju.worker.migrationminion", "message": cause,
    });
    for line in [
        format!(
            "machine-4: 2026-03-01 09:40:14.120 ERROR juju.worker.migrationminion worker.go:201 migration {cause}\r\n"
        ),
        format!("machine-4: 09:40:14 \u{1b}[91mERROR\u{1b}[0m juju.worker.migrationminion {cause}"),
        format!("machine-4:\u{a0}09:40:14\u{a0}ERROR juju.worker.migrationminion {cause}"),
        record.to_string(),
    ] {
        Judgement::of(&with_log(&line)).says(&format!("machine 4: {cause}"));
    }
    let silent = r#"machine-0: 09:55:00 ERROR juju.worker.migrationmaster.5b1c9e 2 agents failed to report in time for "quiescing" phase (including machines: 3,4)
machine-4: 09:41:00 ERROR juju.worker.dependency "api-caller" manifold worker returned unexpected error: no route"#;
    Judgement::of(&with_log(silent))
        .says("machine 3: it did not report in time; the log gives no cause")
        .says("machine 4: it did not report in time; \"api-caller\" manifold");
    fails(&with_log(ABORTED), "not the output of `juju debug-log`");
}

#[test]
fn a_charm_from_the_charm_store_cannot_go_to_3_1() {
    let from = |application| [("/applications/postgresql", application)];
    let by_url = from(json!({"charm": "cs:postgresql-208"}));
    judge("--to 3.0.3", &by_url).is(&[]);
    judge("--to 3.1.0", &by_url)
        .is(&["deny version-skew"])
        .says("juju refresh postgresql --switch ch:postgresql");
    judge("--to 3.6.4", &from(json!({"charm-origin": "charmstore"}))).is(&["deny version-skew"]);
    judge("--to 3.6.4", &from(json!({"charm-origin": "charmhub"}))).is(&[]);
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
            json!({"current": "destroying"}),
            "model shop: it is being destroyed",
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
    judge("--to 4.0.0", &at("2.9.51")).is(&["deny version-skip"]);
    judge("--to 4.0.0", &at("3.6.4")).is(&["warn version-skip"]);
    judge("--to 3.6.4", &at("3.6.4.1")).is(&["deny version-downgrade"]);
    judge("--to 3.6.4.1", &at("3.6.4.1")).is(&[]);
    let other_build = json!({"juju-status": {"version": "2.9.51.1"}});
    judge("", &[(MACHINE, other_build)]).is(&["deny version-skew"]);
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
