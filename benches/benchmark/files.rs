//! `check` and `audit` on a dump, beside the time that `kubectl` takes to parse it.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::{Scratch, binary, tool};
use crate::{fleet, median, ratio, usage};

struct Cost {
    seconds: f64,
    memory: f64,
}

/// The median of `runs` runs, each of which must exit with `code`.
fn cost(command: &mut Command, code: i32, runs: usize) -> Cost {
    let run = |_| {
        let (started, mut memory) = (Instant::now(), 0.0);
        let mut child = command.stdout(Stdio::null()).spawn().unwrap();
        while let Some(peak) = usage::peak_memory(child.id()) {
            memory = peak;
            std::thread::sleep(Duration::from_millis(2));
        }
        assert_eq!(child.wait().unwrap().code(), Some(code), "{command:?}");
        (started.elapsed().as_secs_f64(), memory)
    };
    let (seconds, memory) = (0..runs).map(run).unzip();
    Cost {
        seconds: median(seconds),
        memory: median(memory),
    }
}

pub fn run() {
    let scratch = Scratch::new();
    let mut pool = fleet::cluster(&fleet::namespace(0), 0).swap_remove(fleet::POOL);
    pool["spec"]["replicas"] = 6.into();
    let manifest = scratch.write("pool.json", pool.to_string());
    let check = |state: &Path| {
        cost(
            binary()
                .args(["check", "-f"])
                .arg(&manifest)
                .arg("--state")
                .arg(state),
            1,
            3,
        )
    };
    let audit = |state: &Path| cost(binary().args(["audit", "-A", "--state"]).arg(state), 0, 3);

    for format in ["yaml", "json"] {
        let [small, large] = [250, 1000].map(|clusters| {
            let path = scratch.path(&format!("{clusters}.{format}"));
            fleet::dump(&path, clusters);
            path
        });
        let size = large.metadata().unwrap().len() / 1_000_000;
        let kubectl = cost(
            Command::new(tool("kubectl"))
                .env("KUBECONFIG", "/dev/null")
                .args(["label", "--local", "-o", "name", "a=b", "-f"])
                .arg(&large),
            0,
            1,
        );
        if format == "json" {
            let mut page = binary();
            page.args(["audit", "-A", "-o", "html", "--state"])
                .arg(&large);
            let (page, table) = (cost(&mut page, 0, 3).seconds, audit(&large).seconds);
            let measure = "The board of 1,000 clusters, from JSON";
            ratio(measure, "s", page, ("`audit`", table), Some(1.5));
        }
        for (name, on_small, on_large) in [
            ("check", check(&small), check(&large)),
            ("audit", audit(&small), audit(&large)),
        ] {
            let measure = format!(
                "`{name}` on 1,000 clusters ({size} MB of {})",
                format.to_uppercase()
            );
            ratio(
                &measure,
                "s",
                on_large.seconds,
                ("kubectl", kubectl.seconds),
                // Half of what reading YAML on one core took.
                Some(if format == "yaml" { 0.11 } else { 1.0 }),
            );
            ratio(
                "Its time for each cluster",
                "ms",
                on_large.seconds,
                ("250 clusters", on_small.seconds * 4.0),
                Some(1.2),
            );
            ratio(
                "Its memory for each cluster",
                "KiB",
                on_large.memory * 1.024,
                ("250 clusters", on_small.memory * 4.096),
                Some(1.2),
            );
        }
    }
}
