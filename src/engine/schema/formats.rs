//! A schema's `format`. Where Kubernetes' own test is intricate, this one accepts more.

use core::net::Ipv6Addr;

use serde_json::Value;

use super::text;

pub fn fits(format: &str, value: &Value) -> bool {
    let Some(given) = value.as_str() else {
        let range = f64::from(i32::MIN)..=f64::from(i32::MAX);
        return format != "int32" || value.as_f64().is_none_or(|number| range.contains(&number));
    };
    match &*format.replace('-', "") {
        "ipv4" => is_ipv4(given) || given.contains('.') && given.parse::<Ipv6Addr>().is_ok(),
        "ipv6" => given.parse::<Ipv6Addr>().is_ok(),
        "cidr" => given
            .split_once('/')
            .is_some_and(|(address, bits)| match bits.parse::<u8>() {
                Ok(..=32) if is_ipv4(address) => true,
                Ok(..=128) => address.parse::<Ipv6Addr>().is_ok(),
                _ => false,
            }),
        "mac" => matches!(hex_digits(given, ":-."), Some(12 | 16 | 40)),
        "uuid" | "uuid3" | "uuid4" | "uuid5" => hex_digits(given, "-") == Some(32),
        "bsonobjectid" => hex_digits(given, "") == Some(24),
        "hexcolor" => matches!(hex_digits(given, "#"), Some(3 | 6)),
        "hostname" => {
            let fits = |c: char| !c.is_whitespace() && !"_/:@*,!?#%&()[]{}\"'\\;".contains(c);
            let is_label = |label: &str| {
                (1..=63).contains(&label.len())
                    && !label.starts_with('-')
                    && label.chars().all(fits)
            };
            given.len() <= 255 && given.split('.').all(is_label)
        }
        "uri" => {
            let is_scheme = |scheme: &str| {
                scheme.starts_with(|c: char| c.is_ascii_alphabetic())
                    && scheme
                        .chars()
                        .all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
            };
            given == "*"
                || given.starts_with('/')
                || given
                    .split_once(':')
                    .is_some_and(|(scheme, _)| is_scheme(scheme))
        }
        "email" => given
            .rsplit_once('@')
            .is_some_and(|(name, domain)| !name.is_empty() && !domain.is_empty()),
        "byte" => {
            given.len() % 4 == 0
                && given
                    .trim_end_matches('=')
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "+/".contains(c))
        }
        "date" => given.len() == 10 && given.parse::<jiff::civil::Date>().is_ok(),
        "datetime" => given.contains(['T', 't']) && given.parse::<jiff::Timestamp>().is_ok(),
        "duration" => {
            given == "0"
                || given.contains(|c: char| c.is_ascii_digit())
                    && given.contains(char::is_alphabetic)
        }
        _ => true,
    }
}

/// Kubernetes lets each number have leading zeros.
fn is_ipv4(address: &str) -> bool {
    let numbers = address.split('.').map(|number| {
        number
            .parse::<u8>()
            .ok()
            .filter(|_| !number.starts_with('+'))
    });
    let numbers: Option<Vec<_>> = numbers.collect();
    numbers.is_some_and(|numbers| numbers.len() == 4)
}

/// How many there are, if all else is `separators`.
fn hex_digits(given: &str, separators: &str) -> Option<usize> {
    let digits = || given.chars().filter(|c| !separators.contains(*c));
    digits()
        .all(|c| c.is_ascii_hexdigit())
        .then(|| digits().count())
}

/// Whether CEL sees some text under `schema` as a time, a duration or bytes.
pub fn changes_type(schema: &Value) -> bool {
    let properties = schema["properties"]
        .as_object()
        .into_iter()
        .flat_map(|known| known.values());
    let mut inner = properties
        .chain(schema.get("items"))
        .chain(schema.get("additionalProperties"));
    matches!(
        text(&schema["format"]),
        "duration" | "date" | "date-time" | "byte"
    ) || inner.any(changes_type)
}
