//! An object's labels, as one text: a string for each key and value would take three times the room.

use serde_json::Value;

/// No label that an API server accepts holds this.
const END: char = '\0';

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Labels(Box<str>);

impl Labels {
    pub fn read(labels: &Value) -> Self {
        let mut text = String::new();
        for (key, value) in labels.as_object().into_iter().flatten() {
            for part in [key, value.as_str().unwrap_or_default()] {
                text.push_str(part);
                text.push(END);
            }
        }
        Self(text.as_str().into())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        let mut parts = self.0.split_terminator(END);
        std::iter::from_fn(move || parts.next().zip(parts.next()))
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.iter()
            .find_map(|(found, value)| (found == key).then_some(value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_never_taken_for_a_key() {
        let labels = Labels::read(&serde_json::json!({"a": "b", "c": "", "d": ""}));
        assert_eq!(
            ["a", "b", "c", "d", ""].map(|key| labels.get(key)),
            [Some("b"), None, Some(""), Some(""), None]
        );
    }
}
