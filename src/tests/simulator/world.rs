//! A small Cluster API fleet whose controllers move one machine a step. It knows nothing of the guard.

use jiff::{SignedDuration, Timestamp};

/// No machine that is made from this image ever joins.
pub const BAD_IMAGE: u8 = 99;
pub const STEP: SignedDuration = SignedDuration::from_mins(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release {
    pub minor: u8,
    pub patch: u8,
}

/// What a machine is made from. `base` is the revision of its worker class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spec {
    pub release: Release,
    pub image: u8,
    pub base: u8,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Machine {
    pub spec: Spec,
    pub created: Timestamp,
    pub has_joined: bool,
}

/// A control plane or a pool.
#[derive(Clone, Debug, PartialEq)]
pub struct Group {
    pub name: String,
    /// The position of its worker class, which is 0 for the control plane.
    pub class: usize,
    /// What its own object asks for.
    pub asked: Spec,
    /// What its entry in a topology asks for.
    pub image: u8,
    pub replicas: usize,
    pub is_paused: bool,
    pub is_deferred: bool,
    pub machines: Vec<Machine>,
    /// When its rollout began, or the last one ended.
    pub since: Timestamp,
    pub is_rolling: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cluster {
    pub name: String,
    /// The version of its topology, if it has one.
    pub topology: Option<Release>,
    pub is_paused: bool,
    /// The control plane comes first.
    pub groups: Vec<Group>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct World {
    pub clusters: Vec<Cluster>,
    /// The revision of each part of the one class.
    pub bases: [u8; 3],
    pub now: Timestamp,
}

/// What a person or a GitOps tool can do. The numbers are positions of a cluster and a group.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Edit {
    Version(usize, usize, Release),
    Image(usize, usize, u8),
    Base(usize, u8),
    Scale(usize, usize, usize),
    PauseCluster(usize, bool),
    /// In a topology this defers the pool.
    PausePool(usize, usize, bool),
    DeletePool(usize, usize),
    RenamePool(usize, usize),
    DeleteCluster(usize),
}

impl Group {
    pub fn is_done(&self) -> bool {
        (self.machines.iter()).all(|machine| machine.spec == self.asked && machine.has_joined)
    }

    fn step(&mut self, may_create: bool, now: Timestamp) {
        let asked = self.asked;
        let outdated = self
            .machines
            .iter()
            .position(|machine| machine.spec != asked);
        let booting = self.machines.iter().position(|machine| !machine.has_joined);
        let is_surplus = self.machines.len() > self.replicas;
        match booting {
            Some(at) if self.machines[at].spec != asked || self.replicas == 0 => {
                self.machines.remove(at);
            }
            Some(at) => self.machines[at].has_joined = asked.image != BAD_IMAGE,
            None if is_surplus => {
                self.machines.remove(outdated.unwrap_or(0));
            }
            None if may_create && (outdated.is_some() || self.machines.len() < self.replicas) => {
                self.machines.push(Machine {
                    spec: asked,
                    created: now,
                    has_joined: false,
                });
            }
            None => {}
        }
    }
}

impl Cluster {
    /// What a group's machines will be in the end.
    pub fn goal(&self, group: &Group, bases: [u8; 3]) -> Spec {
        match self.topology {
            Some(release) => Spec {
                release,
                image: group.image,
                base: bases[group.class],
            },
            None => group.asked,
        }
    }

    pub fn machines(&self) -> impl Iterator<Item = &Machine> {
        self.groups.iter().flat_map(|group| &group.machines)
    }

    /// Whether every machine is as it will be in the end.
    pub fn is_settled(&self, bases: [u8; 3]) -> bool {
        (self.groups.iter()).all(|group| group.asked == self.goal(group, bases) && group.is_done())
    }

    /// Hands a topology's wishes to its members, the version to one at a time, and reports rollouts.
    fn reconcile(&mut self, bases: [u8; 3], now: Timestamp) {
        for at in (0..self.groups.len()).filter(|_| !self.is_paused) {
            let goal = self.goal(&self.groups[at], bases);
            let is_upgrading = |group: &Group| {
                let release = group.asked.release;
                (group.machines.iter()).any(|machine| machine.spec.release != release)
            };
            let mut others = self
                .groups
                .iter()
                .enumerate()
                .filter(|(other, _)| *other != at);
            let has_its_turn = at == 0
                || self.groups[0].is_done() && !others.any(|(_, group)| is_upgrading(group));
            let group = &mut self.groups[at];
            if group.asked.release == goal.release || has_its_turn && !group.is_deferred {
                group.asked = goal;
            }
            let is_rolling = (group.machines.iter()).any(|machine| machine.spec != group.asked);
            if is_rolling != group.is_rolling && !group.is_paused {
                (group.is_rolling, group.since) = (is_rolling, now);
            }
        }
    }
}

impl World {
    /// Settled clusters of a control plane and two pools. `true` gives one a topology.
    pub fn new(topologies: &[bool], now: Timestamp) -> Self {
        let release = Release {
            minor: 30,
            patch: 0,
        };
        let (asked, since) = (
            Spec {
                release,
                image: 0,
                base: 0,
            },
            now - SignedDuration::from_hours(999),
        );
        let group = |(class, (name, replicas)): (usize, (&str, usize))| Group {
            name: name.into(),
            class,
            asked,
            image: 0,
            replicas,
            is_paused: false,
            is_deferred: false,
            machines: vec![
                Machine {
                    spec: asked,
                    created: since,
                    has_joined: true
                };
                replicas
            ],
            since,
            is_rolling: false,
        };
        let cluster = |(at, has_topology): (usize, &bool)| Cluster {
            name: format!("c{at}"),
            topology: has_topology.then_some(release),
            is_paused: false,
            groups: Vec::from_iter(
                [("cp", 1), ("a", 2), ("b", 1)]
                    .into_iter()
                    .enumerate()
                    .map(group),
            ),
        };
        Self {
            clusters: topologies.iter().enumerate().map(cluster).collect(),
            bases: [0; 3],
            now,
        }
    }

    pub fn reconcile(&mut self) {
        for cluster in &mut self.clusters {
            cluster.reconcile(self.bases, self.now);
        }
    }

    pub fn step(&mut self) {
        self.now += STEP;
        for cluster in self
            .clusters
            .iter_mut()
            .filter(|cluster| !cluster.is_paused)
        {
            // Cluster API makes no worker while its control plane upgrades, or is a minor behind.
            let control_plane = cluster.groups[0].clone();
            let is_stable = (control_plane.machines.iter())
                .all(|machine| machine.spec.release == control_plane.asked.release);
            for group in cluster.groups.iter_mut().filter(|group| !group.is_paused) {
                let fits =
                    is_stable && group.asked.release.minor <= control_plane.asked.release.minor;
                group.step(group.class == 0 || fits, self.now);
            }
        }
        self.reconcile();
    }

    /// The world with `edit` written, before any controller has seen it. `None` if its object is gone.
    pub fn with(&self, edit: Edit) -> Option<Self> {
        let mut world = self.clone();
        let clusters = &mut world.clusters;
        match edit {
            Edit::Version(c, g, release) => match &mut clusters.get_mut(c)?.topology {
                Some(version) => *version = release,
                None => clusters[c].groups.get_mut(g)?.asked.release = release,
            },
            Edit::Image(c, g, image) => {
                let has_topology = clusters.get(c)?.topology.is_some();
                let group = clusters[c].groups.get_mut(g)?;
                *(if has_topology {
                    &mut group.image
                } else {
                    &mut group.asked.image
                }) = image;
            }
            Edit::Base(class, base) => world.bases[class] = base,
            Edit::Scale(c, g, replicas) => {
                clusters.get_mut(c)?.groups.get_mut(g)?.replicas = replicas
            }
            Edit::PauseCluster(c, is_paused) => clusters.get_mut(c)?.is_paused = is_paused,
            Edit::PausePool(c, g, is_on) => {
                let has_topology = clusters.get(c)?.topology.is_some();
                let pool = clusters[c].groups.get_mut(g).filter(|_| g > 0)?;
                *(if has_topology {
                    &mut pool.is_deferred
                } else {
                    &mut pool.is_paused
                }) = is_on;
            }
            Edit::DeletePool(c, g) => {
                clusters.get(c)?.groups.get(g).filter(|_| g > 0)?;
                clusters[c].groups.remove(g);
            }
            Edit::RenamePool(c, g) => {
                let pool = clusters.get_mut(c)?.groups.get_mut(g).filter(|_| g > 0)?;
                pool.name.push('x');
                (pool.machines, pool.is_rolling) = (Vec::new(), false);
            }
            Edit::DeleteCluster(c) => {
                clusters.get(c)?;
                clusters.remove(c);
            }
        }
        Some(world)
    }
}
