//! The manifests that follow from the profiles. `scripts/generate` commits those of the built-in ones.

mod conditions;
mod crd;
mod rbac;
mod webhooks;

pub use crd::policy_crd;
pub use rbac::reader_role;
pub use webhooks::webhook_configurations;

/// On the webhook configurations of a guard that registers itself, and so has no image to tell by.
pub const VERSION_ANNOTATION: &str = "upgrade-guard.dev/version";
