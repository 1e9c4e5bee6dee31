//! Fleets that move one machine a step, under random edits by people and by a GitOps tool that
//! retries. Safety is judged by what happens to the machines, never by what the guard calls an edit.

mod guard;
mod objects;
mod properties;
mod stages;
mod world;

use jiff::Timestamp;
use serde_json::json;

use super::now;
use crate::engine::model::DenialSort;
use guard::{GITOPS, Guard, PERSON, request};
use world::{BAD_IMAGE, Cluster, Edit, Group, Release, STEP, World};

const MACHINES_PER_EDIT: usize = 5;
const CLUSTERS_AT_ONCE: usize = 1;

/// A seeded source of choices, so that a failure repeats.
struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = (self.0.wrapping_mul(6364136223846793005)).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    fn edit(&mut self, world: &World) -> Edit {
        let (c, g) = (self.below(world.clusters.len().max(1)), self.below(3));
        let cluster = world.clusters.get(c);
        let asked = cluster.and_then(|cluster| {
            cluster
                .topology
                .or(Some(cluster.groups.get(g)?.asked.release))
        });
        let Release { minor, patch } = asked.unwrap_or(Release {
            minor: 30,
            patch: 0,
        });
        match self.below(24) {
            0..3 => Edit::Version(
                c,
                g,
                Release {
                    minor: minor + 1,
                    patch: 0,
                },
            ),
            3..5 => Edit::Version(
                c,
                g,
                Release {
                    minor,
                    patch: patch + 1,
                },
            ),
            5 => Edit::Version(
                c,
                g,
                Release {
                    minor: minor - 1,
                    patch: 0,
                },
            ),
            6..9 => Edit::Image(c, g, self.below(5) as u8),
            9 => Edit::Image(c, g, BAD_IMAGE),
            10..12 => Edit::Base(g, self.below(3) as u8),
            12..14 => Edit::Scale(c, g, self.below(7)),
            14..18 => Edit::PauseCluster(c, cluster.is_some_and(|cluster| !cluster.is_paused)),
            18..21 => Edit::PausePool(c, g, self.below(2) == 0),
            21 => Edit::RenamePool(c, g),
            22 => Edit::DeletePool(c, g),
            _ if self.below(3) == 0 => Edit::DeleteCluster(c),
            _ => Edit::Scale(c, g, 0),
        }
    }

    /// One commit that takes a cluster to its next minor, in any order.
    fn commit(&mut self, world: &World) -> Vec<Edit> {
        let c = self.below(world.clusters.len().max(1));
        let Some(cluster) = world.clusters.get(c) else {
            return Vec::new();
        };
        let next = Release {
            minor: cluster.groups[0].asked.release.minor + 1,
            patch: 0,
        };
        let mut edits: Vec<_> = (0..cluster.groups.len())
            .map(|g| Edit::Version(c, g, next))
            .collect();
        let first = self.below(edits.len());
        edits.rotate_left(first);
        edits
    }
}

impl Cluster {
    /// Whether its machines are as asked, and no pool has its control plane's version still to follow.
    fn is_at_rest(&self, bases: [u8; 3]) -> bool {
        let release = self.groups[0].asked.release;
        self.is_settled(bases)
            && self
                .groups
                .iter()
                .all(|group| group.asked.release == release)
    }

    /// Whether a machine is being replaced, or would be at the next step.
    fn is_moving(&self) -> bool {
        let release = self.groups[0].asked.release;
        let moves = |group: &Group| {
            let works = group.machines.iter().any(|machine| machine.has_joined);
            works && group.is_rolling && !group.is_paused && group.asked.release <= release
        };
        !self.is_paused && self.groups.iter().any(moves)
    }

    /// How many of its machines `later` replaces or deletes as a group.
    fn doomed(&self, later: &World) -> usize {
        let cluster = later
            .clusters
            .iter()
            .find(|cluster| cluster.name == self.name);
        let doomed = |group: &Group| {
            let kept = cluster.and_then(|cluster| {
                let new = cluster.groups.iter().find(|new| new.name == group.name)?;
                let goal = cluster.goal(new, later.bases);
                let waits = new.is_deferred && goal.release != new.asked.release;
                let is_emptied = new.replicas == 0 && group.replicas > 0;
                Some(!is_emptied && (waits || goal == group.asked))
            });
            if kept == Some(true) {
                0
            } else {
                group.machines.len()
            }
        };
        self.groups.iter().map(doomed).sum()
    }
}

struct Run {
    world: World,
    guard: Guard,
    /// When the freeze or the hold begins and ends.
    stop: (Timestamp, Timestamp),
    log: Vec<String>,
    started: usize,
    refused: usize,
}

impl Run {
    #[track_caller]
    fn check(&self, holds: bool, what: &str) {
        assert!(
            holds,
            "{what}, after\n{}\n{:#?}",
            self.log.join("\n"),
            self.world
        );
    }

    fn is_stopped(&self) -> bool {
        (self.stop.0..self.stop.1).contains(&self.world.now)
    }

