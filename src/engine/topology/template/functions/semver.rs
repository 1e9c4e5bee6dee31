//! Sprig's `semver` and `semverCompare`. Their ranges are not Cargo's: `<= 1.23` takes in 1.23.9.

use std::fmt;

use super::{Function, Result, Value, failure, flag, text, unsupported, weigh};
use crate::engine::model::budget::Budget;

pub const FUNCTIONS: &[Function] = &[
    ("semver", Some(1), |call| Version::parse(call.text(0)?)),
    ("semverCompare", Some(2), |call| {
        let (range, version) = (call.text(0)?, call.text(1)?);
        // Each bound is parsed, and compared with the whole version.
        call.reserve(range.len(), 64 + 16 * version.len())?;
        let version = Partial::version(version)?;
        let mut is_met = false;
        for alternative in range.split("||") {
            let bounds = bounds(alternative)
                .filter(|bounds| !bounds.is_empty())
                .ok_or_else(failure)?;
            // A pre-release counts only where the range names one.
            is_met |= (version.pre.is_empty()
                || bounds.iter().any(|(_, bound)| !bound.pre.is_empty()))
                && bounds
                    .iter()
                    .all(|(operator, bound)| version.meets(operator, bound));
        }
        flag(is_met)
    }),
];

#[derive(PartialEq)]
pub struct Version {
    pub original: String,
    parsed: Partial,
}

impl Version {
    fn parse(original: &str) -> Result<Value> {
        let (parsed, original) = (Partial::version(original)?, original.into());
        Ok(Value::Version(Self { original, parsed }.into()))
    }

    fn build(&self) -> &str {
        self.original.split_once('+').map_or("", |(_, build)| build)
    }

    pub fn method(&self, name: &str, arguments: &[Value], budget: &Budget) -> Result<Value> {
        budget.hold(256 + 16 * (self.original.len() + weigh(arguments, budget)?))?;
        let ([major, minor, patch], pre) = (self.parsed.numbers, &self.parsed.pre);
        let number = |number: u64| Ok(Value::Int(number as i64, "uint64"));
        let next = |[major, minor, patch]: [u64; 3]| {
            let prefix = if self.original.starts_with('v') {
                "v"
            } else {
                ""
            };
            Self::parse(&format!("{prefix}{major}.{minor}.{patch}"))
        };
        let order = match arguments {
            [] => None,
            [Value::Version(other)] => Some(self.parsed.rank().cmp(&other.parsed.rank())),
            _ if name.starts_with("Set") => return Err(unsupported(name)),
            _ => return Err(failure()),
        };
        match (name, order) {
            ("Major", None) => number(major),
            ("Minor", None) => number(minor),
            ("Patch", None) => number(patch),
            ("Prerelease", None) => text(&**pre),
            ("Metadata", None) => text(self.build()),
            ("Original", None) => text(&*self.original),
            ("String", None) => text(self.to_string()),
            ("IncMajor", None) => next([major.wrapping_add(1), 0, 0]),
            ("IncMinor", None) => next([major, minor.wrapping_add(1), 0]),
            ("IncPatch", None) => next([major, minor, patch.wrapping_add(pre.is_empty().into())]),
            ("Compare", Some(order)) => Ok(Value::int(order as i64)),
            ("Equal", Some(order)) => flag(order.is_eq()),
            ("LessThan", Some(order)) => flag(order.is_lt()),
            ("LessThanEqual", Some(order)) => flag(order.is_le()),
            ("GreaterThan", Some(order)) => flag(order.is_gt()),
            ("GreaterThanEqual", Some(order)) => flag(order.is_ge()),
            ("Value" | "MarshalJSON" | "MarshalText", None) => Err(unsupported(name)),
            _ => Err(failure()),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.parsed.numbers;
        write!(f, "{major}.{minor}.{patch}")?;
        let parts = [('-', &*self.parsed.pre), ('+', self.build())].into_iter();
        parts
            .filter(|(_, part)| !part.is_empty())
            .try_for_each(|(mark, part)| write!(f, "{mark}{part}"))
    }
}

/// A version whose later numbers may be left out, or be `x`.
#[derive(PartialEq)]
struct Partial {
    numbers: [u64; 3],
    /// How many of the numbers are given.
    given: usize,
    pre: String,
}

impl Partial {
    fn parse(text: &str) -> Option<Self> {
        let is_name = |name: &str| {
            !name.is_empty() && name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'-')
        };
        if text.ends_with('-')
            || text.matches('+').count() > 1
            || !text
                .split(['.', '+'])
                .all(|name| name == "*" || is_name(name))
        {
            return None;
        }
        let text = text.strip_prefix('v').unwrap_or(text).split('+').next()?;
        let (core, pre) = text.split_once('-').unwrap_or((text, ""));
        let (mut numbers, mut given) = ([0; 3], 0);
        for part in core
            .split('.')
            .take_while(|part| !matches!(*part, "x" | "X" | "*"))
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
        let is_whole = |parsed: &Self| {
            parsed.given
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
            .map(|part| part.parse::<u64>().map_err(|_| part));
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
                    .position(|number| *number > 0)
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
        let mut operator = OPERATORS
            .into_iter()
            .find(|known| rest.starts_with(known))?;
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
