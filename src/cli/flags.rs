//! The flags that several commands share.

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;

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
        let of_context = || cluster.map(|it| it.default_namespace().to_owned());
        let chosen = self.namespace.clone().or_else(of_context);
        chosen.filter(|_| !self.all_namespaces)
    }
}

/// A namespace goes into request paths, so only a DNS label will do.
pub fn namespace(text: &str) -> Result<String, String> {
    let fits = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    if (1..=63).contains(&text.len()) && text.chars().all(fits) {
        Ok(text.to_owned())
    } else {
        Err("a namespace is 1 to 63 lower-case letters, digits and dashes".to_owned())
    }
}

/// A length of time as kubectl spells one.
pub fn timeout(text: &str) -> Result<Duration, &'static str> {
    let length = text.parse::<jiff::SignedDuration>().ok();
    let length = length.and_then(|length| length.try_into().ok());
    length
        .or((text == "0").then_some(Duration::ZERO))
        .ok_or("expected a length of time, such as 90s or 1h30m")
}
