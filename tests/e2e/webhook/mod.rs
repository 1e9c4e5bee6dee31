//! The verdicts, through a real API server.
