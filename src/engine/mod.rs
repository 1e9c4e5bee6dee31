//! The part that decides. It does no I/O, reads no clock and knows no Kubernetes client.

pub mod apply;
pub mod change;
pub mod decide;
pub mod facts;
pub mod findings;
pub mod fleet;
pub mod model;
pub mod plan;
pub mod policy;
pub mod preflight;
pub mod profile;
pub mod rollout;
pub mod rules;
pub mod schema;
pub mod topology;
