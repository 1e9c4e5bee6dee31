//! The sockets: the TLS port that takes reviews, and the plain port for probes and metrics.
//!
//! ```text
//! listener ─▶ connections (room for one more?) ─▶ TLS ─▶ reviews ─▶ body (within the limits?) ─▶ admission
//! ```

mod body;
mod connections;
mod limits;
mod listener;
mod probes;
mod rejection;
mod reviews;

pub use listener::{Listener, Stage};
pub use probes::probes;
pub use reviews::reviews;
