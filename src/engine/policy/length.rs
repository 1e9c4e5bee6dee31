//! A length of time, as people write one.

use std::str::FromStr;

use jiff::{SignedDuration, Span, SpanRelativeTo};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de::Error};
use serde_json::Value;

// It is positive, and a day in it is 24 hours. A doc comment would go into the CRD.
#[derive(Clone, Copy, Debug, JsonSchema)]
pub struct Length(#[schemars(with = "String")] pub SignedDuration);

impl FromStr for Length {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let with_days = |_| {
            let span: Span = text.parse()?;
            span.to_duration(SpanRelativeTo::days_are_24_hours())
        };
        let length = text.parse().or_else(with_days).ok();
        let positive = length.filter(SignedDuration::is_positive).map(Self);
        positive.ok_or("expected a length of time, such as 90m, 48h or 7d")
    }
}

impl<'de> Deserialize<'de> for Length {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        let text = value.as_str().unwrap_or_default();
        text.parse().map_err(D::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn days_and_weeks_have_a_length_and_months_have_none() {
        let minutes = |text: &str| Some(text.parse::<Length>().ok()?.0.as_mins());
        assert_eq!(
            ["90m", "1.5h", "7d", "1d12h", "2w"].map(minutes),
            [90, 90, 10_080, 2160, 20_160].map(Some)
        );
        assert_eq!(["1mo", "0d", "-1d", "7", ""].map(minutes), [None; 5]);
    }
}
