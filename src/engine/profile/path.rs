//! The path language of profiles: `spec.{a,b}`, `items[]`, `history[0]`,
//! `conditions[type=Ready,status=True]`, `annotations["example.com/*"]` and `**`.

use serde::de::{Deserialize, Deserializer, Error};
use serde_json::Value;
use smol_str::SmolStr;

use super::{FieldPath, LIST_KEYS, PathUse, Step};

const LONGEST_PATH: usize = 1000;
const MOST_EXPANSIONS: usize = 200;

#[derive(Clone, Debug, PartialEq)]
enum Segment {
    Field(SmolStr),
    /// A label or annotation, whose presence counts even with an empty value.
    Key(SmolStr),
    KeyPrefix(SmolStr),
    Each,
    Index(usize),
    Where(Box<[(SmolStr, SmolStr)]>),
    AnyDepth,
}

impl Segment {
    fn accepts_field(&self, name: &str) -> bool {
        match self {
            Self::Field(wanted) | Self::Key(wanted) => wanted == name,
            Self::KeyPrefix(prefix) => name.starts_with(prefix.as_str()),
            _ => false,
        }
    }

    fn accepts_entry(&self, index: usize, entry: &Value) -> bool {
        // Most filters ask for a condition's `type`, which is its last key.
        let value_of = |field: &str| entry.as_object()?.iter().rfind(|(key, _)| *key == field);
        let equals = |(field, wanted): &(SmolStr, SmolStr)| match value_of(field) {
            Some((_, Value::String(text))) => text == wanted,
            Some((_, Value::Bool(flag))) => wanted.parse() == Ok(*flag),
            Some((_, Value::Number(number))) => wanted.parse().ok() == number.as_f64(),
            _ => false,
        };
        match self {
            Self::Each => true,
            Self::Index(wanted) => index == *wanted,
            Self::Where(tests) => tests.iter().all(equals),
            _ => false,
        }
    }

    fn accepts_step(&self, step: &Step) -> bool {
        match (self, step) {
            (_, Step::Field(name)) => self.accepts_field(name),
            (Self::Each, Step::Entry { .. }) => true,
            (Self::Index(wanted), Step::Entry { index, .. }) => wanted == index,
            (
                Self::Where(tests),
                Step::Entry {
                    key: Some((field, key)),
                    ..
                },
            ) => tests.iter().all(|(f, k)| f == field && k == key),
            _ => false,
        }
    }
}

/// Any number of paths, written as one or as a list.
#[derive(Clone, Debug, Default)]
pub struct Paths(Vec<Box<[Segment]>>);

impl Paths {
    pub fn parse(text: &str) -> Result<Self, String> {
        let paths =
            expand_braces(text).and_then(|texts| texts.iter().map(|text| segments(text)).collect());
        paths
            .map(Self)
            .map_err(|cause| format!("{text:?} is not a path: {cause}"))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[cfg(test)]
    pub fn each(&self) -> impl Iterator<Item = Self> {
        self.0.iter().map(|path| Self(vec![path.clone()]))
    }

    /// The values at these paths. `null` counts as absent.
    pub fn select<'v>(&self, object: &'v Value) -> Vec<&'v Value> {
        let mut found = Vec::new();
        for path in &self.0 {
            visit(path, object, &mut None, &mut |_, value| found.push(value));
        }
        found
    }

    /// The values at these paths, each with its place.
    pub fn locate<'v>(&self, object: &'v Value) -> Vec<(FieldPath, &'v Value)> {
        let mut found = Vec::new();
        for path in &self.0 {
            let mut record = |place: &Option<FieldPath>, value| {
                found.extend(place.clone().map(|place| (place, value)))
            };
            visit(path, object, &mut Some(FieldPath::default()), &mut record);
        }
        found
    }

    /// If `field` is at or under one of these paths, how many of its steps the longest spans.
    pub fn depth_in(&self, field: &FieldPath) -> Option<usize> {
        self.0.iter().filter_map(|path| span(path, &field.0)).max()
    }

    pub fn cover(&self, field: &FieldPath) -> bool {
        self.depth_in(field).is_some()
    }

    /// Whether `field` is at one of these paths, and not merely under one.
    pub fn end_at(&self, field: &FieldPath) -> bool {
        self.depth_in(field) == Some(field.0.len())
    }

    /// Why one of these paths, though it parses, cannot do what its author meant.
    pub fn fault(&self, usage: PathUse) -> Option<&'static str> {
        self.0.iter().find_map(|path| fault(path, usage))
    }

    /// Whether these paths name labels or annotations.
    pub fn end_in_keys(&self) -> bool {
        self.0
            .iter()
            .all(|path| matches!(path.last(), Some(Segment::Key(_) | Segment::KeyPrefix(_))))
    }

    /// The field of `spec` under which each of these paths lies, or `None` for one that spans all.
    pub fn spec_fields(&self) -> impl Iterator<Item = Option<&str>> {
        self.0.iter().filter_map(|path| match &**path {
            [
                Segment::Field(spec),
                Segment::Field(name) | Segment::Key(name),
                ..,
            ] if spec == "spec" => Some(Some(name.as_str())),
            [Segment::Field(other), ..] if other != "spec" => None,
            _ => Some(None),
        })
    }

    /// The object's own annotations that these paths name.
    pub fn annotations(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|path| match &**path {
            [
                Segment::Field(metadata),
                Segment::Field(map),
                Segment::Key(key) | Segment::Field(key),
            ] if metadata == "metadata" && map == "annotations" => Some(key.as_str()),
            _ => None,
        })
    }
}

