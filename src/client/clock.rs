//! The API server's time. Holds and overrides are written on one machine and read on another, and
//! this is the one clock that both can see.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use http::HeaderMap;
use http::header::DATE;
use jiff::fmt::rfc2822::DateTimeParser;
use jiff::{SignedDuration, Timestamp};

/// A `Date` header has whole seconds and takes time to arrive, so a smaller difference says nothing.
const TOLERANCE: SignedDuration = SignedDuration::from_secs(2);

#[derive(Clone, Default)]
pub struct ServerClock {
    ahead_by_seconds: Arc<AtomicI64>,
}

impl ServerClock {
    pub fn now(&self) -> Timestamp {
        let ahead = SignedDuration::from_secs(self.ahead_by_seconds.load(Relaxed));
        let local = Timestamp::now();
        local.checked_add(ahead).unwrap_or(local)
    }

    /// Sets the clock by a response that has just arrived.
    pub fn observe(&self, headers: &HeaderMap) {
        let date = headers.get(DATE);
        let date = date.and_then(|date| DateTimeParser::new().parse_timestamp(date).ok());
        if let Some(ahead) = date.map(|date| date.duration_since(Timestamp::now())) {
            let is_skewed = ahead.abs() > TOLERANCE;
            self.ahead_by_seconds
                .store(if is_skewed { ahead.as_secs() } else { 0 }, Relaxed);
        }
    }
}
