//! The built binary, tested from outside against a real etcd, `kube-apiserver` and `kubectl`.

mod argo;
mod cli;
mod install;
mod operations;
mod policy;
mod preflight;
mod releases;
mod support;
mod webhook;
