//! Certificates that change, on schedule or by accident.

use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::rig::{CONFIGURATIONS, Rig, SECRET};
use crate::operations::client::{Client, logged};
use crate::support::Guard;

/// The API server keeps its connections, so its calls alone would hardly notice a bad certificate.
/// This also shakes hands with each replica all along, trusting only the current `caBundle`.
pub fn rotate_and_restart(rig: &mut Rig, leaves: usize, cas: usize) -> String {
    /// At this rotation, how long a new CA must be in the bundle before it is used.
    const SETTLING: Duration = Duration::from_secs(1);
    let first_ca = rig.await_one_ca();
    rig.roll(&["--cert-rotation=2s"]);
    let mut handshakes = 0;
    let mut shake_hands = || {
        let read_at = Instant::now();
        let client = Client::trusting(&rig.bundles()[0]);
        for replica in &rig.replicas {
            let failure = client.connect(replica.port).err();
            assert!(
                failure.is_none() || read_at.elapsed() > SETTLING,
                "{failure:?}"
            );
            handshakes += usize::from(failure.is_none());
        }
    };
    let issued = |new_ca: bool| {
        let lines = rig
            .replicas
            .iter()
            .flat_map(|replica| logged(replica, "issued a certificate"));
        lines.filter(|line| line["new_ca"] == new_ca).count()
    };
    let deadline = Instant::now() + Duration::from_secs(300);
    while issued(false) < leaves || issued(true) < cas || rig.bundles()[0].contains(&first_ca) {
        assert!(Instant::now() < deadline, "the certificates do not rotate");
        shake_hands();
        sleep(Duration::from_millis(100));
    }
    let (leaves, cas) = (issued(false), issued(true));
    rig.roll(&[]);
    format!("{leaves} leaf and {cas} CA rotations, checked by {handshakes} handshakes")
}

pub fn delete_the_secret(rig: &mut Rig) -> String {
    let old = rig.await_one_ca();
    rig.cluster.request("DELETE", SECRET, &Value::Null).ok();
    assert_ne!(rig.await_one_ca(), old);
    "The Secret deleted".into()
}

pub fn corrupt_the_secret(rig: &mut Rig) -> String {
    let old = rig.await_one_ca();
    rig.cluster
        .request(
            "PATCH",
            SECRET,
            &json!({"stringData": {"ca.crt": "junk", "tls.key": "junk"}}),
        )
        .ok();
    assert_ne!(rig.await_one_ca(), old);
    "The Secret overwritten with junk".into()
}

/// A rollback must not undo what a later release keeps in the Secret.
pub fn assert_a_later_format_is_left_alone(rig: &Rig) {
    let later = json!({"metadata": {"annotations": {"upgrade-guard.dev/format": "2"}}});
    let marked = rig.cluster.request("PATCH", SECRET, &later).ok();
    // To this replica the certificate is overdue.
    sleep(Duration::from_secs(1));
    Guard::spawn(rig.cluster.serve_command().arg("--cert-rotation=1s")).ready();
    assert_eq!(rig.get(SECRET), marked);
}

pub fn wipe_the_bundles(rig: &mut Rig) -> String {
    let ca = rig.await_one_ca();
    for path in CONFIGURATIONS {
        let entries = 0..rig.get(path)["webhooks"].as_array().unwrap().len();
        let wipe = entries.map(|index| json!({"op": "remove", "path": format!("/webhooks/{index}/clientConfig/caBundle")}));
        rig.cluster.request("PATCH", path, &wipe.collect()).ok();
    }
    assert_eq!(rig.await_one_ca(), ca);
    "Every `caBundle` wiped".into()
}
