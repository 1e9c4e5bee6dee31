//! An object split into its fields but not parsed, so that the reader pays only for what it needs.
//! It leaves out `metadata.managedFields`, which is often half of the bytes.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

/// Parses one Kubernetes object, leaving out `metadata.managedFields`.
pub fn parse_object(json: &str) -> serde_json::Result<Value> {
    serde_json::from_str::<RawObject>(json)?.parse()
}

#[derive(Default)]
pub struct RawObject<'a> {
    /// All but `metadata`.
    fields: Vec<(Key<'a>, &'a RawValue)>,
    metadata: Option<Box<Self>>,
}

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> RawObject<'a> {
    /// The JSON text of a top-level field.
    pub fn field(&self, name: &str) -> Option<&'a str> {
        let found = self.fields.iter().rfind(|(key, _)| key.0 == name);
        found.map(|(_, value)| value.get())
    }

    /// The JSON text of a field of `metadata`.
    pub fn metadata(&self, name: &str) -> Option<&'a str> {
        self.metadata.as_ref()?.field(name)
    }

    pub fn parse(&self) -> serde_json::Result<Value> {
        self.parse_without(None)
    }

    /// Leaves out one top-level field.
    pub fn parse_without(&self, skipped: Option<&str>) -> serde_json::Result<Value> {
        let mut map = Map::new();
        for (Key(key), value) in (self.fields.iter()).filter(|(key, _)| Some(&*key.0) != skipped) {
            map.insert(key.clone().into_owned(), serde_json::from_str(value.get())?);
        }
        if let Some(metadata) = &self.metadata {
            map.insert("metadata".to_owned(), metadata.parse()?);
        }
        Ok(Value::Object(map))
    }

    /// Reads an object that may be `null`, and leaves out its status.
    pub fn without_status<'de: 'a, D: Deserializer<'de>>(
        json: D,
    ) -> Result<Option<Self>, D::Error> {
        json.deserialize_any(Splitter {
            dropped: Some("status"),
        })
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for RawObject<'a> {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        Ok(json
            .deserialize_map(Splitter { dropped: None })?
            .unwrap_or_default())
    }
}

/// `serde_json` scans a raw value twice and an ignored one once, so a field that will not be read
/// is dropped here.
struct Splitter {
    dropped: Option<&'static str>,
}

impl<'de> DeserializeSeed<'de> for Splitter {
    type Value = Option<RawObject<'de>>;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Self::Value, D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Splitter {
    type Value = Option<RawObject<'de>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let mut object = RawObject::default();
        while let Some(key) = entries.next_key::<Key>()? {
            match key.0.as_ref() {
                name if Some(name) == self.dropped => {
                    entries.next_value::<IgnoredAny>()?;
                }
                "metadata" => {
                    let splitter = Self {
                        dropped: Some("managedFields"),
                    };
                    object.metadata = entries.next_value_seed(splitter)?.map(Box::new);
                }
                _ => object.fields.push((key, entries.next_value()?)),
            }
        }
        Ok(Some(object))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn drops_managed_fields_from_the_top_metadata_only() {
        let inner = json!({"metadata": {"managedFields": 1}, "managedFields": 2});
        let object = json!({"metadata": {"name": "a", "managedFields": [{}]}, "spec": inner});
        assert_eq!(
            parse_object(&object.to_string()).unwrap(),
            json!({"metadata": {"name": "a"}, "spec": inner})
        );
    }
}
