//! What Cluster API makes of a Cluster, its class and the class's templates.
//!
//! ```text
//! cluster + class ─▶ variables ─▶ steps of each patch ─▶ a copy of each template
//! ```
//!
//! The inputs before and after an edit go through the same code, and only the two results are
//! compared. So whatever a provider adds to a copy cancels out. Variables and rendered values may
//! be secrets: no text that leaves this module holds one.

mod admission;
mod blame;
mod class;
mod cluster;
mod copy;
mod input;
mod outcome;
mod patches;
mod plan;
mod template;
mod variables;

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

pub use cluster::{LiveNames, Member};
pub use copy::{Differ, RollingField};
pub use input::{DIGEST_PREFIX, TopologyInput};
pub use outcome::{Cause, MemberChange, TopologyChange};
pub use plan::{Planner, TopologySources};

/// Why something has no value. The text completes a sentence whose subject is the patch.
#[derive(Clone, Debug, PartialEq)]
enum Fault {
    /// Cluster API fails here too, and stops reconciling the cluster.
    Fails(String),
    /// Cluster API may well have a value.
    Unknown(String),
}

impl Fault {
    fn text(&self) -> &str {
        let (Self::Fails(text) | Self::Unknown(text)) = self;
        text
    }
}

fn fingerprint(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The first of `values` that is present.
fn first_of<const N: usize>(values: [&Value; N]) -> &Value {
    let found = values.into_iter().find(|value| !value.is_null());
    found.unwrap_or(&Value::Null)
}
