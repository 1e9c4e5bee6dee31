//! One commit takes three stages through a minor, with a GitOps tool's retries as the only queue.

use jiff::Timestamp;
use serde_json::json;

use super::guard::{GITOPS, Guard, PERSON, request};
use super::world::{BAD_IMAGE, Edit, Release, STEP, World};
use super::{Dice, now};

const NEXT: Release = Release {
    minor: 31,
    patch: 0,
};
const SOAK_STEPS: i32 = 6;

/// Plays the commit, and gives the time at which each cluster had all its machines on the new minor.
fn play(dice: &mut Dice, fails: Option<usize>) -> [Option<Timestamp>; 3] {
    let stage = |at: usize| {
        let mut spec = json!({"scope": {"clusterLabels": {"name": format!("c{at}")}}});
        if let Some(earlier) = at.checked_sub(1) {
            spec["after"] = json!({"policy": format!("stage-{earlier}"), "soak": format!("{}m", STEP.as_mins() * i64::from(SOAK_STEPS))});
        }
        spec
    };
    let guard = Guard::new(&[
        ("stage-0", stage(0)),
        ("stage-1", stage(1)),
        ("stage-2", stage(2)),
    ]);
    let mut world = World::new(&[(); 3].map(|()| dice.below(2) == 0), now());
    let mut commit: Vec<_> = (0..9)
        .map(|at| Edit::Version(at / 3, at % 3, NEXT))
        .collect();
    let mut arrived = [None; 3];
    for _ in 0..75 {
        let first = dice.below(commit.len().max(1));
        commit.rotate_left(first);
        let mut attempt = |edit: Edit, user| {
            let passes = request(&world, edit, user)
                .is_none_or(|change| !guard.decide(&world, &change).refuses());
            if passes {
                world = world.with(edit).unwrap();
                world.reconcile();
            }
            passes
        };
        commit.retain(|edit| !attempt(*edit, GITOPS));
        // Scaling must neither prove a version nor restart a soak.
        attempt(Edit::Scale(dice.below(3), 2, 1 + dice.below(2)), PERSON);
        // The image of one pool turns out to be bad at the new version.
        if let Some(pool) = fails
            .map(|at| &mut world.clusters[at].groups[1])
            .filter(|pool| pool.asked.release == NEXT)
        {
            (pool.image, pool.asked.image) = (BAD_IMAGE, BAD_IMAGE);
        }
        world.step();
        for (at, cluster) in world.clusters.iter().enumerate() {
            if cluster
                .machines()
                .all(|machine| machine.spec.release == NEXT)
            {
                arrived[at].get_or_insert(world.now);
            }
            let has_started = cluster
                .groups
                .iter()
                .any(|group| group.asked.release == NEXT);
            let is_proven = at == 0
                || arrived[at - 1].is_some_and(|time| time + STEP * SOAK_STEPS <= world.now);
            assert!(
                is_proven || !has_started,
                "{} starts too soon, at {}: {arrived:?}",
                cluster.name,
                world.now
            );
        }
    }
    arrived
}

#[test]
fn no_cluster_starts_a_version_before_it_is_proven_and_a_fleet_without_a_failure_finishes() {
    for seed in 0..8 {
        let fails = [None, Some(0), None, Some(1)][seed as usize % 4];
        let finished = play(&mut Dice(seed), fails).map(|time| time.is_some());
        assert_eq!(
            finished,
            [0, 1, 2].map(|at| fails.is_none_or(|failed| at < failed)),
            "seed {seed}"
        );
    }
}
