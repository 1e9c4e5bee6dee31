//! Sprig's encodings and hashes.

use data_encoding::{BASE32, BASE64, Encoding, HEXLOWER};
use ring::digest::{Algorithm, SHA1_FOR_LEGACY_USE_ONLY, SHA256, SHA512, digest};
use serde::ser::{Error, Serialize, Serializer};
use serde_json::value::RawValue;

use super::{Call, Function, Result, Value, failure, text, unsupported};
use crate::engine::model::budget::footprint_of_text;

pub const FUNCTIONS: &[Function] = &[
    ("b64enc", Some(1), |call| {
        text(BASE64.encode(call.text(0)?.as_bytes()))
    }),
    ("b32enc", Some(1), |call| {
        text(BASE32.encode(call.text(0)?.as_bytes()))
    }),
    ("b64dec", Some(1), |call| decode(&BASE64, call)),
    ("b32dec", Some(1), |call| decode(&BASE32, call)),
    ("sha1sum", Some(1), |call| {
        hash(&SHA1_FOR_LEGACY_USE_ONLY, call)
    }),
    ("sha256sum", Some(1), |call| hash(&SHA256, call)),
    ("sha512sum", Some(1), |call| hash(&SHA512, call)),
    ("adler32sum", Some(1), |call| {
        text(adler2::adler32_slice(call.text(0)?.as_bytes()).to_string())
    }),
    ("toJson", Some(1), |call| {
        text(to_json(call, false)?.map(safe_in_html).unwrap_or_default())
    }),
    ("toPrettyJson", Some(1), |call| {
        text(to_json(call, true)?.map(safe_in_html).unwrap_or_default())
    }),
    ("mustToJson", Some(1), |call| {
        text(
            to_json(call, false)?
                .map(safe_in_html)
                .ok_or_else(failure)?,
        )
    }),
    ("mustToPrettyJson", Some(1), |call| {
        text(to_json(call, true)?.map(safe_in_html).ok_or_else(failure)?)
    }),
    ("toRawJson mustToRawJson", Some(1), |call| {
        text(to_json(call, false)?.ok_or_else(failure)?)
    }),
    ("fromJson", Some(1), |call| {
        Ok(from_json(call)?.unwrap_or(Value::Nil))
    }),
    ("mustFromJson", Some(1), |call| {
        from_json(call)?.ok_or_else(failure)
    }),
];

/// For what is not encoded text, Sprig gives Go's error message or raw bytes.
fn decode(encoding: &Encoding, call: Call) -> Result<Value> {
    let decoded = encoding.decode(call.text(0)?.replace(['\r', '\n'], "").as_bytes());
    let decoded = decoded.ok().and_then(|bytes| String::from_utf8(bytes).ok());
    text(decoded.ok_or_else(|| unsupported("b64dec or b32dec on what is not encoded text"))?)
}

fn hash(algorithm: &'static Algorithm, call: Call) -> Result<Value> {
    call.run.budget.work(100)?;
    text(HEXLOWER.encode(digest(algorithm, call.text(0)?.as_bytes()).as_ref()))
}

fn from_json(call: Call) -> Result<Option<Value>> {
    call.reserve(2, footprint_of_text(call.text(0)?))?;
    Ok(serde_json::from_str(call.text(0)?)
        .ok()
        .as_ref()
        .map(Value::from_json))
}

/// `None` where Go has no JSON, as for an infinite number.
fn to_json(call: Call, is_pretty: bool) -> Result<Option<String>> {
    let json = match is_pretty {
        true => serde_json::to_string_pretty(call.any(0)?),
        false => serde_json::to_string(call.any(0)?),
    };
    Ok(json.ok().map(|json| {
        json.replace('\u{2028}', "\\u2028")
            .replace('\u{2029}', "\\u2029")
    }))
}

fn safe_in_html(json: String) -> String {
    json.replace('<', "\\u003c")
        .replace('>', "\\u003e")
        .replace('&', "\\u0026")
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
        match self {
            Self::Nil | Self::List(None, _) => to.serialize_unit(),
            Self::Bool(flag) => to.serialize_bool(*flag),
            Self::Int(number, _) => to.serialize_i64(*number),
            Self::Float(number) => {
                let digits = match number.abs() {
                    1e21.. => format!("{number:e}").replace('e', "e+"),
                    size if size < 1e-6 && size != 0.0 => format!("{number:e}"),
                    _ => number.to_string(),
                };
                RawValue::from_string(digits)
                    .map_err(S::Error::custom)?
                    .serialize(to)
            }
            Self::Text(text) => to.serialize_str(text),
            Self::List(Some(entries), _) => to.collect_seq(entries.iter()),
            Self::Map(fields, _) => to.collect_map(fields.borrow().iter()),
            Self::Version(version) => to.collect_str(version),
        }
    }
}
