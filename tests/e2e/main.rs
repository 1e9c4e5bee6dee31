//! The built binary, tested from outside against a real etcd, `kube-apiserver` and `kubectl`.
#![allow(dead_code, unused_imports)]

mod cli;
mod install;
mod operations;
mod policy;
mod preflight;
mod support;
mod webhook;
