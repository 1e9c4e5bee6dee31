//! JSON lines on stderr. A request only adds to a queue, which one thread writes out, so a slow or
//! blocked log collector never delays an answer.

use std::io::{self, BufWriter, Write};
use std::time::Duration;
use std::{fmt, thread};

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, NoLabelSet};
use prometheus_client::metrics::MetricType;
use prometheus_client::registry::Registry;
use tracing::Level;
use tracing_appender::non_blocking::{ErrorCounter, NonBlocking, NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

/// Lines beyond this backlog are dropped and counted.
const BACKLOG: usize = 16_384;
const BATCH: Duration = Duration::from_millis(10);

/// Sends this process's `tracing` events and panics to stderr. Dropping the result writes out the
/// lines that are left.
pub fn start(metrics: &mut Registry) -> anyhow::Result<WorkerGuard> {
    let (queue, worker) = queue_to(io::stderr());
    metrics.register_collector(Box::new(DroppedLines(queue.error_counter())));
    let json = tracing_subscriber::fmt::layer()
        .json()
        .flatten_event(true)
        .with_target(false)
        .with_current_span(false)
        .with_span_list(false)
        .with_writer(queue);
    // The libraries' errors reach the log through our own lines, which say what to do.
    let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::INFO);
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(json).with(ours))?;
    std::panic::set_hook(Box::new(
        |panic| tracing::error!(error = %panic, "panicked"),
    ));
    Ok(worker)
}

fn queue_to(sink: impl Write + Send + 'static) -> (NonBlocking, WorkerGuard) {
    let batched = Batched(BufWriter::with_capacity(64 << 10, sink));
    (NonBlockingBuilder::default().buffered_lines_limit(BACKLOG)).finish(batched)
}

/// Pauses after each flush, so that under load lines gather instead of each waking the thread.
struct Batched<W: Write>(BufWriter<W>);

impl<W: Write> Write for Batched<W> {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.0.write(line)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().inspect(|()| thread::sleep(BATCH))
    }
}

#[derive(Debug)]
struct DroppedLines(ErrorCounter);

impl Collector for DroppedLines {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let help = "Log lines dropped because stderr was not read.";
        encoder
            .encode_descriptor("log_lines_dropped", help, None, MetricType::Counter)?
            .encode_counter::<NoLabelSet, _, u64>(&(self.0.dropped_lines() as u64), None)
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};

    use super::*;

    #[test]
    fn a_blocked_reader_blocks_nobody_and_each_line_is_written_whole_or_counted() {
        let (reader, writer) = io::pipe().unwrap();
        let (mut queue, _worker) = queue_to(writer);
        let (line, sent) = ("x".repeat(1023), 2 * BACKLOG);
        (0..sent).for_each(|_| queue.write_all(format!("{line}\n").as_bytes()).unwrap());
        let dropped = queue.error_counter().dropped_lines();
        assert!(dropped > 0);
        let mut written = BufReader::new(reader).lines().take(sent - dropped);
        assert!(written.all(|read| read.unwrap() == line));
    }
}
