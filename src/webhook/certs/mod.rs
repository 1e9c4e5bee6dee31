//! The serving certificate: where it comes from, and how it changes without failing a call.
//!
//! ```text
//! secret (our own CA) ─┐                ┌─▶ bundle: the API server trusts the CA first,
//! files (mounted)     ─┴─▶ keeper ──────┴─▶ serving: then new handshakes use the certificate
//! ```

mod authority;
mod bundle;
mod files;
mod identity;
mod keeper;
mod secret;
mod serving;

pub use authority::{Authority, Rotation};
pub use files::Files;
pub use keeper::{CertificateSource, Keeper};
pub use secret::OwnSecret;
pub use serving::Serving;
