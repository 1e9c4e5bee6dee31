//! What the rules find, as data, and the words for it.

pub mod activity;
pub mod fields;
mod finding;
pub mod message;
mod remedies;

pub use finding::{Detail, Finding, Waiver};
pub use remedies::{Audience, Remedy};
