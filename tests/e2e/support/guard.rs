//! One running `upgrade-guard serve`.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use super::{Process, Scratch, free_port};

/// Killed when dropped, as by `kill -9`.
pub struct Guard {
    pub process: Process,
    pub port: u16,
    pub probe_port: u16,
    _scratch: Scratch,
}

impl Guard {
    /// Starts a `serve` command on loopback ports of its own, and does not wait for it.
    pub fn spawn(serve: &mut Command) -> Self {
        Self::spawn_on(free_port(), serve)
    }

    /// The same, on a TLS port that the command line has to know, as `--register-url` does.
    pub fn spawn_on(port: u16, serve: &mut Command) -> Self {
        let (probe_port, scratch) = (free_port(), Scratch::new());
        serve.arg(format!("--listen=127.0.0.1:{port}"));
        serve.arg(format!("--probe-listen=127.0.0.1:{probe_port}"));
        serve.env("POD_NAME", format!("upgrade-guard-{port}"));
        Self {
            process: Process::start(serve, &scratch.path("upgrade-guard.log")),
            port,
            probe_port,
            _scratch: scratch,
        }
    }

    /// Waits for `/readyz`.
    #[track_caller]
    pub fn ready(mut self) -> Self {
        let port = self.probe_port;
        let ready = || matches!(http_get(port, "/readyz"), Ok((200, _)));
        self.process.wait_until("the guard was ready", ready);
        self
    }

    /// The JSON lines that it has logged.
    pub fn log(&self) -> Vec<Value> {
        let log = self.process.log();
        let lines = log.lines().flat_map(serde_json::from_str);
        lines.collect()
    }

    /// The sum of the series of `name` that hold all these labels, such as `verdict="deny"`.
    pub fn metric(&self, name: &str, labels: &[&str]) -> f64 {
        let (_, text) = http_get(self.probe_port, "/metrics").unwrap();
        text.lines()
            .filter(|line| line.split(['{', ' ']).next() == Some(name))
            .filter(|line| labels.iter().all(|label| line.contains(label)))
            .map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap())
            .sum()
    }
}

/// The status and body of a plain HTTP request to a loopback port.
pub fn http_get(port: u16, path: &str) -> io::Result<(u16, String)> {
    let mut stream = TcpStream::connect(("127.0.0.1", port))?;
    stream.set_read_timeout(Some(Duration::from_secs(10)))?;
    stream.write_all(format!("GET {path} HTTP/1.0\r\nHost: localhost\r\n\r\n").as_bytes())?;
    let mut reply = String::new();
    stream.read_to_string(&mut reply)?;
    let parsed = reply
        .split_once("\r\n\r\n")
        .and_then(|(head, body)| Some((head.split(' ').nth(1)?.parse().ok()?, body.to_owned())));
    parsed.ok_or_else(|| io::Error::other(format!("not HTTP: {reply:?}")))
}
