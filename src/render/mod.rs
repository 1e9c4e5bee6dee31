//! Findings as words.

pub mod fields;
pub mod message;
pub mod state;
pub mod text;
pub mod way_out;
