//! Writing YAML that kubectl reads back as it was meant.

use anyhow::Result;
use serde_json::Value;

pub fn to_string(value: &Value) -> Result<String> {
    Ok(serde_saphyr::to_string(value)?)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    proptest::proptest! {
        #[test]
        fn text_survives_as_key_and_value(
            text in r##"y|N|on|Off|~|<<|[-+.]?[0-9_]{0,3}[.exob]?[0-9]{0,2}|([ \n\t\r:#'"|>\\-]|a|\u{85}|long words that need folding ){0,9}"##
        ) {
            let value = json!([{"value": text, "map": {&text: [text]}}]);
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, to_string(&value).unwrap()).unwrap();
            assert_eq!(crate::files::read_value(file.path()).unwrap(), value);
        }
    }
}
