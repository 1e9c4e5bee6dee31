//! `hold` and `release`, against the guard on a real API server.

use std::process::Command;

use nix::sys::signal::Signal;

use super::*;

const POOL: &str = "machinedeployment.cluster.x-k8s.io/workers";
const SETTLED: (&str, &str) = ("v1.31.4", "v1.31.4");

/// A namespace with the settled Cluster `prod` and its pools `workers` and `batch`.
pub fn fleet(cluster: &Cluster, name: &str) -> Kubectl {
    let (ns, generation) = (cluster.namespace(name), cluster.generation);
    ns.load(&generation.standalone(SETTLED, SETTLED));
    ns.load(&generation.deployment("batch", SETTLED.0, "small"));
    ns.load(&generation.machine("batch-0", Some("batch"), SETTLED.0));
    ns
}

/// The built binary with these words, in `ns`'s namespace.
pub fn command(ns: &Kubectl, words: &str) -> Command {
    let mut command = ns.binary();
    command
        .args(words.split_whitespace())
        .args(["-n", &ns.namespace]);
    command
}

pub fn patch_pool(ns: &Kubectl, pool: &str, patch: &Value) -> Reply {
    let pools = format!(
        "/apis/cluster.x-k8s.io/v1beta2/namespaces/{}/machinedeployments",
        ns.namespace
    );
    ns.request("PATCH", &format!("{pools}/{pool}?dryRun=All"), patch)
}

pub fn scale(ns: &Kubectl, pool: &str) -> Reply {
    patch_pool(ns, pool, &json!({"spec": {"replicas": 4}}))
}

fn leases(ns: &Kubectl) -> Vec<Value> {
    let path = format!(
        "/apis/coordination.k8s.io/v1/namespaces/{}/leases",
        ns.namespace
    );
    ns.request("GET", &path, &Value::Null).ok()["items"]
        .as_array()
        .unwrap()
        .clone()
}

