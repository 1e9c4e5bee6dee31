//! The fault suite. Each fault that runs under traffic returns its own description, for the table
//! that the test prints.

mod certificates;
mod kinds;
mod load;
mod outages;
mod rig;
mod time;
pub mod traffic;

use certificates::*;
use load::*;
use outages::*;
use rig::Bar::{NeverSilentlyWrong, Unnoticed};
use rig::Rig;

#[test]
fn planned_changes_and_floods_fail_no_call() {
    let mut rig = Rig::start();
    rig.measure(Unnoticed, |rig| rotate_and_restart(rig, 3, 1));
    rig.measure(Unnoticed, open_idle_connections);
    rig.measure(Unnoticed, |rig| send_largest_reviews(rig, 12));
    rig.report();
}

#[test]
fn no_fault_gives_a_wrong_verdict_in_silence_or_needs_help() {
    let mut rig = Rig::start();
    rig.measure(NeverSilentlyWrong, kill_the_leader);
    rig.measure(Unnoticed, delete_the_secret);
    rig.measure(Unnoticed, corrupt_the_secret);
    rig.measure(NeverSilentlyWrong, wipe_the_bundles);
    rig.measure(NeverSilentlyWrong, remove_a_crd);
    // Its term has run out during the faults above, which saves waiting for that.
    rig.leader();
    rig.measure(NeverSilentlyWrong, |rig| revoke_rbac(rig, false));
    rig.measure(NeverSilentlyWrong, restart_the_api_server);
    rig.measure(NeverSilentlyWrong, compact_etcd);
    rig.report();
    assert_a_later_format_is_left_alone(&rig);
    assert_a_missing_grant_is_named_and_the_rest_works(&rig);
}

#[test]
#[ignore = "takes five minutes"]
fn long_fault_suite() {
    let mut rig = Rig::start();
    rig.measure(Unnoticed, |rig| {
        (0..3).for_each(|_| rig.roll(&[]));
        "3 rolling restarts".into()
    });
    rig.measure(Unnoticed, |rig| rotate_and_restart(rig, 20, 3));
    rig.measure(Unnoticed, delete_the_secret);
    rig.measure(Unnoticed, corrupt_the_secret);
    rig.measure(NeverSilentlyWrong, wipe_the_bundles);
    rig.measure(NeverSilentlyWrong, |rig| {
        let fault = kill_the_leader(rig);
        rig.leader();
        fault + ", until another replica leads"
    });
    rig.measure(NeverSilentlyWrong, restart_the_api_server);
    rig.measure(NeverSilentlyWrong, compact_etcd);
    rig.measure(NeverSilentlyWrong, remove_a_crd);
    rig.measure(NeverSilentlyWrong, |rig| revoke_rbac(rig, true));
    rig.measure(Unnoticed, open_idle_connections);
    rig.measure(Unnoticed, |rig| send_largest_reviews(rig, 50));
    rig.report();
}
