//! `snapshot` hides secrets, and still lets `check` see them change.

use serde_json::json;

use super::{EXAMPLE, results};
use crate::support::*;

const TEMPLATE: &str = "
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata:
  name: plain
  annotations: {example.com/copy: '{\"was\": \"hunter0\"}', example.com/api-token: hunter1}
spec:
  template:
    spec:
      kubeadmConfigSpec:
        files: [{path: /etc/login, content: hunter2}]
        users: [{name: ops, passwd: hunter3}]
        clusterConfiguration:
          apiServer: {extraArgs: [{name: oidc-client-secret, value: hunter4}, {name: v, value: visible}]}
";

#[test]
fn secrets_are_left_out_and_their_edits_still_show() {
    let (ns, scratch) = (
        Cluster::shared_unguarded().namespace("snapshot-secrets"),
        Scratch::new(),
    );
    ns.apply("", TEMPLATE).ok();
    ns.kubectl("create secret generic login --from-literal password=hunter5")
        .ok();
    let dump = ns
        .kubectl("get kubeadmcontrolplanetemplates,secrets -o yaml")
        .ok();
    let dump = scratch.write("dump.yaml", dump);
    let live = ns
        .binary()
        .args(["snapshot", "-n", "snapshot-secrets"])
        .run()
        .ok();
    let of_dump = binary()
        .args(["snapshot", "-o", "json", "--state"])
        .arg(&dump)
        .run()
        .ok();
    for snapshot in [&live, &of_dump] {
        let leaks = |line: &&str| line.contains("hunter") || line.contains("aHVudGVy");
        assert_eq!(snapshot.lines().find(leaks), None);
        assert!(snapshot.contains("visible"));
    }
    for state in [
        dump,
        scratch.write("live.yaml", live),
        scratch.write("of-dump.json", of_dump),
    ] {
        let verdict = |manifest: &str| {
            let mut check = binary();
            check.args([
                "check",
                "-f",
                "-",
                "-o",
                "json",
                "-n",
                "snapshot-secrets",
                "--state",
            ]);
            results(check.arg(&state).run_with(manifest))[0]["verdict"].clone()
        };
        assert_eq!(verdict(TEMPLATE), "allow");
        assert_eq!(verdict(&TEMPLATE.replace("hunter2", "other")), "deny");
    }
}

#[test]
fn a_secret_in_a_list_key_is_left_out_of_the_field_owners() {
    let mut stored = objects(TEMPLATE).remove(0);
    let owned = json!({r#"k:{"name":"oidc-client-secret","value":"hunter4"}"#: {"f:value": {}}});
    let path = [
        "extraArgs",
        "apiServer",
        "clusterConfiguration",
        "kubeadmConfigSpec",
        "spec",
        "template",
        "spec",
    ];
    let owned = path
        .iter()
        .fold(owned, |set, field| json!({format!("f:{field}"): set}));
    stored["metadata"]["managedFields"] =
        json!([{"manager": "flux", "operation": "Apply", "fieldsV1": owned}]);
    let snapshot = binary()
        .args(["snapshot", "--state", "-"])
        .run_with(&stored.to_string())
        .ok();
    assert!(
        !snapshot.contains("hunter") && snapshot.contains("k:{"),
        "{snapshot}"
    );

    let scratch = Scratch::new();
    let mut check = binary();
    check
        .args(["check", "-f", "-", "--state"])
        .arg(scratch.write("state.yaml", snapshot));
    assert_eq!(check.run_with(TEMPLATE).code, Some(0));
    assert_eq!(
        check.run_with(&TEMPLATE.replace("hunter4", "other")).code,
        Some(1)
    );
}

#[test]
fn a_snapshot_reads_as_its_source_does() {
    let snapshot = binary().arg("snapshot").args(EXAMPLE).run().ok();
    let again = binary()
        .args(["status", "--state", "-"])
        .args(&EXAMPLE[2..])
        .run_with(&snapshot);
    assert_eq!(again.ok(), binary().arg("status").args(EXAMPLE).run().ok());

    let empty = binary()
        .args([
            "snapshot",
            "-n",
            "absent",
            "--state",
            "examples/state/hypershift.yaml",
        ])
        .run()
        .ok();
    assert_eq!(
        binary()
            .args(["status", "--state", "-"])
            .run_with(&empty)
            .ok(),
        "No clusters or pools.\n"
    );
}

#[test]
fn a_snapshot_says_when_and_where_it_was_taken() {
    let ns = Cluster::shared_unguarded().namespace("snapshot-age");
    for format in ["yaml", "json"] {
        let flags = [
            "snapshot",
            "-n",
            "snapshot-age",
            "--now",
            "2026-02-27T08:00:00Z",
            "-o",
            format,
        ];
        let taken = ns.binary().args(flags).run().ok();
        let copy = binary().args(["snapshot", "--state", "-"]).run_with(&taken);
        let mut check = binary();
        check.args([
            "check",
            "-f",
            "examples/edits",
            "-o",
            "json",
            "--state",
            "-",
        ]);
        let output = check.args(&EXAMPLE[2..]).run_with(&copy.ok());
        assert!(
            output
                .stderr
                .contains("taken 3d2h ago, at 2026-02-27T08:00:00Z, from "),
            "{output:#?}"
        );
        assert_eq!(output.json()["state"]["secondsOld"], 266_400);
    }
}
