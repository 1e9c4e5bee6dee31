//! The server: its cache, its certificate, its answers and the leader's work.

pub mod admission;
pub mod cache;
pub mod certs;
pub mod configuration;
pub mod http;
pub mod scan;
pub mod serve;
pub mod tokens;
