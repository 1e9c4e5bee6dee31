//! Running a command as if nothing stood between it and whoever started us.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::os::unix::process::ExitStatusExt;

use futures::stream::{self, BoxStream, SelectAll};
use futures::{FutureExt, StreamExt};
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, getpgrp, tcgetpgrp};
use tokio::process::Command;
use tokio::signal::unix::{SignalKind, signal};

/// Tells a `preflight` that runs under a hold which holds are its own.
pub const UID_VARIABLE: &str = "UPGRADE_GUARD_HOLD";

const RELAYED: [Signal; 6] = [
    Signal::SIGHUP,
    Signal::SIGINT,
    Signal::SIGQUIT,
    Signal::SIGTERM,
    Signal::SIGUSR1,
    Signal::SIGUSR2,
];

/// The signals that would have ended this process, caught to be passed on.
pub struct SignalRelay(SelectAll<BoxStream<'static, Signal>>);

impl SignalRelay {
    pub fn catch() -> io::Result<Self> {
        let mut all = SelectAll::new();
        for kind in RELAYED {
            // Catching it would undo `nohup` for the command, which inherits only what we ignore.
            if kind == Signal::SIGHUP && is_ignored(kind) {
                continue;
            }
            let mut caught = signal(SignalKind::from_raw(kind as i32))?;
            let arrivals = stream::poll_fn(move |context| caught.poll_recv(context));
            all.push(arrivals.map(move |()| kind).boxed());
        }
        Ok(Self(all))
    }

    /// Runs `program` to its end, and gives its exit code as a shell would.
    pub async fn relay_to(
        &mut self,
        program: &OsString,
        arguments: &[OsString],
        hold_uid: &str,
    ) -> io::Result<u8> {
        // Whoever interrupted the taking of the hold does not want the upgrade to start.
        if let Some(Some(early)) = self.0.next().now_or_never() {
            return Ok(killed_by(early as i32));
        }
        // A hold may be taken inside another.
        let outer = std::env::var(UID_VARIABLE).unwrap_or_default();
        let holds = format!("{hold_uid} {outer}");
        let mut command = Command::new(program);
        let mut child = command
            .args(arguments)
            .env(UID_VARIABLE, holds.trim_end())
            .spawn()?;
        let status = loop {
            tokio::select! {
                status = child.wait() => break status?,
                Some(kind) = self.0.next() => {
                    if let Some(id) = child.id().filter(|_| !came_from_keyboard(kind)) {
                        // Signalling fails only if the command has just ended, which the loop sees next.
                        let _ = kill(Pid::from_raw(id.cast_signed()), kind);
                    }
                }
            }
        };
        Ok(match status.signal() {
            Some(number) => killed_by(number),
            None => status
                .code()
                .and_then(|code| code.try_into().ok())
                .unwrap_or(u8::MAX),
        })
    }
}

/// The exit code that a shell gives a command which could not be started.
pub fn code_for(error: &io::Error) -> u8 {
    match error.kind() {
        ErrorKind::NotFound => 127,
        _ => 126,
    }
}

fn killed_by(signal: i32) -> u8 {
    u8::try_from(128 + signal).unwrap_or(u8::MAX)
}

/// A terminal sends Ctrl-C to the command too, and many tools take a second one as "do not clean up".
fn came_from_keyboard(kind: Signal) -> bool {
    let in_foreground = |group: nix::Result<Pid>| group == Ok(getpgrp());
    matches!(kind, Signal::SIGINT | Signal::SIGQUIT)
        && (in_foreground(tcgetpgrp(io::stdin())) || in_foreground(tcgetpgrp(io::stderr())))
}

/// Only Linux tells this to safe code; elsewhere the answer is no.
fn is_ignored(kind: Signal) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok())
        .is_some_and(|mask| mask >> (kind as i32 - 1) & 1 == 1)
}
