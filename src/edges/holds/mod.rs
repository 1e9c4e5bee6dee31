//! Taking and releasing holds.
