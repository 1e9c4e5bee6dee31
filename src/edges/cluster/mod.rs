//! Reading a live cluster: connect, find out which kinds it serves, list them, follow them.

mod connect;
mod discovery;
mod error;
mod object;
mod read;

pub use connect::{Cluster, ConnectArgs};
pub use discovery::Resource;
pub use error::Error;
pub use object::parse_object;
pub use read::Selection;
