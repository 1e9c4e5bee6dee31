//! Floods at one replica, which must go on answering within its memory limit.

use std::thread::{self, sleep};
use std::time::Duration;

use super::rig::Rig;
use crate::operations::client::Client;
use crate::operations::flood::{self, Flood};
use crate::support::until;

pub fn open_idle_connections(rig: &mut Rig) -> String {
    let (client, replica) = (Client::trusting(&rig.await_one_ca()), &rig.replicas[0]);
    let mut flood = Flood::open(&client, replica.port, 1000).unwrap();
    for _ in 0..3 {
        flood.dribble();
        client.connect(replica.port).unwrap().assert_answers();
        rig.await_recovery();
    }
    until("the connections to be within the limit", || {
        replica.metric("upgrade_guard_connections", &[]) <= 512.0
    });
    format!(
        "1,000 idle or dribbling connections to one replica{}",
        peak_memory(rig)
    )
}

pub fn send_largest_reviews(rig: &mut Rig, count: usize) -> String {
    let (client, port) = (Client::trusting(&rig.await_one_ca()), rig.replicas[0].port);
    let statuses = thread::scope(|scope| {
        let senders = scope.spawn(|| flood::largest_reviews(&client, port, count));
        while !senders.is_finished() {
            client.connect(port).unwrap().assert_answers();
            sleep(Duration::from_millis(200));
        }
        senders.join().unwrap()
    });
    for status in &statuses {
        assert!(
            matches!(status, None | Some(200 | 408 | 429 | 504)),
            "{status:?}"
        );
    }
    let judged = statuses
        .iter()
        .filter(|status| matches!(status, Some(200)))
        .count();
    format!(
        "{count} reviews of 27 MiB at once to one replica, {judged} of them judged{}",
        peak_memory(rig)
    )
}

/// Checks each replica against the manifest's limit.
fn peak_memory(rig: &Rig) -> String {
    let deployment = rig.get("/apis/apps/v1/namespaces/upgrade-guard/deployments/upgrade-guard");
    let limit =
        &deployment["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"]["memory"];
    let limit: u64 = limit
        .as_str()
        .unwrap()
        .strip_suffix("Mi")
        .unwrap()
        .parse()
        .unwrap();
    let Some(peak) = rig.replicas.iter().filter_map(flood::peak_memory).max() else {
        return String::new();
    };
    assert!(peak < limit, "{peak} MiB is over the limit of {limit}");
    format!(" (peak memory {peak} MiB)")
}
