//! One file's text, and places in it.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, anyhow, bail};

const MAX_GIB: u64 = 8;
const MAX_BYTES: u64 = MAX_GIB << 30;
/// How much of a file shows its encoding, or that it is not text at all.
const SAMPLE_BYTES: u64 = 4096;

pub struct Source {
    name: String,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
}

/// A stretch of one line of a file. It prints as `file:line:column`.
#[derive(Clone, Debug)]
pub struct Place {
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    /// Counted from 1, in characters.
    pub column: usize,
    /// The text from this column to the end of the field, or of the line if that is sooner.
    pub text: String,
}

impl Place {
    /// The name that stands in for a file's when the text came down a pipe.
    pub const STDIN: &str = "<stdin>";
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn name_of(path: &Path) -> String {
    if is_stdin(path) {
        Place::STDIN.to_owned()
    } else {
        path.display().to_string()
    }
}

impl Source {
    pub fn new(name: String, mut text: String) -> Self {
        // Files that were joined with `cat` have a byte-order mark at the start of each part.
        if text.contains("\n\u{feff}") {
            text = text.replace("\n\u{feff}", "\n");
        }
        let line_starts = OnceLock::new();
        Self {
            name,
            text,
            line_starts,
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let name = name_of(path);
        let text = read_text(path).with_context(|| name.clone())?;
        Ok(Self::new(name, text))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text, without a byte-order mark.
    pub fn text(&self) -> &str {
        self.text.trim_start_matches('\u{feff}')
    }

    pub fn place(&self, span: Range<usize>) -> Place {
        let text = self.text();
        let start = text.floor_char_boundary(span.start);
        let end = text.floor_char_boundary(span.end).max(start);
        let line_starts = self.line_starts.get_or_init(|| line_starts(text));
        let line = line_starts.partition_point(|&line_start| line_start <= start);
        let first_line = text[start..end].split(['\r', '\n']).next();
        Place {
            file: self.name.clone(),
            line,
            column: text[line_starts[line - 1]..start].chars().count() + 1,
            text: first_line.unwrap_or_default().trim_end().to_owned(),
        }
    }

    pub fn error(&self, offset: usize, cause: impl Display) -> anyhow::Error {
        anyhow!("{}: {cause}", self.place(offset..offset))
    }
}

fn line_starts(text: &str) -> Vec<usize> {
    let ends = text.match_indices(['\r', '\n']).map(|(at, _)| at);
    let ends = ends.filter(|&at| !text[at..].starts_with("\r\n"));
    std::iter::once(0).chain(ends.map(|at| at + 1)).collect()
}

fn read_text(path: &Path) -> Result<String> {
    if is_stdin(path) {
        static TAKEN: AtomicBool = AtomicBool::new(false);
        if TAKEN.swap(true, Ordering::Relaxed) {
            bail!("`-` is given twice, but standard input can be read only once");
        }
        return decode(io::stdin().lock(), 0);
    }
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    decode(file, size)
}

fn decode(mut reader: impl Read, expected_size: u64) -> Result<String> {
    let too_large = || anyhow!("larger than {MAX_GIB} GiB: split it into several files");
    if expected_size > MAX_BYTES {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    reader.by_ref().take(SAMPLE_BYTES).read_to_end(&mut bytes)?;
    let encoding = Encoding::of(&bytes);
    if encoding.decode(bytes.clone()).contains('\0') {
        bail!("not a text file: expected YAML or JSON, in UTF-8 or UTF-16");
    }
    bytes.try_reserve_exact(usize::try_from(expected_size)?)?;
    reader.take(MAX_BYTES).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(too_large());
    }
    Ok(encoding.decode(bytes))
}

#[derive(Clone, Copy)]
enum Encoding {
    Utf8,
    Utf16(fn([u8; 2]) -> u16),
}

impl Encoding {
    /// Without a byte-order mark, UTF-16 shows in the zero half of the first, ASCII, character.
    fn of(start: &[u8]) -> Self {
        match start {
            [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => Self::Utf16(u16::from_le_bytes),
            [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => Self::Utf16(u16::from_be_bytes),
            _ => Self::Utf8,
        }
    }

    /// Like kubectl, this reads a byte that is not of the encoding as U+FFFD.
    fn decode(self, bytes: Vec<u8>) -> String {
        match self {
            Self::Utf8 => String::from_utf8(bytes)
                .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
            Self::Utf16(unit) => char::decode_utf16(bytes.as_chunks().0.iter().copied().map(unit))
                .map(|decoded| decoded.unwrap_or(char::REPLACEMENT_CHARACTER))
                .collect(),
        }
    }
}
