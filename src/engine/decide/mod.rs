//! One decision for every use: [`decide`] judges an edit, and [`inspect`] judges what stands.
//!
//! Both are pure, so the webhook and the commands cannot disagree.
//!
//! ```text
//! change ─▶ exemptions ─▶ case ─▶ rules ─▶ policy ─▶ override ─▶ decision
//! ```

mod context;
mod edit;
mod exemptions;
mod finding;
mod fresh_reads;
mod gitops;
mod inspect;
mod overrides;

pub use context::{EditContext, Target};
pub use edit::{Decision, Verdict, decide};
pub use finding::{Detail, Finding, Waiver};
pub use inspect::{Sighting, inspect};
pub use overrides::Override;
