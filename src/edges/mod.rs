//! Everything that touches the world. The edges depend on the core, never the reverse.

mod admission;
mod certs;
pub mod cli;
mod cluster;
mod files;
#[cfg(fuzzing)]
pub mod fuzz;
mod holds;
mod install;
mod record;
mod scan;
mod serve;
mod server;
