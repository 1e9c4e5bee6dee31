//! Reading a live cluster: connect, find out which kinds it serves, and read them.

mod clock;
mod connect;
pub mod discovery;
mod error;
pub mod flags;
pub mod object;
mod openapi;
pub mod read;

pub use connect::{ApiClient, ConnectArgs};
pub use discovery::Resource;
pub use error::Error;

pub use object::RawObject;
pub use read::Selection;
