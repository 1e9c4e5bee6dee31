//! `upgrade-guard` is a program, not a library: [`run`] is its whole Rust interface.

mod change;
mod edges;
mod facts;
mod fleet;
mod policy;
mod preflight;
mod profile;
mod render;
mod rules;
#[cfg(test)]
mod tests;
mod verdict;

pub use edges::cli::run;
#[cfg(fuzzing)]
pub use edges::fuzz;
