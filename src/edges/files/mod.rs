//! Reading objects from files.
