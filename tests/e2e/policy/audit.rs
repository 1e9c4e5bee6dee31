//! `audit`, from saved state and from a cluster.

use super::*;

/// Two hours on, when whatever the fixtures started has stalled.
pub fn later() -> String {
    format!("--now={}", hours_from_now(2))
}

/// One pool that has stalled, one left behind, and one that trails too far.
fn troubled() -> String {
    let left_behind = fixtures::node_pool("left-behind", "4.18.3", "4.18.1")
        .replace("status: 'True'", "status: 'False'");
    fixtures::hosted("4.18.3", "4.18.3", "4.18.1")
        + &left_behind
        + &fixtures::node_pool("ancient", "4.14.9", "4.14.9")
}

fn audit(state: &str, format: &str) -> Output {
    binary()
        .args(["audit", "--state=-", &later(), "-o", format])
        .run_with(state)
}

fn findings(results: &Value) -> Vec<String> {
    let mut found = Vec::new();
    for result in results["results"].as_array().unwrap() {
        for finding in result["findings"].as_array().unwrap() {
            found.push(format!(
                "{} {}",
                text(&result["object"]["name"]),
                text(&finding["rule"])
            ));
        }
    }
    found
}

const FOUND: [&str; 3] = [
    "ancient version-skew",
    "left-behind version-drift",
    "workers upgrade-stalled",
];

#[test]
fn every_format_shows_what_is_wrong_and_exits_1() {
    for format in ["table", "text", "json", "sarif", "html"] {
        let output = audit(&troubled(), format);
        assert_eq!(output.code, Some(1), "{output:#?}");
        assert_holds(
            &output.stdout,
            &[
                "version-skew",
                "version-drift",
                "upgrade-stalled",
                "NodePool default/left-behind",
            ],
        );
    }
    assert_eq!(
        findings(&serde_json::from_str(&audit(&troubled(), "json").stdout).unwrap()),
        FOUND
    );
    let table = audit(&troubled(), "table").stdout;
    assert!(
        table.starts_with("ACTION   RULE              FINDING\n"),
        "{table}"
    );
    assert!(table.ends_with("\n3 findings in 4 objects.\n"), "{table}");
}

#[test]
fn the_page_shows_a_cluster_with_all_the_versions_that_its_members_run() {
    let page = audit(&troubled(), "html").stdout;
    assert_holds(
        &page,
        &[r#""to":"4.14.9""#, r#""from":"4.18.1""#, r#""to":"4.18.3""#],
    );
}

#[test]
fn a_sound_fleet_exits_0() {
    let sound = fixtures::hosted("4.18.3", "4.17.9", "4.17.9");
    assert_eq!(audit(&sound, "table").ok(), "0 findings in 2 objects.\n");
}

#[test]
fn a_live_cluster_gives_the_same_findings_for_its_namespace_alone() {
    let ns = Cluster::shared().namespace("policy-audit");
    ns.load(&troubled());
    let audit = |flags: &[&str]| ns.binary().args(["audit", &later()]).args(flags).run();
    let found = audit(&["-o", "json", "-n", "policy-audit"]);
    assert_eq!(
        findings(&serde_json::from_str(&found.stdout).unwrap()),
        FOUND
    );
    assert_holds(
        &audit(&["-n", "kube-public"]).ok(),
        &["0 findings", "-A scans every namespace"],
    );
}
