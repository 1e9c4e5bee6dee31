//! The table of open connections. A full table makes room and never turns a newcomer away, so
//! clients that connect and then idle or dribble cannot keep the API server out.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use prometheus_client::metrics::gauge::Gauge;
use tokio::sync::Notify;

pub struct Connections {
    limit: usize,
    open: Mutex<HashMap<u64, Arc<ConnectionState>>>,
    /// Counts connections and answers, to order them without reading a clock.
    ticks: AtomicU64,
    count: Gauge,
}

/// What decides which connection goes when the table is full.
#[derive(Default)]
struct ConnectionState {
    answered: AtomicBool,
    last_used: AtomicU64,
    evicted: Notify,
}

/// One connection's place in the table, given up on drop.
pub struct ConnectionSlot {
    table: Arc<Connections>,
    id: u64,
    state: Arc<ConnectionState>,
}

impl Connections {
    pub fn new(limit: usize, count: Gauge) -> Arc<Self> {
        Arc::new(Self {
            limit,
            open: Mutex::default(),
            ticks: AtomicU64::new(0),
            count,
        })
    }

    pub fn admit(self: &Arc<Self>) -> ConnectionSlot {
        let id = self.ticks.fetch_add(1, Relaxed);
        let state = Arc::new(ConnectionState {
            last_used: id.into(),
            ..ConnectionState::default()
        });
        let mut open = self.open.lock();
        if open.len() >= self.limit {
            evict_one(&mut open);
        }
        open.insert(id, state.clone());
        self.count.inc();
        ConnectionSlot {
            table: self.clone(),
            id,
            state,
        }
    }

    /// Frees a descriptor, for when the process has run out before the table did.
    pub fn make_room(&self) {
        evict_one(&mut self.open.lock());
    }
}

/// Evicts the longest unused of the larger group: those that have had an answer, or those that
/// have not. So a flood of either sort displaces only its own sort.
fn evict_one(open: &mut HashMap<u64, Arc<ConnectionState>>) {
    let answered = open
        .values()
        .filter(|state| state.answered.load(Relaxed))
        .count();
    let from_answered = answered * 2 > open.len();
    let victim = open
        .iter()
        .min_by_key(|(_, state)| {
            (
                state.answered.load(Relaxed) != from_answered,
                state.last_used.load(Relaxed),
            )
        })
        .map(|(id, _)| *id);
    if let Some(state) = victim.and_then(|id| open.remove(&id)) {
        state.evicted.notify_one();
    }
}

impl ConnectionSlot {
    /// Notes that a request on this connection succeeded.
    pub fn answered(&self) {
        self.state.answered.store(true, Relaxed);
        self.state
            .last_used
            .store(self.table.ticks.fetch_add(1, Relaxed), Relaxed);
    }

    pub async fn evicted(&self) {
        self.state.evicted.notified().await;
    }
}

impl Drop for ConnectionSlot {
    fn drop(&mut self) {
        self.table.open.lock().remove(&self.id);
        self.table.count.dec();
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    fn is_evicted(slot: &ConnectionSlot) -> bool {
        slot.evicted().now_or_never().is_some()
    }

    #[test]
    fn silent_connections_displace_each_other_and_not_one_in_use() {
        let table = Connections::new(4, Gauge::default());
        let api_server = table.admit();
        api_server.answered();
        let flood: Vec<_> = (0..6).map(|_| table.admit()).collect();
        assert!(!is_evicted(&api_server));
        let evicted: Vec<_> = flood.iter().map(is_evicted).collect();
        assert_eq!(evicted, [true, true, true, false, false, false]);
    }

    #[test]
    fn a_table_full_of_used_connections_lets_newcomers_finish_their_handshakes() {
        let table = Connections::new(6, Gauge::default());
        let used: Vec<_> = (0..6)
            .map(|_| table.admit())
            .inspect(ConnectionSlot::answered)
            .collect();
        used[0].answered();
        let newcomers = [table.admit(), table.admit()];
        assert!(!newcomers.iter().any(is_evicted));
        let evicted: Vec<_> = used.iter().map(is_evicted).collect();
        assert_eq!(evicted, [false, true, true, false, false, false]);
    }

    #[test]
    fn a_closed_connection_frees_its_place() {
        let table = Connections::new(2, Gauge::default());
        let first = table.admit();
        drop(table.admit());
        let _third = table.admit();
        assert!(!is_evicted(&first));
        assert_eq!(table.count.get(), 2);
    }
}
