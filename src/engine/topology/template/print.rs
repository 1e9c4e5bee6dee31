//! Values as Go's `fmt` prints them.

use std::fmt::Write;

use super::value::{Value, weigh};
use super::{Result, unsupported};
use crate::engine::model::budget::Budget;

/// One `%` of a format.
#[derive(Default)]
struct Verb<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    letter: char,
}

/// Go's `%v`.
pub fn show(value: &Value) -> String {
    if let Some(text) = value.as_text() {
        return text.into();
    }
    let plain = Verb {
        letter: 'v',
        ..Verb::default()
    };
    let mut text = String::new();
    // Every value has a `%v`.
    let _ = plain.write(value, true, &mut text);
    text
}

/// `fmt.Sprint` puts a space between two values of which neither is text.
pub fn sprint(values: &[Value]) -> String {
    let mut text = String::new();
    for (at, value) in values.iter().enumerate() {
        if at > 0 && value.as_text().or(values[at - 1].as_text()).is_none() {
            text.push(' ');
        }
        text += &show(value);
    }
    text
}

pub fn sprintf(format: &str, values: &[Value], budget: &Budget) -> Result<String> {
    let (mut text, mut rest, mut next, mut is_indexed) = (String::new(), format, 0, false);
    while let Some((plain, tail)) = rest.split_once('%') {
        text += plain;
        rest = tail;
        let flags = take_while(&mut rest, |c| "+-# 0".contains(c));
        let number = |rest: &mut &str| {
            let digits = take_while(rest, |c| c.is_ascii_digit());
            let number = if digits.is_empty() {
                Some(0)
            } else {
                digits.parse().ok()
            };
            number
                .filter(|number| *number <= 60_000)
                .ok_or_else(|| unsupported("so wide a printf format"))
        };
        let width = number(&mut rest)?;
        let precision = skip(&mut rest, '.')
            .then(|| number(&mut rest))
            .transpose()?;
        if skip(&mut rest, '[') {
            let index = number(&mut rest)?;
            if !skip(&mut rest, ']') || !(1..=values.len()).contains(&index) {
                return Err(unsupported("this printf format"));
            }
            (next, is_indexed) = (index - 1, true);
        }
        let Some(letter) = rest.chars().next() else {
            text += "%!(NOVERB)";
            break;
        };
        rest = &rest[letter.len_utf8()..];
        match (letter, values.get(next)) {
            ('%', _) => text.push('%'),
            ('*' | '0'..='9' | '.', _) => return Err(unsupported("this printf format")),
            (_, None) => text += &format!("%!{letter}(MISSING)"),
            (_, Some(value)) => {
                // The width applies to each entry of a list, and a format may name one value often.
                let weight = weigh(std::slice::from_ref(value), budget)?;
                let entries = if value.as_text().is_some() {
                    1
                } else {
                    weight / 8
                };
                budget.hold(4 * weight + entries * (320 + width + precision.unwrap_or(0)))?;
                let verb = Verb {
                    flags,
                    width,
                    precision,
                    letter,
                };
                verb.write(value, true, &mut text)
                    .ok_or_else(|| unsupported("this printf format"))?;
                next += 1;
            }
        }
    }
    text += rest;
    if next < values.len() && !is_indexed {
        let typed = |value: &Value| match value {
            Value::Nil => show(value),
            _ => format!("{}={}", value.type_name(), show(value)),
        };
        let extra: Vec<_> = values[next..].iter().map(typed).collect();
        text += &format!("%!(EXTRA {})", extra.join(", "));
    }
    Ok(text)
}

fn take_while<'t>(rest: &mut &'t str, fits: impl Fn(char) -> bool) -> &'t str {
    let taken;
    (taken, *rest) = rest.split_at(rest.find(|c| !fits(c)).unwrap_or(rest.len()));
    taken
}

fn skip(rest: &mut &str, mark: char) -> bool {
    rest.strip_prefix(mark).map(|tail| *rest = tail).is_some()
}

