//! The annotations that ask for an override.

use serde_json::Value;

/// The three annotations, as written. Whether they hold depends on the time and the policy.
#[derive(Clone, Debug, PartialEq)]
pub struct OverrideRequest {
    pub reason: Option<String>,
    pub until: Option<String>,
    pub rules: Option<String>,
}

impl OverrideRequest {
    pub const REASON: &str = "upgrade-guard.dev/override";
    pub const UNTIL: &str = "upgrade-guard.dev/override-until";
    pub const RULES: &str = "upgrade-guard.dev/override-rules";

    pub fn read(annotations: &Value) -> Option<Self> {
        let get = |key: &str| annotations[key].as_str().map(|text| text.trim().to_owned());
        let request = Self {
            reason: get(Self::REASON),
            until: get(Self::UNTIL),
            rules: get(Self::RULES),
        };
        (request.reason.is_some() || request.until.is_some()).then_some(request)
    }
}
