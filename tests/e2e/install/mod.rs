//! Installing and removing.

mod chart;
mod confinement;
mod generated;
mod lifecycle;
mod pod;
mod rbac;
mod release;
mod tool;
