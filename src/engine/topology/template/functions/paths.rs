//! Sprig's functions on paths and URLs.

use std::sync::LazyLock;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use regex::Regex;

use super::{ANY, Call, Function, Result, Value, failure, flag, text, unsupported};

pub const FUNCTIONS: &[Function] = &[
    ("base osBase", Some(1), |call| {
        let path = call.text(0)?;
        text(match path.trim_end_matches('/').rsplit('/').next() {
            _ if path.is_empty() => ".",
            None | Some("") => "/",
            Some(name) => name,
        })
    }),
    ("dir osDir", Some(1), |call| {
        text(clean(call.text(0)?.trim_end_matches(|c| c != '/')))
    }),
    ("clean osClean", Some(1), |call| text(clean(call.text(0)?))),
    ("ext osExt", Some(1), |call| {
        let name = call.text(0)?.rsplit('/').next().unwrap_or_default();
        text(name.rfind('.').map_or("", |dot| &name[dot..]))
    }),
    ("isAbs osIsAbs", Some(1), |call| {
        flag(call.text(0)?.starts_with('/'))
    }),
    ("urlParse", Some(1), parse_url),
    ("urlJoin", Some(1), join_url),
];

fn clean(path: &str) -> String {
    let (root, mut names) = (if path.starts_with('/') { "/" } else { "" }, Vec::new());
    for name in path.split('/').filter(|name| !matches!(*name, "" | ".")) {
        match names.last() {
            Some(last) if name == ".." && *last != ".." => drop(names.pop()),
            None if name == ".." && root == "/" => {}
            _ => names.push(name),
        }
    }
    match names.is_empty() && root.is_empty() {
        true => ".".into(),
        false => root.to_owned() + &names.join("/"),
    }
}

/// Go's parser keeps a URL as it is written, where the `url` crate normalises it.
fn parse_url(call: Call) -> Result<Value> {
    static URL: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?x) ^ (?: (?<scheme> [A-Za-z][A-Za-z0-9+.-]* ) : )?
            (?: // (?: (?<userinfo> [^/?\#]* ) @ )? (?<host> [^/?\#]* ) )?
            (?<path> [^?\#]* ) (?: \? (?<query> [^\#]* ) )? (?: \# (?<fragment> .* ) )? $";
        Regex::new(pattern).expect("a fixed pattern")
    });
    let url = call.text(0)?;
    call.reserve(20 * url.len(), 1)?;
    if url
        .split('#')
        .take(1)
        .any(|part| part.contains(|c: char| c.is_ascii_control()))
    {
        return Err(failure());
    }
    let parts = URL.captures(url).ok_or_else(unusual)?;
    let part = |name| parts.name(name).map_or("", |part| part.as_str());
    let (scheme, host, path) = (part("scheme"), part("host"), part("path"));
    let (name, port) = host
        .rsplit_once(':')
        .filter(|_| !host.ends_with(']'))
        .unwrap_or((host, ""));
    let has_lost_scheme =
        scheme.is_empty() && path.split('/').take(1).any(|first| first.contains(':'));
    if has_lost_scheme || !port.bytes().all(|digit| digit.is_ascii_digit()) || host.contains(' ') {
        return Err(failure());
    }
    let address = name
        .strip_prefix('[')
        .and_then(|name| name.strip_suffix(']'));
    let address = address.filter(|address| address.parse::<core::net::Ipv6Addr>().is_ok());
    if address.is_none() && !is_plain(name, "")
        || !is_plain(part("userinfo"), ":")
        || url.starts_with("///")
    {
        return Err(unusual());
    }
    let is_opaque = !scheme.is_empty() && !path.starts_with('/');
    let fields = [
        ("scheme", scheme.to_ascii_lowercase()),
        ("userinfo", part("userinfo").into()),
        ("host", host.into()),
        ("hostname", address.unwrap_or(name).into()),
        (
            "path",
            if is_opaque {
                String::new()
            } else {
                unescape(path)?
            },
        ),
        (
            "opaque",
            if is_opaque {
                path.into()
            } else {
                String::new()
            },
        ),
        ("query", part("query").into()),
        ("fragment", unescape(part("fragment"))?),
    ];
    Ok(Value::map(
        fields.map(|(name, part)| (name, Value::text(part))),
        ANY,
    ))
}

fn join_url(call: Call) -> Result<Value> {
    const PATH: &AsciiSet = &but(NON_ALPHANUMERIC, b"-_.~$&+,/:;=@");
    const FRAGMENT: &AsciiSet = &but(NON_ALPHANUMERIC, b"-_.~$&+,/:;=@?!()*");
    let map = call.map(0)?;
    let map = map.borrow();
    let part = |name: &str| {
        map.get(name)
            .map_or(Some(""), Value::as_text)
            .ok_or_else(failure)
    };
    let (scheme, host, userinfo, path) = (
        part("scheme")?,
        part("host")?,
        part("userinfo")?,
        part("path")?,
    );
    if !is_plain(host, ":[]") || !is_plain(userinfo, ":") {
        return Err(unusual());
    }
    let marked = |before: &str, part: &str, after: &str| match part {
        "" => String::new(),
        _ => [before, part, after].concat(),
    };
    let authority = marked("", userinfo, "@") + host;
    let start = match (&*authority, scheme, path) {
        ("", "", _) if path.split('/').take(1).any(|first| first.contains(':')) => "./",
        ("", "", _) | ("", _, "") => "",
        _ => "//",
    };
    let slash = if host.is_empty() || path.is_empty() || path.starts_with('/') {
        ""
    } else {
        "/"
    };
    let middle = match part("opaque")? {
        "" => format!(
            "{start}{authority}{slash}{}",
            utf8_percent_encode(path, PATH)
        ),
        opaque => opaque.into(),
    };
    let fragment = utf8_percent_encode(part("fragment")?, FRAGMENT).to_string();
    text(
        marked("", scheme, ":")
            + &middle
            + &marked("?", part("query")?, "")
            + &marked("#", &fragment, ""),
    )
}

const fn but(set: &AsciiSet, kept: &[u8]) -> AsciiSet {
    match kept {
        [] => set.union(AsciiSet::EMPTY),
        [first, rest @ ..] => but(&set.remove(*first), rest),
    }
}

/// Whether it needs no escapes. It may hold one colon, or any number if `marks` has brackets.
fn is_plain(part: &str, marks: &str) -> bool {
    let fits = |c: char| c.is_ascii_alphanumeric() || "-_.~".contains(c) || marks.contains(c);
    part.chars().all(fits) && (marks.contains('[') || part.matches(':').count() < 2)
}

fn unusual() -> crate::engine::topology::Fault {
    unsupported("a URL with an unusual host or user")
}

fn unescape(part: &str) -> Result<String> {
    let is_escape = |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    if !part.split('%').skip(1).all(is_escape) {
        return Err(failure());
    }
    let decoded = percent_decode_str(part).decode_utf8();
    Ok(decoded
        .map_err(|_| unsupported("a URL that escapes what is not text"))?
        .into())
}
