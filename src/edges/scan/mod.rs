//! The periodic scan.
