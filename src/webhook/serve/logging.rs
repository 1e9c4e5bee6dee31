//! JSON lines on stderr. A request only appends to a buffer, which one thread writes out in
//! batches, so a slow or blocked log collector never delays an answer.

use std::io::{self, Write};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::registry::Registry;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

/// Lines beyond this backlog are dropped and counted.
const BACKLOG: usize = 8 << 20;
/// The pause after a write, in which lines gather without waking the thread.
const BATCH: Duration = Duration::from_millis(10);
/// How long an exit waits for a reader that has stopped reading.
const LAST_WRITE: Duration = Duration::from_secs(3);

/// Writes out the lines that are left when it is dropped.
pub struct Log(Arc<Queue>);

#[derive(Default)]
struct Queue {
    state: Mutex<State>,
    filled: Condvar,
    written: Condvar,
    dropped: Counter,
}

#[derive(Default)]
struct State {
    lines: Vec<u8>,
    writing: bool,
}

impl Log {
    /// Sends this process's `tracing` events and panics to stderr.
    pub fn start(metrics: &mut Registry) -> anyhow::Result<Self> {
        let log = Self::to(io::stderr())?;
        metrics.register(
            "log_lines_dropped",
            "Log lines dropped because stderr was not read",
            log.0.dropped.clone(),
        );
        let json = tracing_subscriber::fmt::layer()
            .json()
            .flatten_event(true)
            .with_target(false)
            .with_current_span(false)
            .with_span_list(false)
            .with_writer(log.0.clone());
        // The libraries' errors reach the log through our own lines, which say what to do.
        let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::INFO);
        tracing::subscriber::set_global_default(
            tracing_subscriber::registry().with(json).with(ours),
        )?;
        std::panic::set_hook(Box::new(
            |panic| tracing::error!(error = %panic, "panicked"),
        ));
        Ok(log)
    }

    fn to(sink: impl Write + Send + 'static) -> io::Result<Self> {
        let queue = Arc::new(Queue::default());
        let log = Self(queue.clone());
        thread::Builder::new()
            .name("log".into())
            .spawn(move || queue.write_out(sink))?;
        Ok(log)
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        let unwritten = |state: &mut State| state.writing || !state.lines.is_empty();
        self.0
            .written
            .wait_while_for(&mut self.0.state.lock(), unwritten, LAST_WRITE);
    }
}

impl Queue {
    fn write_out(&self, mut sink: impl Write) {
        let mut batch = Vec::new();
        loop {
            let mut state = self.state.lock();
            self.filled
                .wait_while(&mut state, |state| state.lines.is_empty());
            std::mem::swap(&mut state.lines, &mut batch);
            state.writing = true;
            drop(state);

            // With stderr closed there is nowhere to say so, and the guard must go on.
            let _ = sink.write_all(&batch);
            batch.clear();
            batch.shrink_to(BACKLOG / 16);
            self.state.lock().writing = false;
            self.written.notify_all();
            thread::sleep(BATCH);
        }
    }
}

/// The formatter hands over each line in one piece, so a line is kept or dropped whole.
impl Write for &Queue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let mut state = self.state.lock();
        if state.lines.len() + line.len() > BACKLOG {
            self.dropped.inc();
        } else {
            state.lines.extend_from_slice(line);
            self.filled.notify_one();
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};

    use super::*;

    #[test]
    fn lines_logged_just_before_the_exit_are_written() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let log = Log::to(file.reopen().unwrap()).unwrap();
        (0..1000).for_each(|_| (&*log.0).write_all(b"line\n").unwrap());
        drop(log);
        assert_eq!(
            std::fs::read_to_string(file.path()).unwrap(),
            "line\n".repeat(1000)
        );
    }

    #[test]
    fn a_blocked_reader_blocks_nobody_and_each_line_is_written_whole_or_counted() {
        let (reader, writer) = io::pipe().unwrap();
        let log = Log::to(writer).unwrap();
        let line = "x".repeat(1023);
        let sent = 3 * BACKLOG / 1024;
        (0..sent).for_each(|_| (&*log.0).write_all(format!("{line}\n").as_bytes()).unwrap());
        let dropped = usize::try_from(log.0.dropped.get()).unwrap();
        assert!(dropped > 0);
        assert!(
            BufReader::new(reader)
                .lines()
                .take(sent - dropped)
                .all(|read| read.unwrap() == line)
        );
    }
}
