//! One decision for every use: [`decide`] judges an edit, and [`inspect`] judges what stands.
//!
//! Both are pure, so the webhook and the commands cannot disagree.
//!
//! ```text
//! change ─▶ exemptions ─▶ plan ─▶ rules ─▶ policy ─▶ override ─▶ decision
//! ```

mod commit;
mod decision;
mod edit;
mod exemptions;
mod fresh_reads;
mod inspect;
mod overrides;
mod start;

pub use commit::CommitRollouts;
pub use decision::{Decision, Verdict};
pub use edit::{decide, decide_among};
pub use inspect::inspect;
pub use start::Start;
