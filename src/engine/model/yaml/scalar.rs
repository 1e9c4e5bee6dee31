//! What a YAML scalar means to kubectl, which follows YAML 1.1 with some Go spellings.

use serde_json::Value;

/// An unquoted scalar with no tag.
pub fn plain(text: &str) -> Result<Value, String> {
    Ok(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            Value::Bool(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            Value::Bool(false)
        }
        ".nan" | ".NaN" | ".NAN" | ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF"
        | "-.inf" | "-.Inf" | "-.INF" => {
            return Err(format!("{text} has no JSON form: quote it"));
        }
        _ => numeric(text).unwrap_or_else(|| text.into()),
    })
}

/// A scalar with one of YAML's own tags, such as `!!str`.
pub fn tagged(tag: &str, text: &str) -> Result<Value, String> {
    let fits = match tag {
        "null" => Value::is_null,
        "bool" => Value::is_boolean,
        "int" | "float" => Value::is_number,
        "binary" => {
            let packed: String = text.split_whitespace().collect();
            let bytes = data_encoding::BASE64.decode(packed.as_bytes());
            let bytes = bytes.map_err(|_| "this !!binary value is not base64")?;
            return Ok(String::from_utf8_lossy(&bytes).into());
        }
        _ => return Ok(text.into()),
    };
    let value = Some(plain(text)?).filter(fits);
    value.ok_or_else(|| format!("this value does not fit its tag, !!{tag}"))
}

/// A whole number is an integer however it was written.
pub fn number(float: f64) -> Value {
    if float.fract() == 0.0 && float.abs() < i64::MAX as f64 {
        (float as i64).into()
    } else {
        float.into()
    }
}

fn numeric(text: &str) -> Option<Value> {
    if !text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) {
        return None;
    }
    let digits = text.replace('_', "");
    integer(&digits).or_else(|| {
        let float = digits.parse::<f64>().ok()?;
        float.is_finite().then(|| number(float))
    })
}

/// In any of Go's bases, and with any underscores.
pub fn integer(text: &str) -> Option<Value> {
    let text = &text.replace('_', "");
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = u64::from_str_radix(digits, radix).ok()?;
    if text.starts_with('-') {
        0i64.checked_sub_unsigned(magnitude).map(Value::from)
    } else {
        Some(magnitude.into())
    }
}
