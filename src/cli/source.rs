//! What the commands that read a fleet have in common.

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use tokio::time::{Instant, sleep};

use super::flags::SourceArgs;
use super::results::Judged;
use super::terminal;
use crate::client::ConnectArgs;
use crate::engine::model::text::{duration, printable, shell_quote};
use crate::load::{Loaded, Loader};

impl SourceArgs {
    pub async fn open(&self) -> Result<Loader> {
        let cluster = match self.state.as_slice() {
            [] => Some(self.connect.connect().await?),
            _ => None,
        };
        Loader::new(cluster, self.state.clone(), self.policy.as_deref())
    }

    /// Whether state or a cluster is asked for, and not merely at hand in a home folder or a pod.
    pub fn is_named(&self) -> bool {
        let variable = std::env::var_os("KUBECONFIG").unwrap_or_default();
        !self.state.is_empty()
            || !self.connection_flags().is_empty()
            || std::env::split_paths(&variable).any(|path| path.is_file())
    }

    /// Makes the commands that the findings suggest reach the cluster that was read.
    pub fn address(&self, results: &mut [Judged]) {
        let connection = self.connection_flags();
        for finding in results.iter_mut().flat_map(|judged| &mut judged.findings) {
            finding.audience.connection.clone_from(&connection);
        }
    }

    /// `--kubeconfig` and `--context` as they were given, quoted, each after a space.
    pub fn connection_flags(&self) -> String {
        let ConnectArgs {
            kubeconfig,
            context,
            ..
        } = &self.connect;
        let kubeconfig = kubeconfig
            .iter()
            .map(|path| format!("--kubeconfig={}", path.display()));
        let flags = kubeconfig.chain(context.iter().map(|name| format!("--context={name}")));
        flags
            .map(|flag| format!(" {}", shell_quote(&flag)))
            .collect()
    }
}

impl Loaded {
    pub fn warn_of_gaps(&self) {
        self.gaps.iter().for_each(terminal::warn);
    }

    /// Says how old saved state is, if it records that.
    pub fn note_age(&self, now: Timestamp) {
        let Some(saved) = &self.provenance else {
            return;
        };
        let (at, from) = (saved.taken_at, printable(&saved.taken_from));
        let age = now.duration_since(at);
        let when = match age.as_secs() {
            ..-60 => format!(
                "{} after the time that it is judged at",
                duration(age.abs())
            ),
            _ => format!("{} ago", duration(age)),
        };
        let advice = match age.as_hours() {
            ..1 => String::new(),
            _ => format!(
                " An upgrade in it may look stalled by now: --now {at:.0} judges it as it was."
            ),
        };
        terminal::note(format_args!(
            "note: the state was taken {when}, at {at:.0}, from {from}.{advice}"
        ));
    }
}

/// Waits before the next look at a cluster. The longer the last took, the longer the pause, so
/// that watching a large fleet does not load its API server.
pub async fn pause_after(look_began: Instant) {
    let (shortest, longest) = (Duration::from_secs(2), Duration::from_secs(30));
    sleep((look_began.elapsed() * 4).clamp(shortest, longest)).await;
}
