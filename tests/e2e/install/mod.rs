//! Installing and removing.

mod chart;
mod generated;
mod lifecycle;
mod pod;
mod rbac;
mod tool;
