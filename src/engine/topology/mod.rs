//! What Cluster API makes of a Cluster, its class and the class's templates.
//!
//! ```text
//! cluster + class ─▶ variables ─▶ steps of each patch ─▶ a copy of each template
//! ```
//!
//! The inputs before and after an edit go through the same code, and the two results are compared,
//! so whatever a provider adds to a copy cancels out. Only where the old inputs have no result is
//! the new one compared with the objects that the topology last generated.
//!
//! Variables and rendered values may be secrets. No text that leaves this module holds one, but for
//! the sizes, counts and images of machines.

mod admission;
mod blame;
mod class;
mod cluster;
mod comparison;
mod copy;
mod difference;
mod input;
mod kubeadm;
mod member;
mod outcome;
mod patches;
mod plan;
mod rendering;
mod template;
mod variables;

use std::ops::Deref;

use serde_json::Value;

use crate::engine::model::budget::{Budget, OverBudget};
use crate::engine::model::fingerprint;
use crate::engine::model::json::{items, text};
pub use crate::engine::schema::DIGEST_PREFIX;
pub use cluster::{Member, StoredMember, StoredMembers};
pub use difference::{ChangedField, Differ};
pub use input::TopologyInput;
pub use outcome::{Cause, MemberChange, TopologyChange};
pub use plan::{Kinds, Planner, TopologySources};
pub use rendering::Rendering;
#[cfg(fuzzing)]
pub use template::fuzz;
pub use variables::default_again;

/// Why something has no value. The text completes a sentence whose subject is the patch.
#[derive(Clone, Debug, PartialEq)]
enum Fault {
    /// Cluster API fails here too, and stops reconciling the cluster.
    Fails(String),
    /// Cluster API may well have a value.
    Unknown(String),
    /// Nothing more can be computed for this cluster.
    OverBudget,
}

impl From<OverBudget> for Fault {
    fn from(limit: OverBudget) -> Self {
        match limit {
            OverBudget::Review => Self::OverBudget,
            OverBudget::Cap => Self::Unknown(format!(
                "has a template that {}",
                TopologyChange::PAST_LIMITS
            )),
        }
    }
}

/// A value whose memory counts against the review's budget while it lives.
struct Paid {
    value: Value,
    _memory: Budget,
}

impl Deref for Paid {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.value
    }
}

/// The first of `values` that is present.
fn first_of<const N: usize>(values: [&Value; N]) -> &Value {
    let found = values.into_iter().find(|value| !value.is_null());
    found.unwrap_or(&Value::Null)
}
