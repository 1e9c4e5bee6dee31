//! The parts of `juju status --format=json` that a migration depends on.
//!
//! Juju leaves out whatever is empty, and puts `status-error` in place of whatever it could not read.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("this is not the output of `juju status --format=json`: it has no model.name")]
    NotAStatus,
    #[error(transparent)]
    Field(#[from] serde_path_to_error::Error<serde_json::Error>),
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Report {
    pub model: Model,
    pub machines: Named<Machine>,
    pub applications: Named<Application>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Model {
    pub name: String,
    pub r#type: String,
    pub controller: String,
    pub version: String,
    pub model_status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Machine {
    pub status_error: Option<String>,
    pub juju_status: Status,
    pub machine_status: Status,
    pub containers: Named<Machine>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Application {
    pub status_error: Option<String>,
    pub life: String,
    pub units: Named<Unit>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Unit {
    pub status_error: Option<String>,
    pub juju_status: Status,
    pub workload_status: Status,
    pub upgrading_from: String,
    pub subordinates: Named<Unit>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Status {
    pub status_error: Option<String>,
    pub current: String,
    pub message: String,
    pub since: String,
    pub version: String,
    pub life: String,
}

pub type Named<T> = BTreeMap<String, T>;

impl Report {
    pub fn read(document: &Value) -> Result<Self, Unreadable> {
        // Every key is optional, so any other document would pass for a healthy, empty model.
        if !document["model"]["name"].is_string() {
            return Err(Unreadable::NotAStatus);
        }
        // Merging drops the nulls that Go writes for a map that was never made.
        let mut without_nulls = Value::Null;
        json_patch::merge(&mut without_nulls, document);
        Ok(serde_path_to_error::deserialize(without_nulls)?)
    }
}
