//! The slots of one allowed edit, from its review until its controller has seen it.
//!
//! ```text
//! allowed ─▶ stored ─▶ seen by the controller ─▶ the objects show the rollout
//!    └─ never stored: lapses    └─ paused, deleted, or unseen for `stalledAfter`: lapses
//! ```

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};

use super::limits;
use crate::engine::change::Operation;
use crate::engine::facts::Facts;
use crate::engine::fleet::{Reservation, StoredId, View};
use crate::engine::model::text::duration;
use crate::engine::model::{GroupKind, ObjectId};
use crate::engine::rules::EditContext;

/// Another webhook may hold a write up for 30 seconds. The rest is for the watch to deliver it.
const TIME_TO_STORE: SignedDuration = SignedDuration::from_secs(40);
/// The retry of an edit that was not stored gets this long, and at most once in [`RETRY_GAP`]. So
/// an edit that another webhook keeps refusing leaves its slots to others most of the time.
const TIME_TO_STORE_AGAIN: SignedDuration = SignedDuration::from_secs(2);
const RETRY_GAP: SignedDuration = SignedDuration::from_secs(10);
/// How long an edit that was not stored is remembered, to know its retry.
const MEMORY: SignedDuration = SignedDuration::from_mins(5);
/// A controller can report that it has seen an edit a moment before it reports the rollout.
const TIME_TO_REPORT: SignedDuration = SignedDuration::from_secs(10);
/// Bounds the Lease when warn mode lets through an edit of a class with many clusters.
const MOST_MEMBERS: usize = 100;

impl Reservation {
    /// `None` if no limit counts what the edit starts.
    pub fn of(edit: &EditContext) -> Option<Self> {
        let (mut clusters, mut members) = (BTreeMap::<_, BTreeSet<_>>::new(), BTreeMap::new());
        for start in (edit.paced.iter()).filter(|paced| paced.takes_slot(edit)) {
            let entry = start.entry(edit);
            for (policy, _) in limits(&start.settings) {
                let named = clusters.entry(policy.to_owned()).or_default();
                named.insert(start.cluster.clone());
                let is_rewritten = entry.facts.marked.generated
                    && entry.uncertain_because.is_none()
                    && members.len() < MOST_MEMBERS;
                if let Some(generation) = entry.facts.generation.current.filter(|_| is_rewritten) {
                    let member = members.entry(start.cluster.clone());
                    member.or_insert((stored_id(&entry.facts.id), generation));
                }
            }
        }
        if clusters.is_empty() {
            return None;
        }
        let (now, stored) = (edit.view.now, edit.object);
        let generation = (edit.after().generation.current).filter(|&new| {
            edit.change.operation == Operation::Create || Some(new) > stored.generation.current
        });
        Some(Self {
            object: stored_id(&stored.id),
            version: edit.version_edits().next().map(|(.., new)| new.to_string()),
            clusters,
            until: now.checked_add(TIME_TO_STORE).ok()?,
            made: now,
            expires: now
                .checked_add(edit.settings.stalled_after)
                .unwrap_or(Timestamp::MAX),
            generation,
            replaces: stored
                .revision
                .filter(|_| generation.is_none())
                .map(Into::into),
            members,
        })
    }

    pub fn clusters(&self) -> impl Iterator<Item = &String> {
        self.clusters.values().flatten()
    }

    /// What to store in place of `stored`, now that this one is made.
    pub fn added_to(mut self, stored: &[Self], view: &View) -> Vec<Self> {
        let is_recent = |old: &Self| view.now.duration_since(old.made) < MEMORY;
        let (attempts, mut kept): (Vec<_>, Vec<_>) = (stored.iter())
            .filter(|old| {
                let is_needed = || old.clusters().any(|name| old.doing(name, view).is_some());
                is_recent(old) || view.now < old.until || is_needed()
            })
            .cloned()
            .partition(|old| self.is_retry_of(old));
        if let Some(last) = attempts.last() {
            if self.made.duration_since(last.made) < RETRY_GAP {
                (self.made, self.until) = (last.made, last.until);
            } else {
                self.until = last.until.max(self.made + TIME_TO_STORE_AGAIN);
            }
        }
        kept.push(self);
        kept
    }

    /// Had `earlier` been stored, this edit would make a later generation or replace another version.
    fn is_retry_of(&self, earlier: &Self) -> bool {
        (&self.object, self.generation, self.replaces)
            == (&earlier.object, earlier.generation, earlier.replaces)
    }

    /// Why `cluster` still has its slot, in words. `None` once its objects speak for themselves.
    pub(super) fn doing(&self, cluster: &str, view: &View) -> Option<String> {
        let left =
            |end: Timestamp| (view.now < end).then(|| duration(end.duration_since(view.now)));
        let object = find(&self.object, view);
        if object.is_some_and(|object| object.marked.deleting || self.shows_version(object, view)) {
            return None;
        }
        let is_stored = |object: &&Facts| {
            self.generation
                .is_some_and(|asked| object.generation.current >= Some(asked))
        };
        let Some(object) = object.filter(is_stored) else {
            let left = left(self.until)?;
            return Some(format!(
                "is starting; if its edit was not stored, the slot is free in {left}"
            ));
        };
        let (awaited, generation) = match self.members.get(cluster) {
            Some((member, had)) => (find(member, view)?, had.saturating_add(1)),
            None => (object, self.generation?),
        };
        let is_stopped = |facts: &Facts| facts.marked.deleting || facts.is_paused(view.now);
        if is_stopped(awaited) || view.cluster_of(awaited).is_some_and(is_stopped) {
            return None;
        }
        match awaited.generation.observed {
            Some(observed) if observed < generation => Some(format!(
                "is starting; the controller of {} has not seen the edit yet, and the slot waits up to {} for that",
                awaited.id,
                left(self.expires)?
            )),
            Some(_) => left(self.made + TIME_TO_REPORT).map(|_| "is starting".to_owned()),
            // Its controller does not say what it has seen.
            None => left(self.made + TIME_TO_STORE).map(|_| "is starting".to_owned()),
        }
    }

    /// A new version shows as an upgrade at once. Other rollouts show when a controller reports them.
    fn shows_version(&self, object: &Facts, view: &View) -> bool {
        let asked = view.asked(object, view.cluster_of(object));
        asked.is_some_and(|asked| Some(asked.to_string()) == self.version)
            && !view.state(object).running_unknown
    }
}

fn stored_id(id: &ObjectId) -> StoredId {
    [&id.kind.group, &id.kind.kind, &id.namespace, &id.name].map(ToString::to_string)
}

fn find<'a>([group, kind, namespace, name]: &StoredId, view: &View<'a>) -> Option<&'a Facts> {
    view.get(&ObjectId::new(GroupKind::new(group, kind), namespace, name))
}
