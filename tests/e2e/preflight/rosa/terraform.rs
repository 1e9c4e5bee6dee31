//! `check --terraform-plan`.

use super::*;

const PLAN: &str = include_str!("plan.json");
const ADDRESS: &str = r#"module.rosa.rhcs_hcp_machine_pool.workers["a"]"#;

/// Checks the incident's plan, with `patches` merged into the pool's change.
fn run(flags: &[&str], patches: &[Value]) -> Output {
    let mut plan: Value = serde_json::from_str(PLAN).unwrap();
    for patch in patches {
        json_patch::merge(&mut plan["resource_changes"][0]["change"], patch);
    }
    let output = check(flags, &plan.to_string());
    assert!(
        !(output.stdout.clone() + &output.stderr).contains("do-not-print"),
        "{output:#?}"
    );
    output
}

fn check(flags: &[&str], plan: &str) -> Output {
    binary()
        .args(["check", "--terraform-plan", "-"])
        .args(flags)
        .run_with(plan)
}

#[track_caller]
fn judge(patches: &[Value]) -> Judgement {
    Judgement::of(&run(&["-o", "json"], patches))
}

fn both(values: Value) -> Value {
    json!({"before": values, "after": values})
}

fn settled() -> Value {
    both(json!({"current_version": "4.15.33"}))
}

#[test]
fn the_incident_is_refused_by_its_address() {
    judge(&[])
        .is(&["deny pool-upgrading"])
        .says(&format!(
            "{ADDRESS} is upgrading from 4.15.14 to 4.15.33, so replicas cannot change"
        ))
        .says("upgrade-guard rosa wait machinepool -c 2e4kq7 workers-1 --version 4.15.33")
        .says("--override")
        .omits("kubectl");
    for format in ["text", "sarif", "github"] {
        let output = run(&["-o", format], &[]);
        assert!(
            output.code == Some(1) && output.stdout.contains("rhcs_hcp_machine_pool.workers"),
            "{output:#?}"
        );
    }
    Judgement::of(&run(&["-o", "json", "--override", "out of room"], &[]))
        .is(&["warn pool-upgrading"]);
    judge(&[settled()]).is(&[]);
    for actions in [
        json!(["create"]),
        json!(["delete"]),
        json!(["delete", "create"]),
        json!(["no-op"]),
    ] {
        judge(&[json!({"actions": actions})]).is(&[]);
    }
}

#[test]
fn no_format_claims_that_an_upgrade_replaces_nothing() {
    let upgrade = [settled(), json!({"after": {"version": "4.15.34"}})];
    for format in ["text", "markdown", "json"] {
        let text = run(&["-o", format], &upgrade).ok();
        assert!(
            !text.contains("no machine") && !text.contains("impact"),
            "{text}"
        );
    }
}

#[test]
fn the_two_versions_say_what_the_pool_is_doing() {
    let asks = |version: &str| json!({"after": {"version": version, "replicas": 2}});
    judge(&[asks("4.15.34")]).is(&["deny pool-upgrading"]);
    judge(&[settled(), asks("4.16.2")]).is(&[]);
    judge(&[settled(), asks("4.15.20")]).is(&["deny version-downgrade"]);
    // Upgraded in the console since, or never given a version.
    judge(&[both(json!({"current_version": "4.16.2"}))]).is(&[]);
    judge(&[both(json!({"version": null}))]).is(&[]);
    judge(&[json!({"after": {"replicas": 2, "auto_repair": false}})]).is(&["warn pool-upgrading"]);
}

#[test]
fn a_description_outranks_the_plan() {
    let scratch = Scratch::new();
    let with = |description: Value, patches: &[Value]| {
        let file = scratch.write("pool.json", pool(&description).to_string());
        Judgement::of(&run(
            &["-o", "json", "--rosa-pool", file.to_str().unwrap()],
            patches,
        ))
    };
    let unversioned = [both(json!({"version": null}))];
    with(json!({}), &unversioned).is(&["deny pool-upgrading"]);
    with(
        json!({"href": "/api/clusters_mgmt/v1/clusters/other/node_pools/workers-1"}),
        &unversioned,
    )
    .is(&[]);
    with(json!({"scheduledUpgrade": null}), &[]).is(&[]);
}

#[test]
fn fixed_fields_are_compared_as_the_provider_compares_them() {
    let after = |aws: Value| [settled(), json!({"after": {"aws_node_pool": aws}})];
    for (aws, line) in [
        (
            json!({"instance_type": "m7i.2xlarge"}),
            r#"aws_node_pool.instance_type: "m7i.xlarge" -> "m7i.2xlarge""#,
        ),
        (json!({"disk_size": 500}), "disk_size: 300 -> 500"),
        (json!({"tags": {"team": null}}), "tags.team"),
        (json!({"additional_security_group_ids": ["sg-1"]}), "sg-1"),
    ] {
        judge(&after(aws))
            .is(&["deny immutable-change"])
            .says(line)
            .omits("--override");
    }
    judge(&after(json!({"tags": null, "use_spot_instances": false}))).is(&[]);
    let moved = [settled(), json!({"after": {"subnet_id": "subnet-1"}})];
    Judgement::of(&run(&["-o", "json", "--override", "try"], &moved))
        .is(&["deny immutable-change"]);
}

#[test]
fn an_unknown_value_is_a_change_only_where_the_user_supplies_it() {
    let unknown = |after: Value, mask: Value| json!({"after": after, "after_unknown": mask});
    let disk = unknown(
        json!({"aws_node_pool": {"disk_size": null}}),
        json!({"aws_node_pool": {"disk_size": true}}),
    );
    judge(&[settled(), disk]).is(&[]);
    judge(&[unknown(
        json!({"replicas": null}),
        json!({"replicas": true}),
    )])
    .is(&["deny pool-upgrading"])
    .says("known after apply");
    let subnet = run(
        &[],
        &[
            settled(),
            unknown(json!({"subnet_id": null}), json!({"subnet_id": true})),
        ],
    );
    assert!(
        subnet.succeeded() && subnet.stderr.contains("subnet_id is not known"),
        "{subnet:#?}"
    );
}

#[test]
fn what_the_plan_calls_sensitive_is_hidden() {
    let secret = json!({
        "after": {"aws_node_pool": {"tags": {"owner": "do-not-print", "do-not-print": ""}}, "tuning_configs": ["do-not-print"]},
        "after_sensitive": {"aws_node_pool": {"tags": true}, "tuning_configs": [true], "cluster": true},
    });
    judge(&[secret, both(json!({"cluster": "do-not-print"}))])
        .says("aws_node_pool.tags: (hidden) -> (hidden)");
}

#[test]
fn another_document_is_not_a_harmless_plan() {
    fails(
        &check(&[], r#"{"format_version": "1.0", "values": {}}"#),
        "not a plan",
    );
    fails(
        &check(&[], r#"{"errored": true, "resource_changes": []}"#),
        "did not finish",
    );
    fails(
        &check(&[], "{\"@level\": \"info\"}\n{\"@level\": \"info\"}"),
        "terraform show -json",
    );
    fails(&check(&[], &PLAN[..400]), "<stdin>:");
    fails(
        &run(&[], &[json!({"before": null})]),
        "resource_changes[0] has no change.before",
    );
    assert!(
        check(&[], r#"{"planned_values": {}}"#)
            .ok()
            .starts_with("0 ROSA machine pools")
    );
}
