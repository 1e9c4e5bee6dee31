//! Running the guard: its sockets, its certificate, and what it does when things around it fail.

mod callers;
mod client;
pub mod faults;
mod flood;
mod mounted;
mod outside;
mod races;
mod transport;
