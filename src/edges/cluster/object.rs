//! Parsing an object without its `metadata.managedFields`, which no rule reads and which is often
//! half of the bytes.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::{Map, Value};

/// Parses one Kubernetes object, leaving out `metadata.managedFields`.
pub fn parse_object(json: &str) -> serde_json::Result<Value> {
    Level::Object.deserialize(&mut serde_json::Deserializer::from_str(json))
}

#[derive(Clone, Copy)]
enum Level {
    Object,
    Metadata,
}

impl<'de> DeserializeSeed<'de> for Level {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for Level {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Object => "a Kubernetes object",
            Self::Metadata => "an object's metadata",
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut map = Map::new();
        while let Some(key) = entries.next_key::<String>()? {
            let value = match (self, key.as_str()) {
                (Self::Object, "metadata") => entries.next_value_seed(Self::Metadata)?,
                (Self::Metadata, "managedFields") => {
                    entries.next_value::<IgnoredAny>()?;
                    continue;
                }
                _ => entries.next_value()?,
            };
            map.insert(key, value);
        }
        Ok(Value::Object(map))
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
