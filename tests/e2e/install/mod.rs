//! Installing and removing.
