//! The cluster that stores the fleet: which of its clusters that is, and what the evidence says.

use jiff::Timestamp;

use super::View;
use crate::engine::facts::Facts;
use crate::engine::facts::evidence::{Evidence, Hold, Node, Scope};

impl<'a> View<'a> {
    /// The cluster whose kind says that it is local, or else the one that manages itself.
    pub fn local_cluster(&self) -> Option<&'a Facts> {
        match self.fleet.local_clusters.first() {
            Some(id) => self.get(id),
            None => self.cluster_of(self.get(self.fleet.nodes.own_machines.first()?)?),
        }
    }

    pub fn is_local(&self, cluster: &Facts) -> bool {
        self.local_cluster()
            .is_some_and(|local| local.id == cluster.id)
    }

    /// The local cluster's nodes, in order of name.
    pub fn nodes(&self) -> impl Iterator<Item = &'a Node> + use<'a> {
        self.evidence().filter_map(|evidence| match evidence {
            Evidence::Node(node) => Some(node),
            _ => None,
        })
    }

    /// The latest step of an upgrade in place that began at `since`: a pool's turn, or a node
    /// that is back from its restart. A node that has joined since is no part of it.
    pub fn last_local_step(&self, since: Timestamp) -> Timestamp {
        let pools = self.fleet.local_pools.iter().filter_map(|id| self.get(id));
        let turns = pools.filter_map(|pool| pool.machine_group()?.since);
        let older = self
            .fleet
            .evidence
            .values()
            .filter(|facts| facts.created < Some(since));
        let restarts = older.filter_map(|facts| match facts.evidence()? {
            Evidence::Node(node) if node.is_ready => node.readiness_since,
            _ => None,
        });
        turns.chain(restarts).fold(since, Timestamp::max)
    }

    /// The hold that is in force on exactly this scope.
    pub fn hold_on(&self, scope: &Scope) -> Option<&'a Hold> {
        match self.get(&scope.lease())?.evidence()? {
            Evidence::Hold(hold) if hold.scope == *scope && hold.is_in_force(self.now) => {
                Some(hold)
            }
            _ => None,
        }
    }

    /// Every hold that is in force.
    pub fn holds(&self) -> impl Iterator<Item = &'a Hold> + use<'a> {
        let now = self.now;
        self.evidence().filter_map(move |evidence| match evidence {
            Evidence::Hold(hold) if hold.is_in_force(now) => Some(hold),
            _ => None,
        })
    }
}
