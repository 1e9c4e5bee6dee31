//! What a cluster, control plane or pool is doing, since when, and how far it is.

mod activity;
mod cluster;
mod progress;
mod same_version;
mod stall;
mod versions;

pub use activity::{Activity, Rollout};
pub use cluster::ClusterRollout;
pub use progress::Progress;