/// Starts `hold FLAGS -- sh -c SCRIPT` and waits for the script to run. It ends with `scratch`.
fn hold_around(ns: &Kubectl, flags: &str, script: &str, scratch: &Scratch) -> Process {
    let script = format!(r#"{script}; echo running; while [ -e "$0" ]; do sleep 0.1; done"#);
    let mut hold = command(ns, &format!("hold {flags}"));
    hold.args(["--", "sh", "-c", &script])
        .arg(scratch.write("go-on", ""));
    let process = Process::start(&mut hold, &scratch.path("log"));
    until("the command", || process.log().contains("running\n"));
    process
}

#[test]
fn a_pools_hold_stops_its_risky_edits_and_nothing_else() {
    let ns = fleet(Cluster::shared(), "hold-pool");
    let mut hold = command(&ns, &format!("hold {POOL} --for 2h"));
    hold.args(["--reason", "kernel \u{1b}[2J patch"]).run().ok();

    let denial = ns
        .kubectl(&format!("scale {POOL} --replicas 4"))
        .denied("held");
    assert!(
        denial.contains("operator") && denial.contains(r"kernel \u001b[2J patch"),
        "{denial}"
    );
    assert!(scale(&ns.as_user(FLUX), "workers").is_denied("held"));
    scale(&ns, "batch").ok();
    scale(&ns.as_user(CONTROLLER), "workers").ok();
    patch_pool(&ns, "workers", &json!({"spec": {"paused": true}})).ok();
    patch_pool(
        &ns,
        "workers",
        &json!({"metadata": {"annotations": {"team": "a"}}}),
    )
    .ok();
    until("status to show it", || {
        command(&ns, "status").run().ok().contains("patch")
    });

    let release = denial
        .lines()
        .find_map(|line| line.split_once("upgrade-guard release"));
    let words = release.expect(&denial).1.split_whitespace();
    ns.binary().arg("release").args(words).run().ok();
    eventually("the release", || {
        scale(&ns, "workers").succeeded().then_some(()).ok_or(())
    });
    assert_eq!(leases(&ns), [] as [Value; 0]);
}

#[test]
fn a_lease_in_one_namespace_cannot_freeze_another() {
    let [tenant, other] = ["hold-tenant", "hold-other"].map(|name| fleet(Cluster::shared(), name));
    command(&other, "hold cluster/prod").run().ok();
    let mut copy = leases(&other).remove(0);
    command(&other, "release cluster/prod").run().ok();
    copy["apiVersion"] = "coordination.k8s.io/v1".into();
    copy["kind"] = "Lease".into();
    copy["metadata"]["namespace"] = "hold-tenant".into();
    tenant.store(copy);
    command(&tenant, "hold").run().ok();

    assert!(scale(&tenant, "batch").is_denied("held"));
    until("the release", || scale(&other, "workers").succeeded());
}

#[test]
fn of_holders_that_race_one_wins_and_the_rest_are_told_who() {
    let ns = fleet(Cluster::shared(), "hold-race");
    let outputs = std::thread::scope(|scope| {
        let ns = &ns;
        let race = |job| {
            scope.spawn(move || command(ns, &format!("hold cluster/prod --holder {job}")).run())
        };
        ["job-a", "job-b", "job-c"]
            .map(race)
            .map(|thread| thread.join().unwrap())
    });
    let winner = leases(&ns)[0]["spec"]["holderIdentity"]
        .as_str()
        .unwrap()
        .to_owned();
    let told = |reply: &&Output| reply.code == Some(1) && reply.stderr.contains(&winner);
    assert_eq!(outputs.iter().filter(told).count(), 2, "{outputs:#?}");

    let second = command(&ns, "hold cluster/prod")
        .args(["--", "echo", "ran"])
        .run();
    assert_eq!((second.code, second.stdout.as_str()), (Some(1), ""));
    assert_eq!(leases(&ns).len(), 1);
}

#[test]
fn a_command_keeps_its_streams_and_its_exit_code() {
    let ns = fleet(Cluster::shared(), "hold-command");
    for (words, code, stdout) in [
        (&["sh", "-c", "cat; exit 7"][..], 7, "input"),
        (&["sh", "-c", "kill -KILL $$"], 137, ""),
        (&["./no-such-program"], 127, ""),
    ] {
        let output = command(&ns, "hold").arg("--").args(words).run_with("input");
        assert_eq!(
            (output.code, &*output.stdout),
            (Some(code), stdout),
            "{output:#?}"
        );
        assert_eq!(leases(&ns), [] as [Value; 0]);
    }
}

#[test]
fn signals_reach_the_command_and_the_hold_ends_with_it() {
    let ns = fleet(Cluster::shared(), "hold-signal");
    let scratch = Scratch::new();
    let traps = "trap 'echo poked' USR1; trap 'exit 42' TERM";
    let mut hold = hold_around(&ns, "cluster/prod", traps, &scratch);
    hold.signal(Signal::SIGUSR1);
    until("the first signal", || hold.log().contains("poked\n"));
    assert!(scale(&ns, "workers").is_denied("held"));
    hold.signal(Signal::SIGTERM);
    assert_eq!(hold.wait().code(), Some(42));
    assert_eq!(leases(&ns), [] as [Value; 0]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_command_under_nohup_outlives_a_hangup() {
    let ns = Cluster::shared().namespace("hold-nohup");
    let hold = command(&ns, "hold");
    let mut nohup = Command::new("nohup");
    nohup.arg(hold.get_program()).args(hold.get_args());
    nohup.args(["--", "sh", "-c", "kill -HUP $PPID $$; sleep 0.2"]);
    nohup.env("KUBECONFIG", &ns.kubeconfig).run().ok();
}

#[test]
fn a_hold_is_renewed_while_its_holder_lives_and_lapses_after() {
    let ns = fleet(Cluster::shared(), "hold-lapse");
    let scratch = Scratch::new();
    let mut hold = hold_around(&ns, "cluster/prod --for 3s", "true", &scratch);
    until("renewals beyond the first three seconds", || {
        let spec = &leases(&ns)[0]["spec"];
        let time = |key: &str| {
            spec[key]
                .as_str()
                .unwrap()
                .parse::<jiff::Timestamp>()
                .unwrap()
        };
        let age = time("renewTime").duration_since(time("acquireTime"));
        age.as_secs() > 3 && scale(&ns, "workers").is_denied("held")
    });
    hold.signal(Signal::SIGKILL);
    until("the hold to lapse", || scale(&ns, "workers").succeeded());
    assert_eq!(leases(&ns).len(), 1);
    command(&ns, "hold cluster/prod").run().ok();
}

#[test]
fn a_holder_that_lost_its_hold_runs_on_and_leaves_the_next_one_alone() {
    let ns = fleet(Cluster::shared(), "hold-lost");
    let scratch = Scratch::new();
    let mut first = hold_around(&ns, "cluster/prod --for 3s", "true", &scratch);
    command(&ns, "release cluster/prod").run().ok();
    command(&ns, "hold cluster/prod --holder second").run().ok();
    until("the warning", || first.log().contains("no longer"));
    std::fs::remove_file(scratch.path("go-on")).unwrap();
    assert_eq!(first.wait().code(), Some(0));
    assert_eq!(leases(&ns)[0]["spec"]["holderIdentity"], "second");
}

#[test]
fn a_hold_that_would_hold_nothing_is_an_error() {
    let ns = fleet(Cluster::shared(), "hold-typo");
    fails(&command(&ns, "hold cluster/prdo").run(), "prdo");
    fails(
        &command(&ns, "hold vspheremachinetemplate/small").run(),
        "cluster",
    );
    for length in ["0s", "-1h", "soon", "900000h"] {
        fails(
            &command(&ns, &format!("hold --for={length}")).run(),
            "--for",
        );
    }
    assert_eq!(leases(&ns), [] as [Value; 0]);
}

#[test]
fn holds_are_listed_and_extended() {
    let ns = fleet(Cluster::shared(), "hold-extend");
    let listed = || command(&ns, "holds -o json").run().json()["holds"].take();
    let hours_left = || listed()[0]["secondsLeft"].as_f64().unwrap() / 3600.0;
    let extend = || command(&ns, "hold cluster/prod --extend 1d").run();
    assert_eq!((extend().code, listed()), (Some(1), json!([])));

    let mut hold = command(&ns, "hold cluster/prod --for 7d --holder job-a");
    hold.arg("--reason=kernel\npatch").run().ok();
    assert_eq!(hours_left().round(), 168.0);
    extend().ok();
    assert_eq!(hours_left().round(), 192.0);
    let table = ns.binary().arg("holds").run().ok();
    let row = table.lines().find(|line| line.contains("hold-extend/prod"));
    let is_whole = |row: &str| row.contains("job-a") && row.ends_with(r"kernel\npatch");
    assert!(row.is_some_and(is_whole), "{table}");
}

#[test]
fn a_hold_on_everything_warns_and_asks_only_on_a_terminal() {
    use std::io::Write;

    let cluster = Cluster::builder().no_crds().start();
    let is_held = || {
        let released = cluster.binary().arg("release").run().ok();
        released.starts_with("Released everything")
    };
    let in_script = cluster.binary().arg("hold").run();
    assert!(in_script.stderr.contains("WHOLE FLEET"), "{in_script:#?}");
    let for_tenant = cluster.binary().args(["holds", "-n", "team"]).run().ok();
    assert!(for_tenant.contains("everything"), "{for_tenant}");
    assert!(is_held());

    for (words, typed, held) in [
        ("hold", "\n", false),
        ("hold -n kube-system", "no\n", false),
        ("hold", "y\n", true),
        ("hold --yes", "", true),
    ] {
        let terminal = nix::pty::openpty(None, None).unwrap();
        let mut keyboard = std::fs::File::from(terminal.master);
        keyboard.write_all(typed.as_bytes()).unwrap();
        let mut hold = cluster.binary();
        hold.args(words.split(' '));
        hold.stdin(terminal.slave.try_clone().unwrap());
        let status = hold.stderr(terminal.slave).output().unwrap().status;
        assert_eq!((status.success(), is_held()), (held, held), "{words}");
    }
}
