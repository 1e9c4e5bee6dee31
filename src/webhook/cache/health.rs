//! How far one kind's cache can be trusted.

use std::time::Duration;

use tokio::time::Instant;

use crate::client::Error;

/// A watch that ends is normally open again within milliseconds, and has lost nothing.
const RECONNECT_GRACE: Duration = Duration::from_secs(2);
/// How long the first read of a kind may keep failing before the guard starts without it.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Debug, Default)]
pub(super) struct Health {
    /// The first attempt to read the kind has had an answer, good or bad.
    answered: bool,
    gap: Option<Gap>,
    /// How many whole lists were read.
    pub lists: u64,
}

#[derive(Debug)]
struct Gap {
    since: Instant,
    cause: Option<String>,
}

/// A kind whose cache may be out of date.
#[derive(Clone, Debug)]
pub struct Stale {
    pub age: Duration,
    pub cause: String,
}

impl Health {
    /// Nothing has been read yet.
    pub fn loading(&mut self) {
        self.open_gap()
            .cause
            .get_or_insert_with(|| "it is still being read".to_owned());
    }

    /// The cache holds all there is. Returns whether that ends a gap.
    pub fn current(&mut self) -> bool {
        let was_answered = std::mem::replace(&mut self.answered, true);
        self.gap.take().is_some_and(|gap| gap.cause.is_some()) && was_answered
    }

    pub fn reconnecting(&mut self) {
        self.open_gap();
    }

    /// Returns whether the cause is news, so that a retry loop logs it once.
    pub fn failed(&mut self, error: &Error) -> bool {
        // Waiting mends no missing grant, bad selector or broken conversion webhook, and one such
        // kind must not keep the guard from judging the others.
        let persists = self.open_gap().since.elapsed() > PATIENCE;
        self.answered |= error.is_forbidden() || error.is_specific() && persists;
        let cause = Some(error.brief());
        std::mem::replace(&mut self.open_gap().cause, cause.clone()) != cause
    }

    pub fn is_answered(&self) -> bool {
        self.answered
    }

    pub fn stale(&self) -> Option<Stale> {
        let gap = self.gap.as_ref()?;
        let age = gap.since.elapsed();
        let slow = || (age > RECONNECT_GRACE).then(|| "its watch is not answered".to_owned());
        let cause = gap.cause.clone().or_else(slow)?;
        Some(Stale { age, cause })
    }

    fn open_gap(&mut self) -> &mut Gap {
        self.gap.get_or_insert_with(|| Gap {
            since: Instant::now(),
            cause: None,
        })
    }
}
