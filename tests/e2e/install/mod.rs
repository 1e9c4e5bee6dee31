//! Installing and removing.

mod chart;
mod lifecycle;
mod tool;
