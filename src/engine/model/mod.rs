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

pub use id::{GroupKind, ObjectId};
pub use labels::Labels;
pub use rule::{Action, DenialSort, RULE_IDS, Rule};
pub use user::User;
pub use version::Version;
