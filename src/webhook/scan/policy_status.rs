//! Telling each GuardPolicy's author whether it is in force, and whether it does what it seems to.

use std::collections::HashMap;

use jiff::Timestamp;
use k8s_openapi::api::admissionregistration::v1::ValidatingWebhookConfiguration;
use kube::Api;
use kube::api::{Patch, PatchParams};
use serde_json::{Value, json};

use crate::client::{ApiClient, Error};
use crate::engine::fleet::View;
use crate::engine::model::GroupKind;
use crate::engine::model::text::{printable, shorten};
use crate::engine::policy::{GuardPolicy, Mode};
use crate::load::StoredPolicy;
use crate::webhook::cache::Cache;

const REGISTRATION: &str = "upgrade-guard";
const LONGEST_MESSAGE: usize = 2000;

/// Writes each status that differs from the stored one.
pub async fn write(cluster: &ApiClient, cache: &Cache) -> Result<(), Error> {
    let kind = GroupKind::new(GuardPolicy::GROUP, GuardPolicy::KIND);
    let Some(resource) = cache.watches.resource(&kind) else {
        return Ok(());
    };
    let policies = cache.policies.stored();
    let has_lenient = policies.iter().any(|policy| lenient_mode(policy).is_some());
    let fails_closed = has_lenient && fails_closed(cluster).await?;
    let covered = clusters_by_policy(cache);
    let mut outcome = Ok(());
    for policy in policies {
        let status = status(&policy, &faults(&policy, cache), fails_closed, &covered);
        if status == policy.object["status"] {
            continue;
        }
        let name = policy.object["metadata"]["name"]
            .as_str()
            .unwrap_or_default();
        // Setting the whole value drops what a merge would keep of an older `lastValidSpec`.
        let replace = json_patch::AddOperation {
            path: "/status".parse().unwrap_or_default(),
            value: status,
        };
        let patch = Patch::<()>::Json(json_patch::Patch(vec![json_patch::PatchOperation::Add(
            replace,
        )]));
        let request = resource.requests(None).patch_subresource(
            "status",
            name,
            &PatchParams::default(),
            &patch,
        );
        match cluster
            .send(&format!("patch {resource}/status"), request)
            .await
        {
            Err(error) if error.is_not_found() => {}
            written => outcome = outcome.and(written),
        }
    }
    outcome
}

/// How many clusters each policy covers. A policy that covers nothing at all is left out.
fn clusters_by_policy(cache: &Cache) -> HashMap<String, usize> {
    let policy = cache.policies.in_force();
    if policy.policies().is_empty() {
        return HashMap::new();
    }
    // The copy shares the facts, and frees the watches and the reviews at once.
    let fleet = cache.fleet().clone();
    let coverage = View::new(&fleet, &policy, Timestamp::now()).coverage(None);
    let counts = coverage.into_iter();
    counts
        .map(|(name, clusters)| (name.to_owned(), clusters.len()))
        .collect()
}

async fn fails_closed(cluster: &ApiClient) -> Result<bool, Error> {
    let api = Api::<ValidatingWebhookConfiguration>::all(cluster.client());
    let action = "get validatingwebhookconfigurations.admissionregistration.k8s.io";
    let registration = cluster.call(action, api.get_opt(REGISTRATION)).await?;
    let mut webhooks = registration
        .and_then(|registration| registration.webhooks)
        .into_iter()
        .flatten();
    Ok(webhooks.any(|webhook| webhook.failure_policy.as_deref() != Some("Ignore")))
}

fn lenient_mode(policy: &StoredPolicy) -> Option<Mode> {
    policy
        .in_force
        .as_ref()?
        .spec
        .mode
        .filter(|mode| *mode != Mode::Enforce)
}

/// What is wrong with the spec in force: by itself, or beside the other stages and the served kinds.
fn faults(policy: &StoredPolicy, cache: &Cache) -> Vec<String> {
    let Some(policy) = &policy.in_force else {
        return Vec::new();
    };
    let mismatches = policy.profiles.kinds().iter().filter_map(|kind| {
        let served = (cache.watches).resource(&GroupKind::new(&kind.group, &kind.kind))?;
        kind.mismatch(&served.plural, served.namespaced)
    });
    let circle = policy.check_order(cache.policies.in_force().policies());
    let faults = policy.faults.iter().chain(circle.as_ref().err());
    mismatches.chain(faults.map(ToString::to_string)).collect()
}

fn status(
    policy: &StoredPolicy,
    faults: &[String],
    fails_closed: bool,
    covered: &HashMap<String, usize>,
) -> Value {
    let stored = &policy.object;
    let mut conditions = vec![match (&policy.invalid, &policy.in_force) {
        (None, _) if !faults.is_empty() => {
            let message = format!("This spec is in force, but {}.", faults.join("; "));
            condition(stored, "Valid", false, "InForceWithFaults", &message)
        }
        (None, _) => condition(stored, "Valid", true, "InForce", "This spec is in force."),
        (Some(invalid), Some(_)) => {
            let message = format!("{invalid}. The last valid spec stays in force.");
            condition(stored, "Valid", false, "LastValidSpecInForce", &message)
        }
        (Some(invalid), None) => {
            let message = format!("{invalid}. This policy is ignored.");
            condition(stored, "Valid", false, "Ignored", &message)
        }
    }];
    if let Some(mode) = lenient_mode(policy)
        .filter(|_| fails_closed)
        .map(Mode::as_str)
    {
        let message = format!(
            "The mode is {mode}, but the webhook has failurePolicy Fail: while the guard is down, \
             spec edits are refused here too. To fail open, install the {mode} overlay."
        );
        conditions.push(condition(
            stored,
            "WebhookFailsClosed",
            true,
            "FailurePolicyFail",
            &message,
        ));
    }
    let clusters = (policy.in_force.as_ref()).map(|policy| covered.get(&policy.name));
    if clusters == Some(None) {
        let message = "No cluster, control plane or pool is in this policy's scope.";
        conditions.push(condition(stored, "CoversNothing", true, "NoMatch", message));
    }
    let mut status =
        json!({"observedGeneration": stored["metadata"]["generation"], "conditions": conditions});
    if let Some(clusters) = clusters {
        status["clusters"] = clusters.copied().unwrap_or(0).into();
    }
    let last_valid = match policy.invalid {
        None => stored.get("spec"),
        Some(_) => stored["status"].get("lastValidSpec"),
    };
    if let Some(spec) = last_valid {
        status["lastValidSpec"] = spec.clone();
    }
    status
}

fn condition(stored: &Value, kind: &str, is_true: bool, reason: &str, message: &str) -> Value {
    let status = if is_true { "True" } else { "False" };
    let mut earlier = stored["status"]["conditions"]
        .as_array()
        .into_iter()
        .flatten();
    let since = match earlier.find(|old| old["type"] == kind && old["status"] == status) {
        Some(same) => same["lastTransitionTime"].clone(),
        None => format!("{:.0}", Timestamp::now()).into(),
    };
    json!({
        "type": kind,
        "status": status,
        "reason": reason,
        "message": shorten(&printable(message), LONGEST_MESSAGE),
        "lastTransitionTime": since,
    })
}
