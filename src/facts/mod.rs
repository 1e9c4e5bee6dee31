//! The few typed values that rules need from an object.

mod id;
mod version;

pub use id::{GroupKind, ObjectId};
#[allow(unused_imports)]
pub use version::Version;
