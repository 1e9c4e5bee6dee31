//! What holds for every verdict, in fleets that unguarded edits have left in any state.

use serde_json::{Value, json};

use super::Dice;
use super::guard::{GITOPS, Guard, PERSON, request};
use super::world::{BAD_IMAGE, Edit, Group, STEP, World};
use crate::engine::decide::Verdict;
use crate::engine::fleet::View;
use crate::engine::plan::{EditKind, Plan, plan_commit};
use crate::tests::loader::{self, Request};
use crate::tests::{change, now, summary};

/// A cluster with a topology and one without, after some edits and some steps.
fn any_world(dice: &mut Dice) -> World {
    let mut world = World::new(&[true, false], now());
    for _ in 0..dice.below(4) {
        for _ in 0..3 {
            let edit = dice.edit(&world);
            let keeps_groups = !matches!(
                edit,
                Edit::DeleteCluster(_) | Edit::DeletePool(..) | Edit::Scale(_, _, 0)
            );
            world = world.with(edit).filter(|_| keeps_groups).unwrap_or(world);
        }
        world.reconcile();
        (0..dice.below(10)).for_each(|_| world.step());
    }
    world
}

fn frozen() -> Value {
    json!({"freezes": [{"until": now() + STEP * 999}]})
}

fn held() -> Guard {
    let mut guard = Guard::new(&[]);
    guard.hold = Some((now(), now() + STEP * 100));
    guard
}

fn guards() -> [Guard; 4] {
    let small = json!({"limits": {"machinesPerEdit": 1}});
    [
        Guard::new(&[]),
        Guard::new(&[("only", frozen())]),
        Guard::new(&[("only", small)]),
        held(),
    ]
}

#[test]
fn edits_with_equal_plans_are_denied_or_passed_alike() {
    let (guards, mut denials) = (guards(), [0, 0]);
    for seed in 0..80 {
        let dice = &mut Dice(seed);
        let (world, g, guard) = (any_world(dice), dice.below(3), &guards[dice.below(4)]);
        let (objects, fleet) = (world.objects(), guard.fleet(&world));
        let edit_of = |target: String, path: &str| {
            let old = objects[loader::position(&objects, &target)].clone();
            let mut new = old.clone();
            loader::set(&mut new, path, &json!("other"));
            change(&Request::Update { old, new }, PERSON).unwrap()
        };
        let name = &world.clusters[0].groups[g].name;
        let routes = [
            request(&world, Edit::Image(0, g, 7), PERSON).unwrap(),
            request(&world, Edit::Base(g, 7), PERSON).unwrap(),
            edit_of(
                format!("Metal3MachineTemplate/part-{g}"),
                "spec.template.spec.disk",
            ),
            match g {
                0 => edit_of(
                    "KubeadmControlPlane/c0-cp".into(),
                    "spec.machineTemplate.spec.infrastructureRef.name",
                ),
                _ => edit_of(
                    format!("MachineDeployment/c0-{name}"),
                    "spec.template.spec.infrastructureRef.name",
                ),
            },
        ];
        let outcomes = routes.map(|change| {
            let plan = plan_commit(
                std::slice::from_ref(&change),
                &fleet,
                &guard.policy,
                world.now,
            )
            .concat();
            let plan = Vec::from_iter(
                plan.into_iter()
                    .map(|line| (line.object, line.effect, line.machines)),
            );
            (plan, guard.decide(&world, &change).refuses())
        });
        assert!(
            outcomes.iter().all(|outcome| *outcome == outcomes[0]),
            "seed {seed}: {outcomes:#?}"
        );
        denials[usize::from(outcomes[0].1)] += 1;
    }
    assert!(denials.iter().all(|count| *count > 15), "{denials:?}");
}

#[test]
fn under_a_freeze_or_a_hold_nothing_starts_and_no_sequence_moves_a_settled_cluster() {
    let (guards, mut starts, mut allowed) = ([Guard::new(&[("only", frozen())]), held()], 0, 0);
    for seed in 0..30 {
        let (dice, guard) = (&mut Dice(seed), &guards[seed as usize % 2]);
        let mut world = if seed < 10 {
            World::new(&[true, false], now())
        } else {
            any_world(dice)
        };
        let mut resting = world.clusters.clone();
        resting.retain(|cluster| cluster.is_at_rest(world.bases));
        for _ in 0..15 {
            let edit = dice.edit(&world);
            let Some(change) = request(&world, edit, [PERSON, GITOPS][dice.below(2)]) else {
                continue;
            };
            let fleet = guard.fleet(&world);
            let view = View::new(&fleet, &guard.policy, world.now);
            let plan = Plan::of(&change, view.get(&change.id).unwrap(), &view);
            let is_start = plan
                .entries
                .iter()
                .any(|entry| entry.kind == EditKind::Start);
            starts += usize::from(is_start);
            if !guard.decide(&world, &change).refuses() {
                assert!(!is_start, "seed {seed}: {edit:?} passes");
                (world, allowed) = (world.with(edit).unwrap(), allowed + 1);
                world.reconcile();
            }
            world.step();
            for cluster in &resting {
                assert_eq!(
                    cluster.doomed(&world),
                    0,
                    "seed {seed}: {edit:?} moves {}",
                    cluster.name
                );
            }
        }
    }
    assert!(
        starts > 50 && allowed > 50,
        "{starts} starts, {allowed} allowed"
    );
}

#[test]
fn a_pools_state_changes_no_verdict_on_a_sibling_that_does_not_wait_for_it() {
    let (guards, mut verdicts) = (guards(), Vec::new());
    for seed in 0..60 {
        let dice = &mut Dice(seed);
        let (world, c, guard) = (any_world(dice), dice.below(2), &guards[dice.below(4)]);
        let cluster = &world.clusters[c];
        let release = cluster.topology.unwrap_or(cluster.groups[0].asked.release);
        // A member that has not been handed its topology's version waits for the others.
        if cluster.topology.is_some()
            && [0, 2]
                .iter()
                .any(|g| cluster.groups[*g].asked.release != release)
        {
            continue;
        }
        let edits = [
            Edit::Image(c, 2, 7),
            Edit::Scale(c, 2, 9),
            Edit::DeletePool(c, 2),
            Edit::Base(2, 7),
            Edit::Version(c, 2, release),
        ];
        let edit = edits[dice.below(edits.len())];
        // Settled, then upgrading, stalled, rolling, and rolling for too long.
        let states = [
            (0, 0, 0),
            (1, 0, 1),
            (1, BAD_IMAGE, 30),
            (0, 1, 1),
            (0, BAD_IMAGE, 30),
        ];
        let found = states.map(|(minors_behind, image, steps_ago)| {
            let mut world = world.clone();
            let mut pool: Group = World::new(&[false], now()).clusters[0].groups[1].clone();
            (pool.asked.release, pool.asked.image, pool.image) = (release, image, image);
            for machine in &mut pool.machines {
                machine.spec.release = release;
                machine.spec.release.minor -= minors_behind;
            }
            (pool.is_rolling, pool.since) = (steps_ago > 0, world.now - STEP * steps_ago);
            world.clusters[c].groups[1] = pool;
            let decision = guard.decide(&world, &request(&world, edit, PERSON)?);
            Some((decision.verdict(), summary(&decision)))
        });
        assert!(
            found.iter().all(|verdict| *verdict == found[0]),
            "seed {seed}: {edit:?}: {found:#?}"
        );
        verdicts.extend(found[0].iter().map(|(verdict, _)| *verdict));
    }
    assert!(
        [Verdict::Allow, Verdict::Deny]
            .iter()
            .all(|verdict| verdicts.contains(verdict))
    );
}
