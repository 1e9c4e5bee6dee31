//! The machine pools in the output of `terraform show -json PLAN`.
//!
//! A plan holds secrets in clear, so nothing else is read from it, and no error quotes it.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::described::release;
use super::{DescribedPool, PoolEdit, Tool};

pub const RESOURCE_TYPE: &str = "rhcs_hcp_machine_pool";
/// What stands for a value that only the apply will know, in Terraform's own words.
pub(super) const UNKNOWN: &str = "(known after apply)";

/// The service fills these in, so an unknown value is no change.
const COMPUTED: [&str; 10] = [
    "/id",
    "/status",
    "/current_version",
    "/availability_zone",
    "/ignore_deletion_error",
    "/aws_node_pool/instance_profile",
    "/aws_node_pool/ec2_metadata_http_tokens",
    "/aws_node_pool/disk_size",
    "/aws_node_pool/image_type",
    "/aws_node_pool/node_drain_grace_period",
];
/// The provider compares these only while the configuration gives them a value.
const OPTIONAL: [&str; 6] = [
    "/version",
    "/aws_node_pool/tags",
    "/aws_node_pool/additional_security_group_ids",
    "/aws_node_pool/ec2_metadata_http_tokens",
    "/aws_node_pool/disk_size",
    "/aws_node_pool/image_type",
];

#[derive(Debug, thiserror::Error)]
pub enum UnreadablePlan {
    #[error("this is not a plan: run `terraform plan -out FILE`, then `terraform show -json FILE`")]
    NotAPlan,
    #[error("Terraform did not finish this plan, so it may lack changes")]
    Errored,
    #[error("resource_changes[{0}] has no {1}")]
    Lacks(usize, &'static str),
}

/// One change of a pool.
pub struct PlannedPool {
    pub address: String,
    /// Nothing for a creation, a deletion or a replacement, to which no rule applies.
    pub edit: Option<PoolEdit>,
    /// Whether one of the descriptions was of this pool.
    pub is_described: bool,
}

/// The pools that `plan` changes. A pool's description outranks what the plan shows of its upgrade.
pub fn planned_pools(
    plan: &Value,
    described: &[DescribedPool],
) -> Result<Vec<PlannedPool>, UnreadablePlan> {
    let changes = match (&plan["resource_changes"], &plan["planned_values"]) {
        _ if plan["errored"] == true => return Err(UnreadablePlan::Errored),
        (Value::Array(changes), _) => changes.as_slice(),
        (Value::Null, Value::Object(_)) => &[],
        _ => return Err(UnreadablePlan::NotAPlan),
    };
    let mut pools = Vec::new();
    for (index, resource) in changes.iter().enumerate() {
        let lacks = |field| UnreadablePlan::Lacks(index, field);
        if resource["type"].as_str().ok_or(lacks("type"))? != RESOURCE_TYPE
            || resource["mode"] == "data"
        {
            continue;
        }
        let address = resource["address"].as_str().ok_or(lacks("address"))?;
        let change = &resource["change"];
        let before = &change["before"];
        let names = before["cluster"].as_str().zip(before["name"].as_str());
        let description =
            names.and_then(|(cluster, name)| described.iter().find(|pool| pool.is(cluster, name)));
        let edit = match change["actions"]
            .as_array()
            .ok_or(lacks("change.actions"))?
            .as_slice()
        {
            [only] if only == "no-op" => continue,
            [only] if only == "update" => {
                Some(update(address, change, description).map_err(lacks)?)
            }
            _ => None,
        };
        pools.push(PlannedPool {
            address: address.to_owned(),
            edit,
            is_described: description.is_some(),
        });
    }
    Ok(pools)
}

fn update(
    address: &str,
    change: &Value,
    description: Option<&DescribedPool>,
) -> Result<PoolEdit, &'static str> {
    let mut before = Some(&change["before"])
        .filter(|value| value.is_object())
        .ok_or("change.before")?
        .clone();
    let after = Some(&change["after"])
        .filter(|value| value.is_object())
        .ok_or("change.after")?;
    let mut after = planned(&before, after, &change["after_unknown"], "");

    let version = |field: &str| before[field].as_str().and_then(release);
    let (asked, runs) = (version("version"), version("current_version"));
    let (bound_for, status) = match description {
        Some(pool) => {
            let (bound_for, status) = pool.standing();
            (bound_for.clone(), status)
        }
        // The apply that schedules an upgrade returns at once, and leaves the two versions apart.
        // A version below the one that runs is harmless, as long as it stays.
        None => {
            let runs = runs.ok_or("change.before.current_version")?;
            let status = json!({"version": runs});
            (asked.filter(|asked| *asked > runs).unwrap_or(runs), status)
        }
    };
    if after["version"] == before["version"] {
        after["version"] = json!(bound_for);
    } else if let Some(version) = after["version"].as_str().and_then(release) {
        after["version"] = json!(version);
    }
    before["version"] = json!(bound_for);

    let sensitive = [&change["before_sensitive"], &change["after_sensitive"]].map(Value::clone);
    let name = |field: &str, stand_in: &'static str| {
        let is_hidden = sensitive.iter().any(|mask| is_masked(mask, [field]));
        before[field]
            .as_str()
            .filter(|_| !is_hidden)
            .unwrap_or(stand_in)
            .to_owned()
    };
    Ok(PoolEdit {
        cluster: name("cluster", "CLUSTER"),
        pool: name("name", "POOL"),
        tool: Tool::Terraform {
            address: address.to_owned(),
            is_described: description.is_some(),
            sensitive,
        },
        bound_for,
        before,
        after,
        status,
    })
}

/// The value that the provider will act on at `pointer`. `unknown` mirrors its shape, with `true`
/// wherever the plan does not know it yet.
fn planned(before: &Value, after: &Value, unknown: &Value, pointer: &str) -> Value {
    let is_unknown = *unknown == true;
    let is_unset = after.is_null() && !is_unknown;
    if is_unknown && COMPUTED.contains(&pointer)
        || is_unset && OPTIONAL.contains(&pointer)
        || pointer == "/status"
    {
        return before.clone();
    }
    let part = |key: &String| {
        let value = planned(
            &before[key],
            &after[key],
            &unknown[key],
            &format!("{pointer}/{key}"),
        );
        (key.clone(), value)
    };
    match after {
        _ if is_unknown => UNKNOWN.into(),
        Value::Object(_) => {
            let maps = [before, after, unknown]
                .into_iter()
                .filter_map(Value::as_object);
            let keys: BTreeSet<_> = maps.flat_map(|map| map.keys()).collect();
            Value::Object(keys.into_iter().map(part).collect())
        }
        Value::Array(entries) => {
            let entry = |(at, value): (usize, _)| {
                planned(&before[at], value, &unknown[at], &format!("{pointer}/{at}"))
            };
            entries.iter().enumerate().map(entry).collect()
        }
        _ => after.clone(),
    }
}

/// Whether one of Terraform's masks marks the value at `path`, or anything above or below it.
pub(super) fn is_masked(mask: &Value, path: impl IntoIterator<Item = impl AsRef<str>>) -> bool {
    fn marks_any(mask: &Value) -> bool {
        match mask {
            Value::Array(entries) => entries.iter().any(marks_any),
            Value::Object(fields) => fields.values().any(marks_any),
            _ => *mask == true,
        }
    }
    // Below a list the places of old and new entries may differ, so all of it counts.
    let mut mask = mask;
    for step in path {
        if mask.is_object() {
            mask = &mask[step.as_ref()];
        }
    }
    marks_any(mask)
}
