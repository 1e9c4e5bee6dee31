//! Whether an upgrade may start.
