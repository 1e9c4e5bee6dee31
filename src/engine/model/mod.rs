//! The values that everything else is written in.

pub mod budget;
mod id;
pub mod json;
mod labels;
mod rule;
pub mod selector;
pub mod text;
mod user;
mod version;
pub mod yaml;

use std::hash::{BuildHasher, Hash};
use std::sync::LazyLock;

pub use id::{GroupKind, ObjectId};
pub use labels::Labels;
pub use rule::{Action, DenialSort, RULE_IDS, Rule};
pub use user::User;
pub use version::Version;

/// Its seed is secret, so that nobody can write two values with one fingerprint.
pub fn fingerprint(value: impl Hash) -> u64 {
    static SEED: LazyLock<foldhash::quality::RandomState> = LazyLock::new(Default::default);
    SEED.hash_one(value)
}
