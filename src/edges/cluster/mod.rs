//! Reading a live cluster: connect, find out which kinds it serves, list them, follow them.

mod connect;
mod discovery;
mod error;
mod follow;
mod health;
mod object;
mod read;
mod watches;

pub use connect::{Cluster, ConnectArgs};
pub use discovery::Resource;
pub use error::Error;
pub use follow::{Name, Sink, name_of};
pub use health::Stale;
pub use object::RawObject;
pub use read::Selection;
pub use watches::{Subject, Wanted, Watches};