impl Verb<'_> {
    /// `None` for what is not implemented.
    fn write(&self, value: &Value, is_whole: bool, out: &mut String) -> Option<()> {
        if self.flags.len() > 5 || self.flags.contains('#') || "pUOw".contains(self.letter) {
            return None;
        }
        match (value, self.letter) {
            (_, 'T') => self.pad("", self.cut(&value.type_name()), out),
            (Value::Nil, _) if !is_whole => *out += "<nil>",
            (Value::Nil, 'v') => self.pad("", "<nil>", out),
            (Value::Nil, letter) => write!(out, "%!{letter}(<nil>)").ok()?,
            (Value::List(..), _) => {
                out.push('[');
                for (at, entry) in value.as_list()?.iter().enumerate() {
                    out.extend((at > 0).then_some(' '));
                    self.write(entry, false, out)?;
                }
                out.push(']');
            }
            (Value::Map(fields, _), _) => {
                *out += "map[";
                for (at, (key, field)) in fields.borrow().iter().enumerate() {
                    out.extend((at > 0).then_some(' '));
                    self.write(&Value::text(key.as_str()), false, out)?;
                    out.push(':');
                    self.write(field, false, out)?;
                }
                out.push(']');
            }
            (Value::Version(version), 'v' | 's' | 'q') => {
                self.write(&Value::text(version.to_string()), false, out)?
            }
            (Value::Bool(flag), 'v' | 't') => self.pad("", &flag.to_string(), out),
            (Value::Text(text), 'v' | 's') => self.pad("", self.cut(text), out),
            (Value::Text(text), 'q') if !self.flags.contains('+') => {
                self.pad("", &quote(self.cut(text)), out)
            }
            (Value::Text(text), 'x' | 'X')
                if !self.flags.contains(' ') && self.precision.is_none() =>
            {
                self.pad(
                    "",
                    &self.cased(data_encoding::HEXLOWER.encode(text.as_bytes())),
                    out,
                );
            }
            (Value::Int(number, _), 'c') => {
                let letter = u32::try_from(*number).ok().and_then(char::from_u32);
                self.pad(
                    "",
                    &letter.unwrap_or(char::REPLACEMENT_CHARACTER).to_string(),
                    out,
                );
            }
            (Value::Int(number, _), 'v' | 'd' | 'x' | 'X' | 'o' | 'b') => {
                self.integer(*number, out)
            }
            (Value::Float(number), 'v' | 'f' | 'F' | 'e' | 'E' | 'g' | 'G') => {
                self.float(*number, out)
            }
            (Value::Version(_), _)
            | (Value::Text(_), 'q' | 'x' | 'X')
            | (Value::Int(..), 'q')
            | (Value::Float(_), 'x' | 'X' | 'b') => return None,
            (_, letter) => {
                write!(out, "%!{letter}({}=", value.type_name()).ok()?;
                let letter = match value {
                    Value::Float(_) => 'g',
                    Value::Int(..) => 'd',
                    _ => 'v',
                };
                Self { letter, ..*self }.write(value, false, out)?;
                out.push(')');
            }
        }
        Some(())
    }

    fn cut<'t>(&self, text: &'t str) -> &'t str {
        let end = self
            .precision
            .and_then(|count| text.char_indices().nth(count));
        end.map_or(text, |(end, _)| &text[..end])
    }

    fn cased(&self, digits: String) -> String {
        match self.letter.is_ascii_uppercase() {
            true => digits.to_ascii_uppercase(),
            false => digits,
        }
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        match is_negative {
            true => "-",
            false if self.flags.contains('+') && self.letter != 'v' => "+",
            false if self.flags.contains(' ') => " ",
            false => "",
        }
    }

    fn pad(&self, sign: &str, text: &str, out: &mut String) {
        let missing = self
            .width
            .saturating_sub(sign.len() + text.chars().take(self.width).count());
        match (self.flags.contains('-'), self.flags.contains('0')) {
            (true, _) => out.extend([sign, text, &" ".repeat(missing)]),
            (_, true) => out.extend([sign, &"0".repeat(missing), text]),
            _ => out.extend([&" ".repeat(missing), sign, text]),
        }
    }

    fn integer(&self, number: i64, out: &mut String) {
        let (size, least) = (number.unsigned_abs(), self.precision.unwrap_or(1));
        let digits = match self.letter {
            _ if size == 0 && least == 0 => String::new(),
            'x' | 'X' => self.cased(format!("{size:0least$x}")),
            'o' => format!("{size:0least$o}"),
            'b' => format!("{size:0least$b}"),
            _ => format!("{size:0least$}"),
        };
        // A precision switches off the padding with zeros.
        let flags = self.precision.map(|_| self.flags.replace('0', ""));
        let padding = Verb {
            flags: flags.as_deref().unwrap_or(self.flags),
            ..*self
        };
        padding.pad(self.sign(number < 0), &digits, out);
    }

    fn float(&self, number: f64, out: &mut String) {
        if !number.is_finite() {
            let name = if number.is_nan() {
                "NaN"
            } else if number > 0.0 {
                "+Inf"
            } else {
                "-Inf"
            };
            return self.pad("", name, out);
        }
        let (size, places) = (number.abs(), self.precision.unwrap_or(6));
        let digits = match self.letter {
            'f' | 'F' => format!("{size:.places$}"),
            'e' | 'E' => with_go_exponent(&format!("{size:.places$e}")),
            _ => {
                let rounded = self
                    .precision
                    .and_then(|digits| format!("{size:.*e}", digits.max(1) - 1).parse().ok());
                let size: f64 = rounded.unwrap_or(size);
                match size == 0.0 || (1e-4..10f64.powi(places.max(1) as i32)).contains(&size) {
                    true => size.to_string(),
                    false => with_go_exponent(&format!("{size:e}")),
                }
            }
        };
        self.pad(
            self.sign(number.is_sign_negative()),
            &self.cased(digits),
            out,
        );
    }
}

/// Rust's `1e6` is Go's `1e+06`.
fn with_go_exponent(text: &str) -> String {
    let (digits, exponent) = text.split_once('e').unwrap_or_default();
    format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap_or(0))
}

/// Go's `%q`.
pub fn quote(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len() + 2);
    quoted.push('"');
    for c in text.chars() {
        let code = u32::from(c);
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            ' '..='~' => quoted.push(c),
            '\x07'..='\r' => quoted.extend(['\\', char::from(b"abtnvfr"[code as usize - 7])]),
            '\0'..='\x7f' => quoted += &format!("\\x{code:02x}"),
            // Within a text, Rust escapes what Go does not call printable.
            _ if String::from_iter(['a', c]).escape_debug().count() == 2 => quoted.push(c),
            '\0'..='\u{ffff}' => quoted += &format!("\\u{code:04x}"),
            _ => quoted += &format!("\\U{code:08x}"),
        }
    }
    quoted + "\""
}
