//! The scan's findings as `openreports.io` Reports: one for each namespace that has any, and a
//! ClusterReport for objects that are in none.

use std::collections::BTreeMap;

use kube::api::{DeleteParams, PostParams};
use serde_json::{Value, json};

use crate::client::{ApiClient, Error, Resource, Selection};
use crate::engine::facts::Facts;
use crate::engine::findings::Finding;

const GROUP: &str = "openreports.io";
const NAME: &str = "upgrade-guard";
const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
/// With headlines of bounded length, this keeps a Report under etcd's limit.
const MOST_RESULTS: usize = 500;

/// The contents of each Report, by namespace. They hold no time, so equal findings make equal
/// Reports.
#[derive(PartialEq)]
pub struct Reports(BTreeMap<String, Value>);

impl Reports {
    pub fn of(results: &[(&Facts, Vec<Finding>)]) -> Self {
        let mut by_namespace = BTreeMap::<_, Vec<_>>::new();
        for (facts, findings) in results {
            for finding in findings {
                let found = by_namespace
                    .entry(facts.id.namespace.to_string())
                    .or_default();
                found.push((*facts, finding));
            }
        }
        Self(
            by_namespace
                .into_iter()
                .map(|(namespace, found)| (namespace, contents(found)))
                .collect(),
        )
    }

    /// Creates, updates and deletes what differs. One Report's failure does not stop the others.
    pub async fn write(&self, cluster: &ApiClient) -> Result<(), Error> {
        let mut outcome = Ok(());
        for resource in cluster.discover_group(GROUP).await? {
            if !matches!(resource.kind.as_str(), "Report" | "ClusterReport") {
                continue;
            }
            let mut stale = ours(cluster, &resource).await?;
            let is_of_kind =
                |(namespace, _): &(&String, _)| resource.namespaced != namespace.is_empty();
            for (namespace, contents) in self.0.iter().filter(is_of_kind) {
                let stored = stale.remove(namespace);
                outcome = outcome.and(put(cluster, &resource, namespace, contents, stored).await);
            }
            for namespace in stale.keys() {
                let request = resource
                    .requests(Some(namespace))
                    .delete(NAME, &DeleteParams::default());
                outcome = outcome.and(cluster.send(&format!("delete {resource}"), request).await);
            }
        }
        outcome
    }
}

fn contents(mut found: Vec<(&Facts, &Finding)>) -> Value {
    found.sort_by_key(|(_, finding)| !finding.denies());
    let failed = found.iter().filter(|(_, finding)| finding.denies()).count();
    let result = |(facts, finding): &(&Facts, &Finding)| {
        json!({
            "source": NAME,
            "policy": finding.rule.id,
            "result": if finding.denies() { "fail" } else { "warn" },
            "severity": if finding.denies() { "high" } else { "medium" },
            "message": finding.headline(),
            "resources": [{
                "apiVersion": facts.api_version(),
                "kind": facts.id.kind.kind,
                "namespace": facts.id.namespace,
                "name": facts.id.name,
                "uid": facts.uid,
            }],
        })
    };
    json!({
        "source": NAME,
        "summary": {"pass": 0, "fail": failed, "warn": found.len() - failed, "error": 0, "skip": 0},
        "results": found.iter().take(MOST_RESULTS).map(result).collect::<Value>(),
    })
}

/// The stored Reports that are ours, by namespace.
async fn ours(cluster: &ApiClient, resource: &Resource) -> Result<BTreeMap<String, Value>, Error> {
    let selection = Selection {
        namespace: None,
        labels: Some(format!("{MANAGED_BY}={NAME}")),
        fields: Some(format!("metadata.name={NAME}")),
    };
    let mut stored = BTreeMap::new();
    let add = |report: Value| {
        let namespace = report["metadata"]["namespace"].as_str().unwrap_or_default();
        stored.insert(namespace.to_owned(), report);
    };
    cluster.list(resource, &selection, add).await?;
    Ok(stored)
}

async fn put(
    cluster: &ApiClient,
    resource: &Resource,
    namespace: &str,
    contents: &Value,
    stored: Option<Value>,
) -> Result<(), Error> {
    let mut report = stored.clone().unwrap_or_else(|| {
        json!({
            "apiVersion": resource.api_version(),
            "kind": resource.kind,
            "metadata": {"name": NAME, "labels": {MANAGED_BY: NAME}},
        })
    });
    json_patch::merge(&mut report, contents);
    let (requests, params) = (resource.requests(Some(namespace)), PostParams::default());
    let body = report.to_string().into_bytes();
    match stored {
        Some(stored) if stored == report => Ok(()),
        Some(_) => {
            cluster
                .send(
                    &format!("update {resource}"),
                    requests.replace(NAME, &params, body),
                )
                .await
        }
        None => {
            cluster
                .send(
                    &format!("create {resource}"),
                    requests.create(&params, body),
                )
                .await
        }
    }
}
