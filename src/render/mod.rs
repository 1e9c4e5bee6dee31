//! Findings as words.

pub mod text;
