//! When each watch is to end.
//!
//! Silence does not tell a quiet watch from a dead one, so the API server is asked to end each at a
//! set time, and one that outlasts it is dead. The watches take turns, which keeps the rate of
//! requests the same for any number of kinds, and tests some connection every few seconds.

use std::collections::BTreeSet;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

const SHORTEST_WATCH_SECONDS: u64 = 20;
const SECONDS_BETWEEN_TURNS: u64 = 5;

pub struct Rota {
    start: Instant,
    taken: Mutex<BTreeSet<u64>>,
}

/// The end of one watch. Dropping it frees the turn.
pub struct Turn<'a> {
    rota: &'a Rota,
    number: u64,
    pub length: Duration,
}

impl Default for Rota {
    fn default() -> Self {
        Self {
            start: Instant::now(),
            taken: Mutex::default(),
        }
    }
}

impl Rota {
    /// The first free turn for a watch that opens `now`.
    pub fn take(&self, now: Instant) -> Turn<'_> {
        let elapsed = (now - self.start).as_secs();
        let mut number = (elapsed + SHORTEST_WATCH_SECONDS).div_ceil(SECONDS_BETWEEN_TURNS);
        let mut taken = self.taken.lock();
        while !taken.insert(number) {
            number += 1;
        }
        Turn {
            rota: self,
            number,
            length: Duration::from_secs(number * SECONDS_BETWEEN_TURNS - elapsed),
        }
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.rota.taken.lock().remove(&self.number);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_number_of_watches_ends_at_a_bounded_rate_and_with_bounded_pauses() {
        for kinds in [1, 3, 30, 200] {
            let rota = Rota::default();
            let open = |now| {
                let turn = rota.take(now);
                assert!(turn.length.as_secs() <= 20 + 5 * kinds);
                (now + turn.length, turn)
            };
            let mut watches: Vec<_> = (0..kinds).map(|_| open(rota.start)).collect();
            let mut last_end = rota.start;
            for _ in 0..500 {
                watches.sort_by_key(|(end, _)| *end);
                let (end, _) = watches.remove(0);
                assert!((5..=25).contains(&(end - last_end).as_secs()), "{kinds}");
                watches.push(open(end));
                last_end = end;
            }
        }
    }
}
