//! Policies, modes and the scan.
