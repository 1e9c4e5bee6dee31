//! The test bed: real control planes on loopback, and the built binary installed in them.
//!
//! ```ignore
//! let ns = Cluster::shared().namespace("scale");
//! ns.load(&fixtures::hosted("4.15.33", "4.15.33", "4.15.14"));
//! ns.kubectl("scale nodepool.hypershift.openshift.io/workers --replicas 4").denied("pool-upgrading");
//! ```
//!
//! A control plane costs seconds of CPU. Use [`Cluster::shared`] with a namespace of your own,
//! and start one with [`Cluster::builder`] only to change something that is cluster-wide.

mod api;
mod cluster;
mod control_plane;
mod crds;
pub mod fixtures;
mod guard;
mod kubectl;
pub mod other_webhook;
mod output;
mod process;
mod relay;
mod service;

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::Value;

pub use api::Reply;
pub use cluster::Cluster;
pub use crds::Generation;
pub use guard::{Guard, http_get};
pub use kubectl::{CONTROLLER, FLUX, Kubectl};
pub use output::{Output, Run};
pub use process::{Process, Scratch, free_port, tool};
pub use relay::Relay;

/// The built binary.
pub fn binary() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_upgrade-guard"));
    // Never the developer's own cluster.
    command.env("KUBECONFIG", "/dev/null");
    command.env_remove("KUBERNETES_SERVICE_HOST");
    command.current_dir(repository(""));
    command
}

/// A path in this repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A path in `../shared`. Mark the test `#[ignore = "needs ../shared"]`: `scripts/test` runs it
/// wherever that folder exists.
pub fn shared(path: &str) -> PathBuf {
    let path = repository("../shared").join(path);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

/// The objects in YAML documents, with `List`s unpacked.
pub fn objects(yaml: &str) -> Vec<Value> {
    let documents: Vec<Value> =
        serde_saphyr::from_str_multiple(yaml).unwrap_or_else(|error| panic!("bad YAML: {error}"));
    let unpack = |mut document: Value| match document.get_mut("items").map(Value::take) {
        Some(Value::Array(items)) => items,
        _ => vec![document],
    };
    documents.into_iter().flat_map(unpack).collect()
}

/// What `kubectl apply -k` would send for a folder of this repository.
pub fn kustomize(folder: &str) -> Vec<Value> {
    let mut command = Command::new(tool("kubectl"));
    objects(&command.arg("kustomize").arg(repository(folder)).run().ok())
}

/// Retries until `attempt` succeeds, and fails the test with its last error after 90 seconds.
#[track_caller]
pub fn eventually<T, E: Debug>(what: &str, mut attempt: impl FnMut() -> Result<T, E>) -> T {
    let deadline = Instant::now() + Duration::from_secs(90);
    let mut pause = Duration::from_millis(20);
    loop {
        match attempt() {
            Ok(value) => return value,
            Err(error) if Instant::now() > deadline => panic!("gave up on {what}: {error:#?}"),
            Err(_) => sleep(pause),
        }
        pause = (pause * 3 / 2).min(Duration::from_millis(500));
    }
}

/// [`eventually`], for a plain condition.
#[track_caller]
pub fn until(what: &str, mut condition: impl FnMut() -> bool) {
    eventually(what, || condition().then_some(()).ok_or("still false"));
}
