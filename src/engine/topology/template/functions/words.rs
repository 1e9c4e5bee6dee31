//! Sprig's functions on the letters and words of a text.

use super::{Call, Function, Result, Value, bytes, text, unsupported};

pub const FUNCTIONS: &[Function] = &[
    ("upper", Some(1), |call| respell(call, |_, c| upper(c))),
    ("lower", Some(1), |call| respell(call, |_, c| lower(c))),
    ("title", Some(1), |call| {
        let separates =
            |c: char| c.is_whitespace() || c.is_ascii() && !c.is_alphanumeric() && c != '_';
        respell(
            call,
            |before, c| if separates(before) { upper(c) } else { c },
        )
    }),
    ("untitle", Some(1), |call| {
        respell(
            call,
            |before, c| if before.is_whitespace() { lower(c) } else { c },
        )
    }),
    ("swapcase", Some(1), |call| {
        respell(
            call,
            |_, c| if c.is_uppercase() { lower(c) } else { upper(c) },
        )
    }),
    ("nospace", Some(1), |call| {
        text(ascii(call)?.replace(char::is_whitespace, ""))
    }),
    ("initials", Some(1), |call| {
        text(
            ascii(call)?
                .split_whitespace()
                .map(|word| &word[..1])
                .collect::<String>(),
        )
    }),
    ("snakecase", Some(1), |call| {
        text(connected(ascii(call)?, '_'))
    }),
    ("kebabcase", Some(1), |call| {
        text(connected(ascii(call)?, '-'))
    }),
    ("camelcase", Some(1), |call| text(camel_case(ascii(call)?))),
    ("abbrev", Some(2), |call| {
        text(abbreviate(call.text(1)?, 0, call.int(0)?)?)
    }),
    ("abbrevboth", Some(3), |call| {
        match (call.int(0)?, call.int(1)?) {
            (1.., ..7) => text(call.text(2)?),
            (offset, width) => text(abbreviate(call.text(2)?, offset, width)?),
        }
    }),
    ("wrap", Some(2), |call| wrap(call.text(1)?, None, call)),
    ("wrapWith", Some(3), |call| {
        wrap(call.text(2)?, Some(call.text(1)?), call)
    }),
];

/// Go changes case one character for one, so `ß` stays.
fn upper(c: char) -> char {
    let mut changed = c.to_uppercase();
    changed.next().filter(|_| changed.len() == 0).unwrap_or(c)
}

fn lower(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}

/// `change` is given the character before too.
fn respell(call: Call, change: impl Fn(char, char) -> char) -> Result<Value> {
    let whole = call.text(0)?;
    if !whole.is_ascii() {
        call.run.budget.work(2 * whole.len())?;
    }
    let pairs = std::iter::once(' ').chain(whole.chars()).zip(whole.chars());
    text(
        pairs
            .map(|(before, c)| change(before, c))
            .collect::<String>(),
    )
}

/// These functions treat other text in ways of their own, some byte by byte.
fn ascii(call: Call<'_>) -> Result<&str> {
    let whole = Some(call.text(0)?).filter(|whole| whole.is_ascii());
    whole.ok_or_else(|| unsupported("a function for ASCII on other text"))
}

#[derive(Clone, Copy, PartialEq)]
enum Word {
    Connector,
    Punctuation,
    Capitalised,
    Small,
    Number,
    Symbols,
}

fn word_of(c: char) -> Word {
    match c {
        '-' | '_' => Word::Connector,
        _ if c.is_whitespace() => Word::Connector,
        'A'..='Z' => Word::Capitalised,
        'a'..='z' => Word::Small,
        '0'..='9' => Word::Number,
        _ if c.is_ascii_punctuation() && !"$+<=>^`|~".contains(c) => Word::Punctuation,
        _ => Word::Symbols,
    }
}

