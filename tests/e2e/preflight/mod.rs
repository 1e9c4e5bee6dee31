//! Preflights and holds.
