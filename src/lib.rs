//! `upgrade-guard` is a program, not a library: [`run`] is its whole Rust interface.

mod adapters;
mod cli;
mod client;
mod engine;
mod files;
#[cfg(fuzzing)]
pub mod fuzz;
mod holds;
mod install;
mod load;
mod records;
#[cfg(test)]
mod tests;
mod webhook;

pub use cli::run;
