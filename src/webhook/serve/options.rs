//! The flags of `serve`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use jiff::Timestamp;

use super::registration::Url;
use crate::client::{ConnectArgs, flags};
use crate::engine::policy::Mode;
use crate::webhook::certs::Rotation;

#[derive(clap::Args)]
pub struct Options {
    /// Address for reviews, over TLS; port 0 picks a free one, and the log says which
    #[arg(long, value_name = "ADDR", default_value = "0.0.0.0:10250")]
    pub listen: SocketAddr,
    /// Address for /healthz, /readyz and /metrics, over plain HTTP
    #[arg(long, value_name = "ADDR", default_value = "0.0.0.0:8080")]
    pub probe_listen: SocketAddr,
    /// Whether a harmful edit is refused, warned about or only recorded, where no policy says
    #[arg(long, default_value = "enforce", value_parser = mode())]
    pub mode: Mode,
    /// Use these GuardPolicies in place of those in the cluster or the state; reloaded on change
    #[arg(long, value_name = "FILE")]
    pub policy: Option<PathBuf>,

    /// PEM certificate chain, reloaded when it changes [default: one from the guard's own CA]
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    pub tls_cert: Option<PathBuf>,
    /// PEM private key of --tls-cert
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    pub tls_key: Option<PathBuf>,
    /// Accept only clients with a certificate from this PEM CA
    #[arg(long, value_name = "FILE")]
    pub client_ca: Option<PathBuf>,
    /// How often the guard replaces its own certificate; its CA is replaced every sixth time
    #[arg(long, value_name = "DURATION", default_value = "720h", value_parser = rotation, conflicts_with = "tls_cert")]
    pub cert_rotation: Rotation,

    /// Run outside the cluster: register at this https://HOST:PORT, and unregister when stopped
    #[arg(long, value_name = "URL")]
    pub register_url: Option<Url>,
    /// Namespace of the guard's Service, Secret and Lease
    #[arg(
        short,
        long,
        value_name = "NAME",
        env = "POD_NAMESPACE",
        default_value = "upgrade-guard", value_parser = flags::namespace
    )]
    pub namespace: String,
    /// How long to go on serving after SIGTERM, while the Service stops sending calls
    #[arg(long, value_name = "DURATION", default_value = "0s", value_parser = flags::timeout)]
    pub shutdown_delay: Duration,
    #[command(flatten)]
    pub connect: ConnectArgs,

    /// Judge against the objects in these files or folders, with no cluster
    #[arg(long, value_name = "PATH", conflicts_with_all = ["register_url", "kubeconfig", "context"])]
    pub state: Vec<PathBuf>,
    /// Judge as if it were this time
    #[arg(long, value_name = "RFC3339", requires = "state")]
    pub now: Option<Timestamp>,
}

fn mode() -> impl TypedValueParser<Value = Mode> {
    const MODES: [Mode; 3] = [Mode::Enforce, Mode::Warn, Mode::Audit];
    PossibleValuesParser::new(MODES.map(Mode::as_str)).map(|name| {
        MODES
            .into_iter()
            .find(|mode| mode.as_str() == name)
            .unwrap_or_default()
    })
}

/// Certificates carry whole seconds, and a CA outlasts 18 periods.
fn rotation(text: &str) -> Result<Rotation, &'static str> {
    let period = flags::timeout(text)?;
    let allowed = Duration::from_secs(1)..=Duration::from_hours(8760);
    allowed
        .contains(&period)
        .then_some(Rotation(period))
        .ok_or("expected a duration from 1s to 8760h")
}
