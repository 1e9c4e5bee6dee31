//! Clients that hold connections and memory, and give nothing back.

use std::io;
use std::net::TcpStream;
use std::sync::LazyLock;
use std::thread;
use std::time::{Duration, Instant};

use super::client::{Client, Connection, harmful_review};
use crate::support::Guard;

/// Open for as long as this is kept.
#[derive(Default)]
pub struct Flood {
    silent: Vec<TcpStream>,
    idle: Vec<Connection>,
    dribbling: Vec<Connection>,
}

impl Flood {
    /// A quarter each: silent, idle after the handshake, stuck in the head, stuck in the body.
    pub fn open(client: &Client, port: u16, connections: usize) -> io::Result<Self> {
        let mut flood = Self::default();
        for _ in 0..connections / 4 {
            flood.silent.push(TcpStream::connect(("127.0.0.1", port))?);
            flood.idle.push(client.connect(port)?);
            let (mut in_head, mut in_body) = (client.connect(port)?, client.connect(port)?);
            in_head.send("POST /validate HTTP/1.1\r\nX-Slow: ")?;
            in_body.begin("/validate?timeout=30s", 30 << 20)?;
            in_body.send([b' '; 60 << 10])?;
            flood.dribbling.extend([in_head, in_body]);
        }
        Ok(flood)
    }

    /// One more byte on each connection that the guard has not closed.
    pub fn dribble(&mut self) {
        self.dribbling
            .retain_mut(|connection| connection.send("x").is_ok());
    }
}

/// 27 MiB: the 3 MiB of a request and the 1.5 MiB of a stored object, escaped as Go escapes `<`.
pub fn largest_review() -> &'static str {
    static REVIEW: LazyLock<String> = LazyLock::new(|| {
        harmful_review("PADDING")
            .to_string()
            .replace("PADDING", &"\\u003c".repeat(9 << 18))
    });
    &REVIEW
}

/// Sends the largest review on `count` connections at once, and returns each response's status:
/// none for a sender that was still sending at its deadline, and so was hung up on.
pub fn largest_reviews(client: &Client, port: u16, count: usize) -> Vec<Option<u16>> {
    const DEADLINE: Duration = Duration::from_secs(9);
    let send = || {
        let began = Instant::now();
        let response = client
            .connect(port)
            .and_then(|mut it| it.post("/validate?timeout=10s", largest_review()));
        assert!(
            response.is_ok() || began.elapsed() > DEADLINE,
            "{response:?}"
        );
        response.ok().map(|response| response.status)
    };
    thread::scope(|scope| {
        let senders: Vec<_> = (0..count).map(|_| scope.spawn(send)).collect();
        senders
            .into_iter()
            .map(|sender| sender.join().unwrap())
            .collect()
    })
}

/// The most memory that the process has held, in MiB, where `/proc` says.
pub fn peak_memory(guard: &Guard) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", guard.process.pid())).ok()?;
    let line = status.lines().find(|line| line.starts_with("VmHWM:"))?;
    Some(line.split_whitespace().nth(1)?.parse::<u64>().ok()? >> 10)
}
