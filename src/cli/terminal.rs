//! Writing for a person or a pipe.

use std::env;
use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};

use anyhow::{Context, Result};

use crate::engine::model::text::printable;

pub const CLEAR_SCREEN: &str = "\x1b[H\x1b[2J";

/// Writes to standard output. A closed pipe is no error, so `| head` keeps the exit code.
pub fn print(text: &str) -> Result<()> {
    print_while_read(text).map(drop)
}

/// As [`print`], and says whether anybody still reads.
pub fn print_while_read(text: &str) -> Result<bool> {
    let mut stdout = io::stdout().lock();
    match stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(error).context("cannot write the output"),
    }
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(&(serde_json::to_string_pretty(value)? + "\n"))
}

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
pub fn note(line: impl Display) {
    // The test harness captures only what the macro prints.
    match cfg!(test) {
        true => eprintln!("{line}"),
        false => drop(writeln!(io::stderr(), "{line}")),
    }
}

/// A [`note`] that may quote an object or a server.
pub fn warn(text: impl Display) {
    note(format_args!("warning: {}", printable(&text.to_string())));
}

/// Fails if there is an error, so that each of them gets a line.
pub fn fail_with(mut errors: Vec<anyhow::Error>) -> Result<()> {
    let last = errors.pop();
    for error in errors {
        note(printable(&format!("error: {error:#}")));
    }
    last.map_or(Ok(()), Err)
}

/// Whether standard output is a terminal that can move its cursor and show colour.
pub fn is_interactive() -> bool {
    io::stdout().is_terminal() && env::var_os("TERM").is_none_or(|term| term != "dumb")
}

#[derive(Clone, Copy)]
pub enum Tone {
    Bad,
    Caution,
    Good,
    Busy,
    Strong,
    Faint,
}

/// Colour for standard output, where it is wanted.
#[derive(Clone, Copy)]
pub struct Palette {
    coloured: bool,
}

impl Palette {
    pub fn detect() -> Self {
        let choice = anstream::AutoStream::choice(&io::stdout());
        Self {
            coloured: choice != anstream::ColorChoice::Never,
        }
    }

    pub fn paint(self, tone: Tone, text: impl Display) -> String {
        let code = match tone {
            _ if !self.coloured => return text.to_string(),
            Tone::Bad => "1;31",
            Tone::Caution => "1;33",
            Tone::Good => "32",
            Tone::Busy => "36",
            Tone::Strong => "1",
            Tone::Faint => "2",
        };
        format!("\x1b[{code}m{text}\x1b[0m")
    }
}
