//! What one review keeps between its decisions, so that it renders each topology once.

use std::fmt;
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;

use super::{TopologyChange, TopologyInput};
use crate::engine::model::ObjectId;
use crate::engine::schema::StoredSchemas;

/// Finds a class, a template, or what a topology has generated.
pub type Find<'a> = &'a dyn Fn(&ObjectId) -> Option<&'a TopologyInput>;

#[derive(Default)]
pub struct Rendering {
    /// The installed schemas, against which what is rendered is checked.
    pub schemas: Arc<StoredSchemas>,
    earlier: Mutex<Results>,
}

#[derive(Default)]
pub(super) struct Results {
    /// All that they were computed from besides their Clusters, before and after the edit.
    pub found: [HashMap<ObjectId, Option<TopologyInput>>; 2],
    /// By the fingerprint of a Cluster, its class's name and its stored members.
    pub outcomes: HashMap<u64, Arc<TopologyChange>>,
}

impl Rendering {
    /// The earlier results, unless an object that they came from has changed or turned up since.
    pub(super) fn take(&self, finds: [Find; 2]) -> Results {
        let results = std::mem::take(&mut *self.earlier.lock());
        let mut sides = results.found.iter().zip(finds);
        match sides.all(|(found, find)| found.iter().all(|(id, input)| find(id) == input.as_ref()))
        {
            true => results,
            false => Results::default(),
        }
    }

    pub(super) fn keep(&self, results: Results) {
        *self.earlier.lock() = results;
    }
}

/// A copy may be given other objects to judge, so it starts with no results.
impl Clone for Rendering {
    fn clone(&self) -> Self {
        Self {
            schemas: self.schemas.clone(),
            earlier: Mutex::default(),
        }
    }
}

impl fmt::Debug for Rendering {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Rendering")
    }
}
