//! The values that everything else is written in.

mod id;
mod labels;
pub mod text;
mod version;

pub use id::{GroupKind, ObjectId};
pub use labels::Labels;
pub use version::Version;
