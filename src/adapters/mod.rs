//! Platforms that have no Kubernetes objects. Each adapter puts what its tool prints before the
//! engine's rules, and like the engine it does no I/O.

pub mod juju;
pub mod rosa;
