//! One file's text, and places in it.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, anyhow, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;
use parking_lot::Mutex;

const MAX_GIB: u64 = 8;
const MAX_BYTES: u64 = MAX_GIB << 30;

pub struct FileText {
    name: String,
    /// For kustomize's output: the kustomization.
    pub built_from: Option<String>,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
    /// The offset and the column of the last place. Minified JSON is one line, too long to count
    /// from its start for every finding.
    last_place: Mutex<(usize, usize)>,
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
    /// For a place in kustomize's output: the kustomization.
    built_from: Option<String>,
}

impl Place {
    /// The name that stands in for a file's when the text came down a pipe.
    pub const STDIN: &str = "<stdin>";

    /// Whether [`Self::file`] names a file, and not a pipe or a program's output.
    pub fn is_in_file(&self) -> bool {
        !self.file.starts_with('<')
    }

    /// The file, line and column that a code host can show. Text from a pipe has none.
    pub fn in_repository(&self) -> Option<(String, usize, usize)> {
        let (file, line, column) = match &self.built_from {
            Some(kustomization) => (kustomization, 1, 1),
            None if self.is_in_file() => (&self.file, self.line, self.column),
            None => return None,
        };
        Some((
            relative(Path::new(file.trim_start_matches("./"))),
            line,
            column,
        ))
    }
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

/// `path` from the working folder, if it is below that.
pub fn relative(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    name_of(path.strip_prefix(here).unwrap_or(path))
}

impl FileText {
    pub fn new(name: String, mut text: String) -> Self {
        // Files that were joined with `cat` have a byte-order mark at the start of each part.
        if text.contains("\n\u{feff}") {
            text = text.replace("\n\u{feff}", "\n");
        }
        let line_starts = OnceLock::new();
        Self {
            name,
            built_from: None,
            text,
            line_starts,
            last_place: Mutex::new((0, 1)),
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::read_as(path, name_of(path))
    }

    pub fn read_as(path: &Path, name: String) -> Result<Self> {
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
        let this_line = line_starts[line - 1]..line_starts.get(line).copied().unwrap_or(usize::MAX);
        let mut last = self.last_place.lock();
        let column = match *last {
            (at, _) if !this_line.contains(&at) => 1 + text[this_line.start..start].chars().count(),
            (at, column) if at <= start => column + text[at..start].chars().count(),
            (at, column) => column - text[start..at].chars().count(),
        };
        *last = (start, column);
        Place {
            file: self.name.clone(),
            built_from: self.built_from.clone(),
            line,
            column,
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
        return read_whole(io::stdin().lock(), 0);
    }
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    read_whole(file, size)
}

/// The bytes as UTF-8, without a byte-order mark. As in kubectl, a stray byte reads as U+FFFD.
pub fn decoded(bytes: impl Read) -> impl BufRead {
    let reader = DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding_rs::UTF_8))
        .bom_override(true)
        .build(bytes);
    BufReader::new(reader)
}

fn read_whole(bytes: impl Read, expected_size: u64) -> Result<String> {
    let too_large = || anyhow!("larger than {MAX_GIB} GiB: split it into several files");
    if expected_size > MAX_BYTES {
        return Err(too_large());
    }
    let mut reader = decoded(bytes);
    let mut text = String::new();
    text.try_reserve_exact(usize::try_from(expected_size)?)?;
    // Its start is enough to refuse an archive or a device.
    let mut start = Vec::new();
    reader.by_ref().take(4096).read_to_end(&mut start)?;
    if start.contains(&0) {
        bail!("not a text file: expected UTF-8, or UTF-16 with a byte-order mark");
    }
    let mut rest = start.as_slice().chain(reader).take(MAX_BYTES + 1);
    if rest.read_to_string(&mut text)? as u64 > MAX_BYTES {
        return Err(too_large());
    }
    Ok(text)
}
