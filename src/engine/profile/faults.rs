//! Mistakes with which a profile would load, and then guard nothing or the wrong thing.

use serde_json::Value;
use smol_str::SmolStr;

use super::outline::WrittenKey;
use super::{Invalid, KindProfile, Paths, account_prefix};

/// The faults of one kind, as it is `written` at `place`. What it inherits is not its fault.
pub fn of_kind(place: &str, written: &Value, kind: &KindProfile) -> Vec<Invalid> {
    let plural = plural_fault(kind).map(|cause| Invalid::new(format!("{place}.resource"), cause));
    let role = serde_json::json!(kind.role);
    plural
        .into_iter()
        .chain(of_keys(place, written, &role))
        .collect()
}

/// The faults in the keys of a kind or a base. A base may have no `role`.
pub fn of_keys(place: &str, written: &Value, role: &Value) -> Vec<Invalid> {
    let mut faults = Vec::new();
    let mut report =
        |key: &str, cause: String| faults.push(Invalid::new(format!("{place}.{key}"), cause));
    for key in WrittenKey::all_in(written) {
        if let Some(roles) = key
            .roles()
            .filter(|roles| !role.is_null() && !roles.contains(role))
        {
            let roles: Vec<_> = roles.iter().filter_map(Value::as_str).collect();
            let cause = format!(
                "the role {role} ignores it: it is read for {}",
                roles.join(", ")
            );
            report(&key.place, cause);
        }
        let Some(usage) = key.usage() else { continue };
        for (place, alternative) in key.alternatives() {
            let path = alternative
                .as_str()
                .filter(|text| *text != super::extends::INHERITED);
            let parsed = path.and_then(|text| Some((text, Paths::parse(text).ok()?)));
            if let Some((text, cause)) =
                parsed.and_then(|(text, paths)| Some((text, paths.fault(usage)?)))
            {
                report(&place, format!("{text:?} {cause}"));
            }
        }
    }
    faults
}

/// The faults among a profile's `controllers`.
pub fn of_controllers(place: &str, names: &[SmolStr]) -> Vec<Invalid> {
    let fault = |(index, name): (usize, &SmolStr)| {
        let account = name.strip_prefix("system:serviceaccount:");
        let cause = if name.contains('*')
            && account_prefix(name).is_none_or(|prefix| prefix.contains('*'))
        {
            "a * may only end the name of a ServiceAccount, after its whole namespace"
        } else if account.is_some_and(|account| account.split(':').count() != 2) {
            "expected system:serviceaccount:NAMESPACE:NAME"
        } else {
            return None;
        };
        Some(Invalid::new(format!("{place}.controllers[{index}]"), cause))
    };
    names.iter().enumerate().filter_map(fault).collect()
}

impl KindProfile {
    /// How it differs from the kind that a cluster serves, which then gets no review or no link.
    pub fn mismatch(&self, plural: &str, namespaced: bool) -> Option<String> {
        let cause = if !self.is_open_ended() && plural != self.resource {
            format!("under the resource {plural}, not {}", self.resource)
        } else if namespaced == self.cluster_scoped {
            format!("with clusterScoped: {}", !namespaced)
        } else {
            return None;
        };
        Some(format!(
            "the cluster serves {}.{} {cause}, so correct its profile",
            self.kind, self.group
        ))
    }
}

/// The plural that the tools which write CRDs give a kind.
pub fn plural_of(kind: &str) -> String {
    let kind = kind.to_ascii_lowercase();
    match kind
        .strip_suffix('y')
        .filter(|stem| !stem.ends_with(['a', 'e', 'o', 'u']))
    {
        Some(stem) => format!("{stem}ies"),
        None if ["s", "x", "ch", "sh"].iter().any(|end| kind.ends_with(end)) => format!("{kind}es"),
        None => format!("{kind}s"),
    }
}

/// A CRD may have any plural, so only what none can have, or has, is a fault here.
fn plural_fault(kind: &KindProfile) -> Option<String> {
    let resource = kind.resource.as_str();
    let is_singular = resource.eq_ignore_ascii_case(&kind.kind) && !resource.ends_with('s');
    (is_singular || resource.contains(|c: char| c == '.' || c.is_ascii_uppercase())).then(|| {
        let likely = plural_of(&kind.kind);
        format!("expected the plural that `kubectl api-resources` shows, such as {likely}")
    })
}