/// `HTTPServer2` has the words `HTTP`, `Server` and `2`.
fn words(mut rest: &str) -> impl Iterator<Item = (Word, &str)> {
    std::iter::from_fn(move || {
        let kind = word_of(rest.chars().next()?);
        let end_of = |kind, from: usize| {
            let goes_on = |c| word_of(c) == kind || kind == Word::Punctuation && "-_".contains(c);
            rest.len() - rest[from..].trim_start_matches(goes_on).len()
        };
        let mut end = end_of(kind, 0);
        if kind == Word::Capitalised && rest[end..].starts_with(char::is_lowercase) {
            end = if end == 1 {
                end_of(Word::Small, 1)
            } else {
                end - 1
            };
        }
        let word;
        (word, rest) = rest.split_at(end);
        Some((kind, word))
    })
}

/// A number joins the word before it, unless small letters follow, as in `http_2xx`.
fn connected(whole: &str, connector: char) -> String {
    let (mut result, mut before, mut words) = (String::new(), [None; 2], words(whole).peekable());
    while let Some((kind, word)) = words.next() {
        let is_apart = match (before[1], kind) {
            (None | Some(Word::Connector | Word::Punctuation), _)
            | (_, Word::Connector | Word::Punctuation) => false,
            (Some(Word::Number), Word::Small) => false,
            (_, Word::Number) => {
                before != [Some(Word::Number), Some(Word::Small)]
                    && matches!(words.peek(), Some((Word::Small, _)))
            }
            _ => true,
        };
        result.extend(is_apart.then_some(connector));
        result.extend(word.chars().map(|c| {
            if kind == Word::Connector {
                connector
            } else {
                lower(c)
            }
        }));
        before = [before[1], Some(kind)];
    }
    result
}

/// One connector goes from between two words, and the capitals that start a word become one.
fn camel_case(whole: &str) -> String {
    let is_connector = |c| word_of(c) == Word::Connector;
    let rest = whole.trim_start_matches(is_connector);
    let mut result = whole[..whole.len() - rest.len()].to_owned();
    if rest.is_empty() {
        // Sprig writes the last one twice.
        result.extend(whole.chars().last());
    }
    let (mut starts_word, mut in_capitals) = (true, false);
    for (at, c) in rest.char_indices() {
        in_capitals = (starts_word || in_capitals) && c.is_uppercase();
        if starts_word && !is_connector(c) && at > 0 {
            result.pop();
        }
        result.push(if starts_word {
            upper(c)
        } else if in_capitals {
            lower(c)
        } else {
            c
        });
        starts_word = is_connector(c);
    }
    result
}

/// At most `width` bytes from about `offset` on, with dots for what is left out.
fn abbreviate(whole: &str, offset: i64, width: i64) -> Result<String> {
    if width < 4 || whole.len() as i64 <= width {
        return Ok(whole.into());
    }
    let (length, kept) = (whole.len(), width as usize - 3);
    Ok(match (offset.max(0) as usize).min(length - kept) {
        ..=4 => format!("{}...", bytes(whole, 0..kept)?),
        start => format!(
            "...{}",
            abbreviate(bytes(whole, start..length)?, 0, kept as i64)?
        ),
    })
}

/// With a `separator` of its own, it also cuts words that are too long.
fn wrap(whole: &str, separator: Option<&str>, call: Call) -> Result<Value> {
    let width = call.int(0)?.max(1) as usize;
    let (mut lines, mut start) = (Vec::new(), 0);
    let line_break = separator.filter(|given| !given.is_empty()).unwrap_or("\n");
    while whole.len() - start > width {
        let rest = &whole.as_bytes()[start..];
        let (length, gap) = match rest[..=width].iter().rposition(|byte| *byte == b' ') {
            _ if rest[0] == b' ' => (0, 1),
            Some(space) => (space, 1),
            None if separator.is_some() => (width, 0),
            None => match rest.iter().position(|byte| *byte == b' ') {
                Some(space) => (space, 1),
                None => break,
            },
        };
        call.run.budget.work(1 + width / 16)?;
        if length > 0 {
            call.reserve(1, 32 + line_break.len())?;
            lines.push(bytes(whole, start..start + length)?);
        }
        start += length + gap;
    }
    lines.push(&whole[start..]);
    text(lines.join(line_break))
}
