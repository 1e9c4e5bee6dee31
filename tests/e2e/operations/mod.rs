//! Certificates, limits and faults.