fn fault(path: &[Segment], usage: PathUse) -> Option<&'static str> {
    let is = |segment: &Segment, name: &str| matches!(segment, Segment::Field(own) | Segment::Key(own) if own == name);
    let filters = || {
        path.iter().flat_map(|segment| match segment {
            Segment::Where(tests) => &**tests,
            _ => &[],
        })
    };
    let on_keys = path
        .iter()
        .any(|segment| is(segment, "annotations") || is(segment, "labels"));
    let is_other_syntax = |(field, value): &(SmolStr, SmolStr)| {
        !field
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c))
            || field.contains('.') && !field.contains('/') && !on_keys
            || value.contains(['=', '"', '\'', '&', '|'])
    };
    let starts_with = |names: &[&str]| {
        path[0] == Segment::AnyDepth || names.iter().any(|name| is(&path[0], name))
    };
    let is_annotation = matches!(path, [a, b, Segment::Key(_) | Segment::Field(_)] if is(a, "metadata") && is(b, "annotations"));
    let is_any_status = matches!(path, [.., list, Segment::Where(tests)] if is(list, "conditions") && tests.iter().all(|(field, _)| field == "type"));
    Some(match usage {
        _ if filters().any(is_other_syntax) => {
            "has a filter that matches nothing: write [field=value,field=value] with no quotes, or use {cel: ...}"
        }
        PathUse::Entry => return None,
        PathUse::Edits if !starts_with(&["spec"]) && !is_annotation => {
            "is never compared: name a field under spec, or one annotation"
        }
        PathUse::Edits if filters().any(|(field, _)| !LIST_KEYS.contains(&field.as_str())) => {
            "matches no edit: there a filter picks an entry only by name, class, path or service"
        }
        PathUse::Condition if is_any_status => {
            "holds whatever the condition's status is: add status=True to the filter"
        }
        _ if !starts_with(&["metadata", "spec", "status", "kind", "apiVersion"]) => {
            "must start with metadata, spec or status"
        }
        _ => return None,
    })
}

fn visit<'v>(
    path: &[Segment],
    value: &'v Value,
    place: &mut Option<FieldPath>,
    found: &mut impl FnMut(&Option<FieldPath>, &'v Value),
) {
    let Some((segment, rest)) = path.split_first() else {
        if !value.is_null() {
            found(place, value);
        }
        return;
    };
    let any_depth = matches!(segment, Segment::AnyDepth);
    if any_depth {
        visit(rest, value, place, found);
    }
    let mut descend = |step: &dyn Fn() -> Step, child| {
        place.iter_mut().for_each(|place| place.0.push(step()));
        visit(if any_depth { path } else { rest }, child, place, found);
        place.iter_mut().for_each(|place| drop(place.0.pop()));
    };
    match (segment, value) {
        (Segment::Field(name) | Segment::Key(name), Value::Object(fields)) => {
            if let Some(child) = fields.get(name.as_str()) {
                descend(&|| Step::Field(name.clone()), child);
            }
        }
        // On an object, a filter tests the object itself.
        (Segment::Where(_), Value::Object(_)) if segment.accepts_entry(0, value) => {
            visit(rest, value, place, found)
        }
        (_, Value::Object(fields)) => {
            for (name, child) in fields
                .iter()
                .filter(|(name, _)| any_depth || segment.accepts_field(name))
            {
                descend(&|| Step::Field(name.into()), child);
            }
        }
        (_, Value::Array(entries)) => {
            for (index, entry) in entries
                .iter()
                .enumerate()
                .filter(|(index, entry)| any_depth || segment.accepts_entry(*index, entry))
            {
                descend(&|| Step::Entry { index, key: None }, entry);
            }
        }
        _ => {}
    }
}

fn span(path: &[Segment], steps: &[Step]) -> Option<usize> {
    match path.split_first() {
        None => Some(0),
        Some((Segment::AnyDepth, rest)) => {
            (0..=steps.len()).find_map(|skipped| Some(skipped + span(rest, &steps[skipped..])?))
        }
        Some((segment, rest)) => {
            let (_, later) = steps
                .split_first()
                .filter(|(step, _)| segment.accepts_step(step))?;
            Some(1 + span(rest, later)?)
        }
    }
}

