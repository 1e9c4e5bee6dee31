//! Running the guard: its sockets, its certificate, and what it does when things around it fail.

mod client;
mod faults;
mod flood;
mod mounted;
mod outside;
mod races;
mod transport;
