//! Typed reads of a profile's sources.

use std::borrow::Cow;
use std::cell::OnceCell;

use jiff::Timestamp;
use serde_json::Value;
use smol_str::SmolStr;

use crate::engine::model::Version;
use crate::engine::model::text::shorten;
use crate::engine::profile::{FieldPath, Paths, Source, Step, is_true};

/// Platforms' messages can list every machine. This much is kept.
const LONGEST_QUOTE: usize = 200;

/// Reads one object. A value of the wrong type reads as absent, and the first is remembered.
pub struct Reader<'v> {
    pub object: &'v Value,
    complaint: OnceCell<String>,
}

impl<'v> Reader<'v> {
    pub fn new(object: &'v Value) -> Self {
        Self {
            object,
            complaint: OnceCell::new(),
        }
    }

    pub fn complain(&self, complaint: String) {
        self.complaint.get_or_init(|| complaint);
    }

    pub fn complaint(self) -> Option<String> {
        self.complaint.into_inner()
    }

    /// Reads a part of the object, such as a list's entry.
    pub fn within<T>(&self, part: &Value, read: impl FnOnce(&Reader) -> T) -> T {
        let inner = Reader::new(part);
        let found = read(&inner);
        inner
            .complaint()
            .into_iter()
            .for_each(|complaint| self.complain(complaint));
        found
    }

    pub fn holds(&self, source: &Source) -> bool {
        self.checked(source.holds(self.object))
    }

    /// Whether a profile's optional `when` is met.
    pub fn meets(&self, when: Option<&Source>) -> bool {
        when.is_none_or(|when| self.holds(when))
    }

    pub fn values(&self, source: &Source) -> Vec<Cow<'v, Value>> {
        self.checked(source.values(self.object))
    }

    pub fn text(&self, source: &Source, what: &str) -> Option<SmolStr> {
        self.typed(source, what, "text", |value| value.as_str().map(Into::into))
    }

    /// A text that is no version is unknown, not unreadable: any image tag is legal.
    pub fn version(&self, source: &Source) -> Option<Version> {
        self.typed(source, "version", "text", |value| {
            value.as_str().map(Version::parse)
        })?
    }

    pub fn highest_version(&self, source: &Source) -> Option<Version> {
        let values = self.values(source);
        let versions = values
            .iter()
            .filter_map(|value| Version::parse(value.as_str()?));
        versions.max_by(Version::rank)
    }

    pub fn count(&self, source: &Source) -> Option<u32> {
        self.typed(source, "replica count", "a whole number", |value| {
            u32::try_from(value.as_i64()?.max(0)).ok()
        })
    }

    pub fn time(&self, source: &Source) -> Option<Timestamp> {
        self.values(source)
            .iter()
            .filter_map(|value| value.as_str()?.parse().ok())
            .max()
    }

    /// When `fields` had their present values at the latest. `managedFields` gives the time of each
    /// writer's last write, and a writer loses a field when another changes it.
    pub fn written(&self, fields: &Paths) -> Option<Timestamp> {
        let writers = self.object["metadata"]["managedFields"].as_array()?;
        let time = |writer: &Value, field: &FieldPath| {
            let mut steps = field.0.iter();
            steps.try_fold(&writer["fieldsV1"], |owned, step| match step {
                Step::Field(name) => owned.get(format!("f:{name}")),
                Step::Entry { .. } => None,
            })?;
            writer["time"].as_str()?.parse::<Timestamp>().ok()
        };
        let fields = fields.locate(self.object).into_iter();
        fields
            .filter_map(|(field, _)| {
                writers
                    .iter()
                    .filter_map(|writer| time(writer, &field))
                    .min()
            })
            .max()
    }

    /// The platform's own words, from a text or a condition, on one line.
    pub fn quote(&self, source: &Source) -> Option<Box<str>> {
        let values = self.values(source);
        let words = match values.iter().find(|value| is_true(value))?.as_ref() {
            Value::String(text) => text.clone(),
            Value::Object(condition) => {
                let field = |name| {
                    condition
                        .get(name)
                        .and_then(Value::as_str)
                        .filter(|text| !text.is_empty())
                };
                let said = field("message").or(field("reason"));
                // Without its status, a failed condition reads as good news: `Ready: no address`.
                let subject = match (field("type"), field("status")) {
                    (Some(name), Some(status)) if status != "True" => {
                        Some(format!("{name} is {status}"))
                    }
                    (name, _) => name.map(str::to_owned),
                };
                let parts: Vec<_> = subject.as_deref().into_iter().chain(said).collect();
                parts.join(": ")
            }
            _ => "no reason is given".into(),
        };
        let line = words
            .split_whitespace()
            .filter(|word| *word != "*")
            .collect::<Vec<_>>()
            .join(" ");
        Some(shorten(&line, LONGEST_QUOTE).into())
    }

    fn typed<T>(
        &self,
        source: &Source,
        what: &str,
        expected: &str,
        convert: impl Fn(&Value) -> Option<T>,
    ) -> Option<T> {
        let converted = convert(self.values(source).first()?);
        if converted.is_none() {
            self.complain(format!("its {what} is not {expected}"));
        }
        converted
    }

    fn checked<T: Default>(&self, result: Result<T, String>) -> T {
        result
            .map_err(|cause| self.complain(cause))
            .unwrap_or_default()
    }
}
