//! Installing and removing.

mod chart;
mod generated;
mod lifecycle;
mod rbac;
mod tool;
