//! The flags that several commands share.

use std::path::PathBuf;

use jiff::Timestamp;

pub use crate::client::flags::{namespace, timeout};
use crate::client::{ApiClient, ConnectArgs};

/// Where the fleet is read from, and under which policy and clock it is judged.
#[derive(clap::Args, Clone, Default)]
pub struct SourceArgs {
    /// Read saved objects in place of a cluster: a file, a folder, or - for standard input
    #[arg(long, value_name = "PATH", conflicts_with_all = ["kubeconfig", "context"])]
    pub state: Vec<PathBuf>,
    /// Use these GuardPolicies in place of those in the cluster or the state
    #[arg(long, value_name = "FILE")]
    pub policy: Option<PathBuf>,
    /// Judge at this time, such as 2026-03-01T10:00:00Z [default: the present]
    #[arg(long, value_name = "RFC3339")]
    pub now: Option<Timestamp>,
    #[command(flatten)]
    pub connect: ConnectArgs,
}

impl SourceArgs {
    pub fn now(&self) -> Timestamp {
        self.now.unwrap_or_else(Timestamp::now)
    }
}

#[derive(clap::Args, Clone, Default)]
pub struct NamespaceArgs {
    /// Only this namespace [default: the context's; with --state, all]
    #[arg(short, long, value_parser = namespace)]
    pub namespace: Option<String>,
    /// Every namespace
    #[arg(short = 'A', long)]
    pub all_namespaces: bool,
}

impl NamespaceArgs {
    /// The namespace asked for, or `None` for all. Saved state has no context to take one from.
    pub fn resolve(&self, cluster: Option<&ApiClient>) -> Option<String> {
        let of_context = || cluster.map(|cluster| cluster.default_namespace().to_owned());
        let chosen = self.namespace.clone().or_else(of_context);
        chosen.filter(|_| !self.all_namespaces)
    }
}
