//! `upgrade-guard rosa`, round a stand-in for `rosa`.

use std::process::Command;

use super::*;

const SCALE: &str = "edit machinepool --cluster=prod --replicas 3 workers-1";

/// A customer's shell, in which `rosa` is the stand-in.
struct Shell(Scratch);

impl Shell {
    fn with(patch: Value) -> Self {
        let shell = Self(Scratch::new());
        shell.0.write("pool.json", pool(&patch).to_string());
        shell
    }

    fn in_state(state: &str) -> Self {
        Self::with(json!({"scheduledUpgrade": {"state": state}}))
    }

    fn run(&self, line: &str) -> Output {
        let program = std::path::Path::new(env!("CARGO_BIN_EXE_upgrade-guard"));
        let stand_in = repository("tests/e2e/preflight/rosa/stand-in");
        let path = format!(
            "{}:{}:/usr/bin:/bin",
            stand_in.display(),
            program.parent().unwrap().display()
        );
        let _ = std::fs::remove_file(self.0.path("rosa.log"));
        Command::new("/bin/sh")
            .args(["-c", line])
            .env("PATH", path)
            .current_dir(self.0.path(""))
            .run()
    }

    fn guard(&self, words: &str) -> Output {
        self.run(&format!("upgrade-guard rosa {words}"))
    }

    /// The arguments of the last command's edit, if it reached `rosa`.
    fn ran(&self) -> Option<Vec<String>> {
        let log = std::fs::read_to_string(self.0.path("rosa.log")).ok()?;
        Some(log.lines().map(str::to_owned).collect())
    }

    /// `refused`, `warned`, `ran` or `unjudged`, which the exit code and the stand-in must agree on.
    #[track_caller]
    fn outcome(&self, words: &str) -> &'static str {
        let output = self.guard(words);
        match (output.code, self.ran().is_some()) {
            (Some(0), true) if output.stderr.is_empty() => "ran",
            (Some(0), true) => "warned",
            (Some(1), false) => "refused",
            (Some(2), false) => "unjudged",
            _ => panic!("{output:#?}"),
        }
    }
}

#[track_caller]
fn advice<'a>(output: &'a Output, label: &str) -> &'a str {
    let mut lines = output.stderr.lines();
    lines
        .find_map(|line| line.trim().strip_prefix(label))
        .expect(&output.stderr)
        .trim()
}

#[test]
fn the_incident_is_refused_and_its_advice_runs_as_printed() {
    let shell = Shell::with(json!({}));
    let refused = shell.guard(&format!("{SCALE} --labels 'a=b c'"));
    assert_eq!((refused.code, shell.ran()), (Some(1), None));
    let headline = "[pool-upgrading] MachinePool prod/workers-1 is upgrading from 4.15.14 to 4.15.33, so --replicas cannot change yet";
    assert!(
        refused.stderr.contains(headline) && refused.stderr.contains("--replicas: 2 -> 3"),
        "{refused:#?}"
    );
    assert!(
        !refused.stderr.contains("kubectl") && !refused.stderr.contains("Git"),
        "{refused:#?}"
    );

    let overridden = shell.run(advice(&refused, "Override"));
    assert!(
        overridden.succeeded() && overridden.stderr.contains("Overridden"),
        "{overridden:#?}"
    );
    let own = SCALE.split(' ').chain(["--labels", "a=b c"]);
    assert_eq!(shell.ran().unwrap(), own.collect::<Vec<_>>());

    shell.0.write("next.json", pool(&upgraded()).to_string());
    assert!(
        shell
            .run(advice(&refused, "Wait"))
            .ok()
            .ends_with("runs 4.15.33\n")
    );
    let edited = shell.run(&format!("ROSA_EXIT=7 upgrade-guard rosa {SCALE}"));
    assert_eq!(
        (edited.code, &*edited.stdout),
        (Some(7), "INFO: Updated machine pool\n")
    );
}

#[test]
fn each_state_of_the_upgrade_has_its_verdicts() {
    let edit = |flags: &str| {
        format!("--now 2024-10-04T09:00:00Z edit machinepool -c prod workers-1 {flags}")
    };
    for (state, scale, rollout, repair) in [
        ("pending", "ran", "ran", "ran"),
        ("scheduled", "warned", "warned", "warned"),
        ("started", "refused", "refused", "warned"),
        ("delayed", "refused", "warned", "warned"),
        ("failed", "refused", "warned", "warned"),
        ("completed", "ran", "ran", "ran"),
        ("cancelled", "ran", "ran", "ran"),
        ("paused", "unjudged", "unjudged", "unjudged"),
    ] {
        let shell = Shell::in_state(state);
        let flags = [
            "--replicas=0",
            "--tuning-configs fast",
            "--max-surge 50% --autorepair=false",
        ];
        assert_eq!(
            flags.map(|flag| shell.outcome(&edit(flag))),
            [scale, rollout, repair],
            "{state}"
        );
    }
    for state in ["pending", "scheduled"] {
        let at = |time: &str| {
            Shell::in_state(state).outcome(&format!("--now 2024-10-04T{time}:00Z {SCALE}"))
        };
        assert_ne!(at("10:50"), "refused");
        assert_eq!([at("10:51"), at("11:30")], ["refused"; 2]);
    }
    let stalled = Shell::in_state("delayed").guard(SCALE).stderr;
    assert!(
        stalled.contains("has stalled") && stalled.contains("rosa create machinepool"),
        "{stalled}"
    );
}

