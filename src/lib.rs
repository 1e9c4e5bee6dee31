//! `upgrade-guard` is a program, not a library: [`run`] is its whole Rust interface.
#![allow(dead_code)]

mod edges;
mod facts;
mod preflight;
mod render;

pub use edges::cli::run;