    /// Makes the edit if the guard lets it, and checks what it starts. Gives the sort of a denial.
    fn attempt(&mut self, edit: Edit, user: &str) -> Result<(), DenialSort> {
        let Some(change) = request(&self.world, edit, user) else {
            return Ok(());
        };
        let decision = self.guard.decide(&self.world, &change);
        self.log.push(format!(
            "{} {user}: {edit:?}: {}",
            self.world.now,
            super::summary(&decision)
        ));
        let denials = decision.findings.iter().filter(|finding| finding.denies());
        if let Some(sort) = denials.map(|finding| finding.sort).max() {
            self.refused += 1;
            return Err(sort);
        }
        let (before, mut after) = (&self.world, self.world.with(edit).unwrap());
        after.reconcile();
        let resting =
            || (before.clusters.iter()).filter(|cluster| cluster.is_at_rest(before.bases));
        let doomed: usize = resting().map(|cluster| cluster.doomed(&after)).sum();
        self.check(
            doomed <= MACHINES_PER_EDIT,
            "one edit takes too many machines",
        );
        self.check(
            doomed == 0 || !self.is_stopped(),
            "a settled cluster loses machines in a freeze or hold",
        );

        // A paused cluster whose new version has reached no machine starts when it is resumed.
        let was_idle = |cluster: &&Cluster| {
            let mut old = before
                .clusters
                .iter()
                .filter(|old| old.name == cluster.name);
            old.any(|old| {
                let release = cluster.groups[0].asked.release;
                let is_pending = old
                    .machines()
                    .all(|machine| machine.spec.release < release && machine.has_joined);
                old.is_at_rest(before.bases)
                    || old.is_paused
                        && is_pending
                        && !old.groups.iter().any(|group| group.is_rolling)
            })
        };
        let moving = || after.clusters.iter().filter(|cluster| cluster.is_moving());
        if moving().any(|cluster| was_idle(&cluster)) {
            self.check(
                moving().count() <= CLUSTERS_AT_ONCE,
                "too many clusters roll at once",
            );
            self.check(!self.is_stopped(), "a rollout starts in a freeze or hold");
            self.started += 1;
        }
        self.world = after;
        Ok(())
    }

    fn step(&mut self) {
        self.world.step();
        for cluster in &self.world.clusters {
            let machines = cluster.groups[0]
                .machines
                .iter()
                .filter(|machine| machine.has_joined);
            let ceiling = machines.map(|machine| machine.spec.release.minor).max();
            self.check(
                ceiling.is_some(),
                "a control plane has lost all its machines",
            );
            let is_ahead = cluster.groups[1..]
                .iter()
                .flat_map(|pool| &pool.machines)
                .any(|machine| Some(machine.spec.release.minor) > ceiling);
            self.check(!is_ahead, "a machine is ahead of its control plane");
        }
    }

    /// What a patient operator would try, with no override, to get the fleet settled.
    fn repairs(&self) -> Vec<Edit> {
        let mut edits = Vec::new();
        for (c, cluster) in self.world.clusters.iter().enumerate() {
            edits.push(Edit::PauseCluster(c, false));
            let ceiling = cluster.groups[0].asked.release;
            for (g, group) in cluster.groups.iter().enumerate() {
                // A cluster that is too large to resume at once resumes a pool at a time.
                edits.push(Edit::PausePool(c, g, cluster.is_paused));
                let has_bad_image = cluster.goal(group, self.world.bases).image == BAD_IMAGE;
                edits.extend(has_bad_image.then_some(Edit::Image(c, g, 0)));
                edits.extend(
                    (group.asked.release > ceiling && cluster.topology.is_none())
                        .then_some(Edit::Version(c, g, ceiling)),
                );
                // What is too much to resume at once can be withdrawn.
                let runs = group.machines.iter().map(|machine| machine.spec).min();
                if let Some(runs) = runs.filter(|_| cluster.is_paused || group.is_paused) {
                    edits.push(Edit::Version(c, g, runs.release));
                    edits
                        .extend((runs.image != BAD_IMAGE).then_some(Edit::Image(c, g, runs.image)));
                }
                // A smaller pool gets under the limit on one edit.
                edits.extend((group.replicas > 1).then_some(Edit::Scale(c, g, 1)));
            }
        }
        edits
    }
}

#[test]
fn no_limit_is_passed_and_every_fleet_can_settle() {
    // `SEEDS=1000` searches further.
    let seeds = std::env::var("SEEDS").map_or(24, |seeds| seeds.parse().unwrap());
    let (mut started, mut refused) = (0, 0);
    for seed in 0..seeds {
        let mut dice = Dice(seed);
        let from = now() + STEP * dice.below(25) as i32;
        let stop = (from, from + STEP * 15);
        let freezes =
            Vec::from_iter((seed % 2 == 0).then(|| json!({"from": stop.0, "until": stop.1})));
        let limits =
            json!({"machinesPerEdit": MACHINES_PER_EDIT, "clustersAtOnce": CLUSTERS_AT_ONCE});
        let mut guard = Guard::new(&[("pace", json!({"limits": limits, "freezes": freezes}))]);
        guard.hold = freezes.is_empty().then_some(stop);
        let world = World::new(&[true, seed % 3 == 0, false], now());
        let mut run = Run {
            world,
            guard,
            stop,
            log: vec![format!("seed {seed}")],
            started: 0,
            refused: 0,
        };

        let mut commit = Vec::new();
        for _ in 0..40 {
            if commit.is_empty() && dice.below(8) == 0 {
                commit = dice.commit(&run.world);
            }
            commit.retain(|edit| run.attempt(*edit, GITOPS) == Err(DenialSort::WillWait));
            let edit = dice.edit(&run.world);
            run.attempt(edit, PERSON).ok();
            run.step();
        }
        let is_settled = |world: &World| {
            world
                .clusters
                .iter()
                .all(|cluster| cluster.is_settled(world.bases))
        };
        for _ in 0..150 {
            if is_settled(&run.world) {
                break;
            }
            for edit in run.repairs() {
                run.attempt(edit, PERSON).ok();
            }
            run.step();
        }
        run.check(is_settled(&run.world), "the fleet cannot settle");
        (started, refused) = (started + run.started, refused + run.refused);
    }
    assert!(
        started > seeds as usize && refused > seeds as usize,
        "{started} started, {refused} refused"
    );
}