#[test]
fn flags_are_read_as_rosa_reads_them() {
    let shell = Shell::with(json!({}));
    for (words, outcome) in [
        (
            "update machine-pools -cprod --machinepool workers-1 --replicas=3 -y",
            "refused",
        ),
        (
            "edit machinepool -c prod --enable-autoscaling workers-1 --max-replicas 5",
            "refused",
        ),
        (
            "edit machinepool -c prod workers-1 --replicas 2 --replicas 3 --region eu-west-1",
            "refused",
        ),
        (
            "edit machinepool -c prod workers-1 --replicas 3 --replicas 2",
            "warned",
        ),
        (
            "edit machinepool -c prod workers-1 --labels --replicas=3",
            "warned",
        ),
        ("edit machinepool -c prod workers-1", "unjudged"),
        (
            "edit machinepool -c prod workers-1 --labels a=b -i",
            "unjudged",
        ),
        (
            "edit machinepool -c prod workers-1 --replicas many",
            "unjudged",
        ),
        (
            "edit machinepool -c prod workers-1 --from-the-future",
            "unjudged",
        ),
        ("edit machinepool workers-1 --replicas 3", "unjudged"),
        ("edit cluster -c prod --private", "unjudged"),
    ] {
        assert_eq!(shell.outcome(words), outcome, "{words}");
    }
    assert_eq!(
        Shell::with(upgraded()).outcome("edit machinepool -c prod workers-1"),
        "ran"
    );
    let classic = json!({"kind": "MachinePool", "version": null, "scheduledUpgrade": null});
    assert_eq!(Shell::with(classic).outcome(SCALE), "ran");
}

#[test]
fn nothing_runs_when_the_pool_cannot_be_read() {
    let shell = Shell(Scratch::new());
    fails(&shell.guard(SCALE), "Not logged in");
    for (description, cause) in [
        ("ID: workers-1".to_owned(), "printed no JSON"),
        ("[]".to_owned(), "not NodePool"),
        (pool(&json!({"version": null})).to_string(), "version.id"),
        (
            pool(&json!({"scheduledUpgrade": {"state": "scheduled", "nextRun": "soon"}}))
                .to_string(),
            "nextRun",
        ),
    ] {
        shell.0.write("pool.json", description);
        fails(&shell.guard(SCALE), cause);
        assert_eq!(shell.ran(), None);
    }
    let alone = binary()
        .arg("rosa")
        .args(SCALE.split(' '))
        .env("PATH", shell.0.path(""))
        .run();
    fails(&alone, "cannot run `rosa`");
}

#[test]
fn a_policy_applies_as_it_does_in_the_webhook() {
    let shell = Shell::with(json!({}));
    for spec in ["{mode: warn}", "{rules: {pool-upgrading: warn}}"] {
        let head =
            "apiVersion: upgrade-guard.dev/v1alpha1\nkind: GuardPolicy\nmetadata: {name: own}";
        shell
            .0
            .write("policy.yaml", format!("{head}\nspec: {spec}"));
        assert_eq!(
            shell.outcome(&format!("--policy policy.yaml {SCALE}")),
            "warned",
            "{spec}"
        );
    }
}

#[test]
fn the_wait_succeeds_only_on_the_version() {
    const WAIT: &str = "wait machinepool -c prod workers-1";
    // As in the incident: the service ends the upgrade, and the pool has not moved.
    let shell = Shell::with(json!({}));
    shell.0.write(
        "next.json",
        pool(&json!({"scheduledUpgrade": {"state": "completed"}})).to_string(),
    );
    let lost = shell.guard(WAIT);
    assert!(
        lost.code == Some(1) && lost.stderr.contains("has not reached 4.15.33"),
        "{lost:#?}"
    );
    fails(&shell.guard(WAIT), "pass --version");

    let once = |shell: Shell| {
        shell
            .guard(&format!("{WAIT} --version 4.15.33 --timeout 0"))
            .code
    };
    assert_eq!(once(Shell::with(upgraded())), Some(0));
    assert_eq!(once(Shell::with(json!({}))), Some(1));
    assert_eq!(
        once(Shell::with(json!({"version": upgraded()["version"]}))),
        Some(1)
    );
    assert_eq!(Shell::in_state("failed").guard(WAIT).code, Some(1));
}
