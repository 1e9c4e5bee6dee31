//! Reading a live cluster: connect, find out which kinds it serves, list them, follow them.

mod cache;
mod connect;
mod discovery;
mod error;
mod follow;
mod health;
mod object;
mod policies;
mod read;
mod watches;

pub use cache::Cache;
pub use connect::{Cluster, ConnectArgs};
pub use discovery::Resource;
pub use error::Error;
pub use policies::{Policies, Stored, last_valid_policy};

pub use object::{RawObject, facts_to_cache};
pub use read::Selection;
use watches::Watches;
