//! The fuzzer's way in, built only under `cargo fuzz`. Each reader's result is also used, since a
//! value that reads well can still break what comes next.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use jiff::Timestamp;

use crate::adapters::juju;
use crate::engine::change::{Change, Write};
use crate::engine::decide::{decide, inspect};
use crate::engine::facts::Facts;
use crate::engine::fleet::Fleet;
use crate::engine::model::{User, Version};
use crate::engine::policy::{Mode, PolicySet};
use crate::files;
use crate::webhook::admission::{Caller, FleetSource, Guard, Phase, Setup};

const STATE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/state");

/// Gives `data` to the reader with this name. Those that read files get it through `file`.
pub fn read(reader: &str, data: &[u8], file: &Path) {
    let written = || {
        std::fs::write(file, data).unwrap();
        file
    };
    match reader {
        "review" => review(data),
        "version" => version(&String::from_utf8_lossy(data)),
        "template" => crate::engine::topology::fuzz(&String::from_utf8_lossy(data)),
        "manifest" => manifest(written()),
        "policy" => policy(written()),
        "juju" => juju_status(written()),
        other => panic!("no reader is named {other}"),
    }
}

fn review(body: &[u8]) {
    static RUNTIME: LazyLock<tokio::runtime::Runtime> = LazyLock::new(|| {
        tokio::runtime::Builder::new_multi_thread()
            .enable_time()
            .build()
            .unwrap()
    });
    static GUARD: LazyLock<Arc<Guard>> = LazyLock::new(|| {
        let setup = Setup {
            source: FleetSource::Files(vec![STATE.into()]),
            mode: None,
            policy_file: None,
            now: None,
        };
        Guard::start(setup, &mut Default::default()).unwrap()
    });
    for phase in [Phase::Mutating, Phase::Validating] {
        let _ = RUNTIME.block_on(async {
            GUARD
                .review(
                    phase,
                    Caller::ApiServer,
                    body,
                    tokio::time::Instant::now() + Duration::from_secs(5),
                )
                .await
        });
    }
}

fn version(text: &str) {
    let versions: Vec<_> = text.lines().take(4).filter_map(Version::parse).collect();
    for (a, b) in versions
        .iter()
        .flat_map(|a| versions.iter().map(move |b| (a, b)))
    {
        assert_eq!(
            a.partial_cmp(b),
            b.partial_cmp(a).map(std::cmp::Ordering::reverse)
        );
        assert!(a.is_met_by(a) && Version::parse(&a.to_string()).as_ref() == Some(a));
        let _ = (
            a.as_run_by(b),
            a.is_later_patch_of(b),
            a.minors_ahead_of(b),
            a.minor_after(2),
            a.supported_lag(),
        );
    }
}

fn manifest(file: &Path) {
    let Ok(objects) = files::read_all(&[file.to_owned()]) else {
        return;
    };
    for object in objects.iter().take(8) {
        object.origin.locate(&["spec", "template", "0"]);
    }
    judge(&objects, PolicySet::defaults());
}

fn policy(file: &Path) {
    static OBJECTS: LazyLock<Vec<files::Object>> =
        LazyLock::new(|| files::read_all(&[PathBuf::from(STATE)]).unwrap());
    if let Ok(policies) = crate::load::read_policies(file) {
        judge(&OBJECTS, &PolicySet::new(Mode::Enforce, policies));
    }
}

/// Scans the objects, and judges each as an edit of the one before it.
fn judge(objects: &[files::Object], policy: &PolicySet) {
    let (mut fleet, now) = (Fleet::default(), Timestamp::constant(1_772_452_800, 0));
    let guarded: Vec<_> = objects
        .iter()
        .filter_map(|object| Some((policy.profiles().kind_of(&object.value)?, &object.value)))
        .collect();
    guarded
        .iter()
        .for_each(|(kind, object)| fleet.insert(Facts::read(kind, object)));
    inspect(&fleet, policy, now)
        .iter()
        .flat_map(|(_, findings)| findings)
        .for_each(|finding| drop(finding.message()));
    for ((kind, old), (_, new)) in guarded.iter().zip(guarded.iter().skip(1)).take(8) {
        decide(
            &Change::new(
                kind,
                User::default(),
                Write::Update {
                    old,
                    new: (*new).clone(),
                },
            ),
            &fleet,
            policy,
            now,
        )
        .denial();
    }
}

fn juju_status(file: &Path) {
    let Some(report) = files::read_value(file)
        .ok()
        .and_then(|value| juju::ModelReport::read(&value).ok())
    else {
        return;
    };
    let version = juju::JujuVersion::parse("3.6.1");
    // The same bytes serve as the log, whose lines a status can quote.
    let mut log = juju::DebugLog::default();
    let _ = log.add(&files::read_text(file).unwrap_or_default());
    let migration = juju::Migration {
        source: version.as_ref(),
        target: version.as_ref(),
        log: &log,
    };
    juju::judge(&report, &migration)
        .iter()
        .flatten()
        .for_each(|finding| drop(finding.message()));
}
