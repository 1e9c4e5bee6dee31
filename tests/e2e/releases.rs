//! What earlier releases printed and stored, in `tests/releases`, still holds.

use std::path::PathBuf;

use serde_json::Value;

use crate::support::*;

const RELEASES: [Release; 2] = [Release("d0d1f03"), Release("9f20f65")];

/// Its commit.
#[derive(Clone, Copy, Debug)]
struct Release(&'static str);

impl Release {
    fn folder(self) -> PathBuf {
        repository("tests/releases").join(self.0)
    }

    fn read(self, name: &str) -> String {
        std::fs::read_to_string(self.folder().join(name)).unwrap()
    }

    fn run(self, line: &str) -> Output {
        binary()
            .current_dir(self.folder())
            .args(line.split(' '))
            .run()
    }
}

/// The first place at which `now` lacks something of `then`. Wording may change, and keys be added.
fn lost(then: &Value, now: &Value, place: &str) -> Option<String> {
    let is_wording = ["message", "text", "markdown", "lastMessage"]
        .iter()
        .any(|ending| place.ends_with(ending));
    match (then, now) {
        // SARIF lists every rule, and points into that list.
        _ if place.ends_with("driver") || place.ends_with("ruleIndex") => None,
        (Value::String(_), Value::String(_)) if is_wording => None,
        (Value::Object(then), _) => {
            (then.iter()).find_map(|(key, then)| lost(then, &now[key], &format!("{place}.{key}")))
        }
        (Value::Array(then), Value::Array(now)) if then.len() == now.len() => {
            (then.iter().zip(now)).find_map(|(then, now)| lost(then, now, place))
        }
        _ => (then != now).then(|| format!("{place} was {then}, and is {now}")),
    }
}

#[test]
fn their_commands_give_the_same_exit_codes_and_json() {
    for release in RELEASES {
        for recorded in release.read("commands.jsonl").lines() {
            let recorded: Value = serde_json::from_str(recorded).unwrap();
            let line = recorded["line"].as_str().unwrap();
            let output = release.run(line);
            assert_eq!(recorded["code"], output.code.unwrap(), "{output:#?}");
            let printed = serde_json::from_str(&output.stdout).unwrap();
            assert_eq!(
                lost(&recorded["printed"], &printed, ""),
                None,
                "{release:?} {line}"
            );
        }
    }
}

#[test]
fn their_flags_are_all_there() {
    for release in RELEASES {
        for line in release.read("flags.txt").lines() {
            let (command, flags) = line.split_once(' ').unwrap();
            let help = release.run(&format!("{command} --help")).ok();
            let words: Vec<_> = help.split([' ', ',', '\n']).collect();
            let gone: Vec<_> = flags
                .split(' ')
                .filter(|flag| !words.contains(flag))
                .collect();
            assert!(gone.is_empty(), "{command} has lost {gone:?}");
        }
    }
}

/// The first release hid one value of this object that is now shown, and showed one that is now hidden.
#[test]
fn their_snapshots_still_tell_an_edit_from_none() {
    for release in RELEASES {
        let scratch = Scratch::new();
        let check = |manifest: String| {
            let file = scratch.write("edit.yaml", manifest);
            release.run(&format!(
                "check --state snapshot.yaml -f {}",
                file.display()
            ))
        };
        let manifest = release.read("inputs/bootstrap.yaml");
        assert!(check(manifest.clone()).ok().contains("1 allowed"));
        for (old, new) in [
            ("hunter2", "hunter3"),
            ("/data", "/other"),
            ("Files: 5", "Files: 6"),
        ] {
            let output = check(manifest.replace(old, new));
            assert!(output.stdout.contains("[cluster-upgrading]"), "{output:#?}");
            assert!(!output.stdout.contains("hunter"), "{output:#?}");
        }
    }
}

#[test]
fn their_policies_holds_record_and_metrics_still_work() {
    RELEASES.into_iter().for_each(assert_stored_objects_work);
}

fn assert_stored_objects_work(release: Release) {
    let cluster = Cluster::builder().start();
    cluster.install("manifests");
    // Holds lapse and the record forgets, so their times are moved to the present.
    let refusals: Value = serde_json::from_str(&release.read("refusals.json")).unwrap();
    let then = &refusals["refusals"][0]["lastTime"].as_str().unwrap()[..19];
    let now = format!("{:.0}", jiff::Timestamp::now());
    let that_day = regex::Regex::new(&format!("{}T[0-9:]{{8}}", &then[..10])).unwrap();
    let renew =
        |text: &str| (that_day.replace_all(text, &now[..19])).replace(&then[..10], &now[..10]);
    for object in renew(&release.read("stored.jsonl")).lines() {
        cluster.kubectl_with("create -f -", object).ok();
    }
    let guard = cluster.guard(&[]);

    let printed = cluster
        .binary()
        .args(["refusals", "-o", "json"])
        .run()
        .json();
    let recorded = serde_json::from_str(&renew(&refusals.to_string())).unwrap();
    assert_eq!(lost(&recorded, &printed, ""), None);

    let scale = "scale nodepool.hypershift.openshift.io/workers --replicas 9";
    cluster.load(&fixtures::hosted("4.15.33", "4.15.33", "4.15.33"));
    let held = eventually("the hold", || {
        cluster.kubectl(scale).when(|reply| reply.is_denied("held"))
    });
    assert!(held.stderr.contains("kernel patching"), "{held:#?}");
    let team = cluster.namespace("team");
    team.load(&fixtures::hosted("4.15.33", "4.15.33", "4.15.14"));
    team.kubectl(scale).warned("pool-upgrading");
    assert_eq!(guard.metric("upgrade_guard_invalid_policies", &[]), 0.0);

    let values = regex::Regex::new(r#"="[^"]*"| .*"#).unwrap();
    eventually("every metric with its labels", || {
        let served = http_get(guard.probe_port, "/metrics").unwrap().1;
        let served: Vec<_> = served
            .lines()
            .map(|line| values.replace_all(line, ""))
            .collect();
        let recorded = release.read("metrics.txt");
        let gone = recorded
            .lines()
            .find(|name| !served.iter().any(|metric| metric == name));
        gone.map_or(Ok(()), |name| Err(name.to_owned()))
    });
}
