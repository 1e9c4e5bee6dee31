//! Values of flags that both the commands and the server take.

use std::time::Duration;

/// A namespace goes into request paths, so only a DNS label will do.
pub fn namespace(text: &str) -> Result<String, String> {
    let fits = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    if (1..=63).contains(&text.len()) && text.chars().all(fits) {
        Ok(text.to_owned())
    } else {
        Err("a namespace is 1 to 63 lower-case letters, digits and dashes".to_owned())
    }
}

/// A length of time as kubectl spells one.
pub fn timeout(text: &str) -> Result<Duration, &'static str> {
    let length = text.parse::<jiff::SignedDuration>().ok();
    let length = length.and_then(|length| length.try_into().ok());
    length
        .or((text == "0").then_some(Duration::ZERO))
        .ok_or("expected a length of time, such as 90s or 1h30m")
}
