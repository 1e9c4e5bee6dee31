//! Findings as words.

pub mod fields;
pub mod message;
pub mod remedies;
pub mod state;
