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
    /// The kind has been read and watched, or found absent.
    was_current: bool,
    gap: Option<Gap>,
    /// How many whole lists were read.
    pub lists: u64,
    /// The resource version that the cache has reached, where that is a number.
    pub revision: Option<u64>,
}

#[derive(Debug)]
struct Gap {
    since: Instant,
    cause: Option<String>,
    last_failure: Option<Instant>,
    forbidden: bool,
}

/// A kind whose cache may be out of date.
#[derive(Clone, Debug)]
pub struct Stale {
    pub age: Duration,
    pub cause: String,
    /// Every attempt to list the kind has failed, so an empty cache does not mean that there are none.
    pub unread: bool,
    /// The guard lacks the permission, which may be on purpose.
    pub forbidden: bool,
}

impl Health {
    /// The kind is about to be listed, for this reason unless there is an older one.
    pub fn loading(&mut self, cause: &str) {
        self.revision = None;
        self.open_gap().cause.get_or_insert_with(|| cause.into());
    }

    /// The cache holds all there is. Returns whether that ends a gap.
    pub fn current(&mut self) -> bool {
        let was_current = std::mem::replace(&mut self.was_current, true);
        let gap = self.gap.take();
        gap.is_some_and(|gap| gap.last_failure.is_some() || gap.cause.is_some() && was_current)
    }

    pub fn reconnecting(&mut self) {
        self.open_gap();
    }

    /// Returns whether the cause is news, so that a retry loop logs it once.
    pub fn failed(&mut self, error: &Error) -> bool {
        let (gap, cause) = (self.open_gap(), Some(error.brief()));
        (gap.last_failure, gap.forbidden) = (Some(Instant::now()), error.is_forbidden());
        std::mem::replace(&mut gap.cause, cause.clone()) != cause
    }

    /// Whether a starting replica need not wait for this kind any longer.
    ///
    /// Retrying cannot fix a missing RBAC permission, nor a kind that keeps failing although the API
    /// server has been up since `up_since`. One such kind must not keep the guard from judging the others,
    /// unless it is `essential` to every verdict.
    pub fn is_settled(&self, up_since: Option<Instant>, essential: bool) -> bool {
        let is_hopeless = |gap: &Gap| {
            let persists = (up_since.zip(gap.last_failure))
                .is_some_and(|(up, failure)| failure > up.max(gap.since) + PATIENCE);
            gap.forbidden || persists && (!essential || self.lists > 0)
        };
        self.was_current || self.gap.as_ref().is_some_and(is_hopeless)
    }

    pub fn stale(&self) -> Option<Stale> {
        let gap = self.gap.as_ref()?;
        let age = gap.since.elapsed();
        let slow = || (age > RECONNECT_GRACE).then(|| "its watch is not answered".to_owned());
        Some(Stale {
            age,
            cause: gap.cause.clone().or_else(slow)?,
            unread: self.lists == 0 && gap.last_failure.is_some(),
            forbidden: gap.forbidden,
        })
    }

    fn open_gap(&mut self) -> &mut Gap {
        self.gap.get_or_insert_with(|| Gap {
            since: Instant::now(),
            cause: None,
            last_failure: None,
            forbidden: false,
        })
    }
}