fn expand_braces(text: &str) -> Result<Vec<String>, &'static str> {
    if text.len() > LONGEST_PATH {
        return Err("it is longer than 1000 characters");
    }
    let (mut expanded, mut rest) = (vec![String::new()], text);
    while let Some((head, tail)) = rest.split_once('{') {
        let (choices, tail) = tail.split_once('}').ok_or("a { is not closed")?;
        let with_choices = |start: &String| {
            choices
                .split(',')
                .map(|choice| [start, head, choice.trim()].concat())
                .collect::<Vec<_>>()
        };
        expanded = expanded.iter().flat_map(with_choices).collect();
        if expanded.len() > MOST_EXPANSIONS {
            return Err("its braces give more than 200 paths");
        }
        rest = tail;
    }
    Ok(expanded.into_iter().map(|start| start + rest).collect())
}

fn segments(mut text: &str) -> Result<Box<[Segment]>, &'static str> {
    let mut path = Vec::new();
    while !text.is_empty() || path.is_empty() {
        let (segment, rest) = match text.strip_prefix('[') {
            Some(rest) => {
                let (inside, rest) = rest.split_once(']').ok_or("a [ is not closed")?;
                (bracket(inside)?, rest)
            }
            None => {
                let text = if path.is_empty() {
                    text
                } else {
                    text.strip_prefix('.').ok_or("a dot is missing after ]")?
                };
                let (name, rest) = text.split_at(text.find(['.', '[']).unwrap_or(text.len()));
                (field(name)?, rest)
            }
        };
        // Each `**` multiplies the cost of a search.
        if segment == Segment::AnyDepth && path.contains(&segment) {
            return Err("it has more than one **");
        }
        path.push(segment);
        text = rest;
    }
    Ok(path.into())
}

fn field(name: &str) -> Result<Segment, &'static str> {
    match name {
        "**" => Ok(Segment::AnyDepth),
        "" => Err("a field's name is missing"),
        _ if name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) =>
        {
            Ok(Segment::Field(name.into()))
        }
        _ => Err(
            "write other names than letters, digits, - and _ as [\"name\"], and an expression as {cel: ...}",
        ),
    }
}

fn bracket(inside: &str) -> Result<Segment, &'static str> {
    if inside.is_empty() {
        return Ok(Segment::Each);
    }
    if let Some(key) = inside
        .strip_prefix('"')
        .and_then(|key| key.strip_suffix('"'))
    {
        return Ok(key.strip_suffix('*').map_or_else(
            || Segment::Key(key.into()),
            |prefix| Segment::KeyPrefix(prefix.into()),
        ));
    }
    if let Ok(index) = inside.parse() {
        return Ok(Segment::Index(index));
    }
    let tests = inside.split(',').map(|test| {
        test.split_once('=')
            .map(|(field, value)| (field.trim().into(), value.trim().into()))
    });
    tests
        .collect::<Option<_>>()
        .map(Segment::Where)
        .ok_or("brackets hold nothing, an index, a \"name\" or field=value")
}

impl<'de> Deserialize<'de> for Paths {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let texts = match Value::deserialize(deserializer)? {
            Value::Array(texts) => texts,
            text => vec![text],
        };
        let mut paths = Vec::new();
        for text in texts {
            let text = text
                .as_str()
                .ok_or_else(|| D::Error::custom("expected a path or a list of paths"))?;
            paths.extend(Self::parse(text).map_err(D::Error::custom)?.0);
        }
        Ok(Self(paths))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_form_selects_its_values() {
        let object = json!({"a": {"b": 1, "c": 2, "d": null}, "keys": {"x.io/one": 3},
            "list": [{"type": "A", "on": true, "n": 4}, {"type": "B", "n": 5}]});
        for (path, expected) in [
            ("a.{b,c,d,e}", json!([1, 2])),
            ("list[].n", json!([4, 5])),
            ("list[1].n", json!([5])),
            ("list[type=A,on=true].n", json!([4])),
            ("list[type=B,on=true].n", json!([])),
            (r#"keys["x.io/*"]"#, json!([3])),
            ("**.n", json!([4, 5])),
        ] {
            assert_eq!(
                json!(Paths::parse(path).unwrap().select(&object)),
                expected,
                "{path}"
            );
        }
    }

    #[test]
    fn a_broken_path_says_why() {
        for (path, cause) in [
            ("", "name is missing"),
            ("a..b", "name is missing"),
            ("a[", "not closed"),
            ("a == 1", "{cel: ...}"),
            ("a[0]b", "dot is missing"),
            ("**.a.**", "more than one"),
        ] {
            assert!(Paths::parse(path).unwrap_err().contains(cause), "{path}");
        }
    }
}
