//! One decision for every use: [`decide`] judges an edit, and [`inspect`] judges what stands.
//!
//! Both are pure, so the webhook and the commands cannot disagree.
//!
//! ```text
//! change ─▶ passage ─▶ case ─▶ rules ─▶ policy ─▶ override ─▶ decision
//! ```

mod case;
mod confirm;
mod decide;
mod finding;
mod inspect;
mod one_commit;
mod overrides;
mod passage;

pub use case::{Case, Target};
pub use decide::{Decision, Verdict, decide};
pub use finding::{Detail, Finding, Waiver};
pub use inspect::{Sighting, inspect};
pub use overrides::Override;
