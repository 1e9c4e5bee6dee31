//! What every cluster asks of the local Nodes, kept as they change so that none has to scan them.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use smol_str::SmolStr;

use super::Fleet;
use crate::engine::facts::Facts;
use crate::engine::facts::evidence::{Evidence, Node};
use crate::engine::model::ObjectId;

#[derive(Clone, Debug, Default)]
pub struct NodeIndex {
    /// The Machine that each Node says it is.
    claims: HashMap<SmolStr, ObjectId>,
    /// Of those, the ones that name the Node in turn. A workload cluster's Nodes name a Machine
    /// too, in another API server, where a namesake of one here may live.
    pub own_machines: BTreeSet<ObjectId>,
    /// The Nodes, by their kubelet's minor.
    by_minor: BTreeMap<u32, HashSet<SmolStr>>,
}

fn as_node(facts: &Facts) -> Option<&Node> {
    match facts.evidence()? {
        Evidence::Node(node) => Some(node),
        _ => None,
    }
}

fn node_name(facts: &Facts) -> Option<&SmolStr> {
    let of_machine = || facts.machine()?.node.as_ref();
    as_node(facts).map(|node| &node.name).or_else(of_machine)
}

impl Fleet {
    /// Whether the local kubelets are on more than one minor.
    pub fn has_mixed_kubelets(&self) -> bool {
        self.nodes.by_minor.len() > 1
    }

    /// Takes note of a Node or a machine that has just been added.
    pub(super) fn index_node(&mut self, facts: &Facts) {
        let Some(name) = node_name(facts) else {
            return;
        };
        if let Some(node) = as_node(facts) {
            if let Some(machine) = &node.machine {
                self.nodes.claims.insert(name.clone(), machine.clone());
            }
            if let Some(kubelet) = &node.kubelet {
                let peers = self.nodes.by_minor.entry(kubelet.minor()).or_default();
                peers.insert(name.clone());
            }
        }
        let claimed = self.nodes.claims.get(name).and_then(|id| self.get(id));
        if let Some(machine) = claimed.filter(|machine| node_name(machine) == Some(name)) {
            self.nodes.own_machines.insert(machine.id.clone());
        }
    }

    pub(super) fn forget_node(&mut self, facts: &Facts) {
        let Some(node) = as_node(facts) else {
            self.nodes.own_machines.remove(&facts.id);
            return;
        };
        let claimed = self.nodes.claims.remove(&node.name);
        let is_its = |id: &ObjectId| self.get(id).and_then(node_name) == Some(&node.name);
        if let Some(machine) = claimed.filter(is_its) {
            self.nodes.own_machines.remove(&machine);
        }
        self.nodes.by_minor.retain(|_, nodes| {
            nodes.remove(&node.name);
            !nodes.is_empty()
        });
    }
}
