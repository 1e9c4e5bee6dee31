//! What `check`, `status` and `wait` say about limits, windows and freezes.

use serde_json::{Value, json};

use crate::support::*;

const NOW: &str = "--now=2026-03-02T12:00:00Z";

/// HostedCluster `prod` in the namespace `c{at}`.
fn cluster(at: usize, asks: &str, runs: &str) -> String {
    let metadata = format!("{{name: prod, namespace: c{at}}}");
    fixtures::hosted_cluster(asks, runs).replace("{name: prod}", &metadata)
}

/// Runs the command on six clusters, of which the first is upgrading.
fn run(spec: &Value, words: &str, input: &str) -> Output {
    let asks = |at| if at == 0 { "4.15.33" } else { "4.15.14" };
    let fleet: String = (0..6).map(|at| cluster(at, asks(at), "4.15.14")).collect();
    let policy = json!({"apiVersion": "upgrade-guard.dev/v1alpha1", "kind": "GuardPolicy", "metadata": {"name": "fleet"}, "spec": spec});
    let scratch = Scratch::new();
    let state = scratch.write("state.yaml", format!("{fleet}---\n{policy}\n"));
    let mut command = binary();
    command
        .args(words.split(' '))
        .args([NOW, "--state"])
        .arg(state);
    command.run_with(input)
}

#[test]
fn status_and_wait_say_when_to_come_back() {
    let freeze = json!({"until": "2026-03-02T18:00:00Z", "reason": "audit\u{1b}[2J"});
    let window = json!({"schedule": "0 22 * * *", "duration": "2h", "timeZone": "Europe/Berlin"});
    let wait = "wait --to-start hostedcluster/prod -n c1";
    for (spec, said) in [
        (
            json!({"freezes": [freeze]}),
            r"until 2026-03-02T18:00:00Z (audit\u001b[2J)",
        ),
        (
            json!({"windows": [window]}),
            "2026-03-02T21:00:00Z (Mon 22:00 in Europe/Berlin)",
        ),
        (
            json!({"windows": [window], "freezes": [{"from": "2026-03-02T20:00:00Z", "until": "2026-03-05T00:00:00Z", "reason": "launch"}]}),
            "until 2026-03-05T00:00:00Z (launch)",
        ),
        (
            json!({"limits": {"clustersAtOnce": 1}}),
            "HostedCluster c0/prod is upgrading",
        ),
    ] {
        let status = run(&spec, "status -n c1", "").ok();
        assert!(status.contains(said), "{status}");
        let waited = run(&spec, wait, "");
        assert!(
            waited.code == Some(1) && waited.stdout.contains(said),
            "{waited:#?}"
        );
    }
    let open = json!({"limits": {"clustersAtOnce": 2}, "windows": [{"schedule": "@daily", "duration": "13h"}]});
    run(&open, wait, "").ok();
    let pace = &run(&open, "status -o json", "").json()["pace"][0];
    assert_eq!(pace["windowOpen"], true);
    assert_eq!(pace["slotsTakenBy"], json!(["HostedCluster c0/prod"]));
}

#[test]
fn a_commit_that_starts_too_many_is_reported_as_a_whole() {
    let commit: String = (0..6).map(|at| cluster(at, "4.15.33", "4.15.14")).collect();
    let check = |limit: u32, flags: &str| {
        let spec = json!({"limits": {"clustersAtOnce": limit}});
        run(&spec, &format!("check -f -{flags}"), &commit)
    };
    let json: Value = serde_json::from_str(&check(3, " -o json").stdout).unwrap();
    let results = json["results"].as_array().unwrap();
    let verdicts: Vec<_> = results.iter().map(|result| &result["verdict"]).collect();
    assert_eq!(
        verdicts,
        ["allow", "allow", "allow", "deny", "deny", "deny"]
    );

    let text = check(3, "");
    let whole = "rollouts in 5 clusters: 2 can start now, and 3 must wait";
    assert!(
        text.code == Some(1) && text.stderr.contains(whole),
        "{text:#?}"
    );
    assert!(results[3].to_string().contains(whole), "{json:#}");
    check(6, "").ok();
}
