//! Taking turns at rendering topologies, which can cost a tenant's class its whole work budget.

use std::hash::{BuildHasher, RandomState};

use tokio::sync::{Mutex, MutexGuard, Semaphore, SemaphorePermit};

use crate::engine::change::Change;
use crate::engine::fleet::Fleet;
use crate::engine::profile::Role;

/// There are two queues, so that an edit of one Cluster never waits for a render of a thousand.
pub struct Renders {
    of_classes: Queue,
    of_clusters: Queue,
}

pub struct Queue {
    running: Semaphore,
    /// Each namespace has one review in line for `running`, so a tenant's flood delays only itself
    /// and the few namespaces that hash to the same place.
    namespaces: [Mutex<()>; 64],
    hasher: RandomState,
}

impl Renders {
    pub fn new() -> Self {
        Self {
            of_classes: Queue::new(1),
            of_clusters: Queue::new(2),
        }
    }

    /// `None` if judging `change` renders nothing.
    pub fn queue_for(&self, change: &Change, fleet: &Fleet) -> Option<&Queue> {
        let mut sides = change.before.iter().chain(&change.after);
        sides.find(|facts| facts.topology_input.is_some())?;
        match change.kind.role {
            Role::Cluster => Some(&self.of_clusters),
            Role::Template if !fleet.is_in_class(&change.id) => None,
            _ => Some(&self.of_classes),
        }
    }
}

impl Queue {
    fn new(at_once: usize) -> Self {
        Self {
            running: Semaphore::new(at_once),
            namespaces: std::array::from_fn(|_| Mutex::default()),
            hasher: RandomState::new(),
        }
    }

    /// The turn ends when this is dropped.
    pub async fn turn(&self, namespace: &str) -> (MutexGuard<'_, ()>, SemaphorePermit<'_>) {
        let place = self.hasher.hash_one(namespace) as usize % self.namespaces.len();
        let in_line = self.namespaces[place].lock().await;
        let running = self.running.acquire().await;
        (in_line, running.expect("the semaphore is never closed"))
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[tokio::test]
    async fn one_namespace_cannot_take_every_turn() {
        let queue = Queue::new(2);
        let try_turn = |namespace: &str| queue.turn(namespace).now_or_never();
        let flooding = try_turn("tenant").unwrap();
        assert!(try_turn("tenant").is_none());
        let others = || (0..20).filter_map(|number| try_turn(&format!("other-{number}")));
        assert_eq!(others().collect::<Vec<_>>().len(), 1);
        drop(flooding);
        assert!(try_turn("tenant").is_some());
    }
}
