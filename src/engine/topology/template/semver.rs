//! Sprig's `semver` and `semverCompare`. Their ranges are not Cargo's: `<= 1.23` takes in 1.23.9.

use gotmpl::{Result, Value};

use super::functions::{Function, failure, map};

/// The field that holds what Go prints for a version.
pub const PRINTED: &str = "\0";

pub const FUNCTIONS: &[Function] = &[
    ("semver", Some(1), |a| {
        let original = a.text(0)?;
        let Partial {
            numbers: [major, minor, patch],
            pre,
            ..
        } = Partial::version(original)?;
        let build = original.split_once('+').map_or("", |(_, build)| build);
        let marked = |mark: &str, part: &str| {
            if part.is_empty() {
                String::new()
            } else {
                [mark, part].concat()
            }
        };
        let printed = format!(
            "{major}.{minor}.{patch}{}{}",
            marked("-", &pre),
            marked("+", build)
        );
        let numbers = [("Major", major), ("Minor", minor), ("Patch", patch)];
        let texts = [
            ("Prerelease", &*pre),
            ("Metadata", build),
            ("Original", original),
            ("String", &printed),
            (PRINTED, &printed),
        ];
        let texts = texts.map(|(name, it)| (name, Value::String(it.into())));
        map(numbers
            .map(|(name, it)| (name, Value::Uint(it)))
            .into_iter()
            .chain(texts))
    }),
    ("semverCompare", Some(2), |a| {
        let version = Partial::version(a.text(1)?)?;
        let mut is_met = false;
        for alternative in a.text(0)?.split("||") {
            let bounds = bounds(alternative)
                .filter(|it| !it.is_empty())
                .ok_or_else(failure)?;
            // A pre-release counts only where the range names one.
            is_met |= (version.pre.is_empty() || bounds.iter().any(|(_, it)| !it.pre.is_empty()))
                && bounds
                    .iter()
                    .all(|(operator, bound)| version.meets(operator, bound));
        }
        Ok(Value::Bool(is_met))
    }),
];

/// A version whose later numbers may be left out, or be `x`.
struct Partial {
    numbers: [u64; 3],
    /// How many of the numbers are given.
    given: usize,
    pre: String,
}

impl Partial {
    fn parse(text: &str) -> Option<Self> {
        let text = text.strip_prefix('v').unwrap_or(text).split('+').next()?;
        let (core, pre) = text.split_once('-').unwrap_or((text, ""));
        let (mut numbers, mut given) = ([0; 3], 0);
        for part in core
            .split('.')
            .take_while(|it| !matches!(*it, "x" | "X" | "*"))
        {
            *numbers.get_mut(given)? = part.parse().ok()?;
            given += 1;
        }
        Some(Self {
            numbers,
            given,
            pre: pre.into(),
        })
    }

    fn version(text: &str) -> Result<Self> {
        let is_whole = |it: &Self| {
            it.given
                == text
                    .split(['-', '+'])
                    .take(1)
                    .flat_map(|core| core.split('.'))
                    .count()
        };
        Self::parse(text).filter(is_whole).ok_or_else(failure)
    }

    /// A pre-release comes before its release, and in it a number before a word.
    fn rank(&self) -> impl Ord {
        let parts = self
            .pre
            .split('.')
            .map(|it| it.parse::<u64>().map_err(|_| it));
        (self.numbers, self.pre.is_empty(), parts.collect::<Vec<_>>())
    }

    fn meets(&self, operator: &str, bound: &Self) -> bool {
        let order = self.rank().cmp(&bound.rank());
        let leading = |count: usize| self.numbers[..count].cmp(&bound.numbers[..count]);
        let within = |count| order.is_ge() && leading(count).is_eq();
        let (given, is_whole) = (bound.given, bound.given == 3);
        match operator {
            "<" => order.is_lt(),
            ">=" | "=>" => order.is_ge(),
            ">" if is_whole || given == 0 => order.is_gt(),
            ">" => leading(given).is_gt(),
            "<=" | "=<" if is_whole => order.is_le(),
            "<=" | "=<" => leading(given).is_le(),
            "!=" if is_whole => order.is_ne(),
            "!=" => leading(given).is_ne() || given == 2 && self.pre != bound.pre,
            "~" | "~>" if is_whole && bound.numbers == [0; 3] => order.is_ge(),
            "~" | "~>" => within(given.min(2)),
            "^" => within(
                bound
                    .numbers
                    .iter()
                    .position(|it| *it > 0)
                    .map_or(given, |at| at + 1),
            ),
            _ if is_whole => order.is_eq(),
            _ => within(given),
        }
    }
}

/// The operators and versions in `>= 1.2, <2` or `1.2 - 1.4`.
fn bounds(text: &str) -> Option<Vec<(&str, Partial)>> {
    const OPERATORS: [&str; 13] = [
        "!=", ">=", "=>", "<=", "=<", "~>", "=", ">", "<", "~", "^", "- ", "",
    ];
    let mut bounds: Vec<(&str, Partial)> = Vec::new();
    let mut rest = text.trim();
    while !rest.is_empty() {
        let mut operator = OPERATORS.into_iter().find(|it| rest.starts_with(it))?;
        rest = rest[operator.len()..].trim_start();
        let (version, tail) = rest.split_once([' ', ',']).unwrap_or((rest, ""));
        if operator == "- " {
            bounds.last_mut()?.0 = ">=";
            operator = "<=";
        }
        bounds.push((operator, Partial::parse(version)?));
        rest = tail.trim_start_matches([' ', ',']);
    }
    Some(bounds)
}
