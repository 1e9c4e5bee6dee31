//! The parts of `juju status --format=json` that a migration depends on.
//!
//! Juju leaves out whatever is empty, and puts `status-error` in place of whatever it could not read.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::log::tag;
use super::short;

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("this is not the output of `juju status --format=json`: it has no model.name")]
    NotAStatus,
    #[error(transparent)]
    Field(#[from] serde_path_to_error::Error<serde_json::Error>),
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ModelReport {
    pub model: Model,
    pub machines: Named<JujuMachine>,
    pub applications: Named<Application>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Model {
    pub name: String,
    pub r#type: String,
    pub controller: String,
    pub version: String,
    pub model_status: JujuStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct JujuMachine {
    pub status_error: Option<String>,
    pub juju_status: JujuStatus,
    pub machine_status: JujuStatus,
    pub containers: Named<JujuMachine>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Application {
    pub status_error: Option<String>,
    pub life: String,
    pub charm: String,
    pub charm_name: String,
    pub charm_origin: String,
    pub units: Named<Unit>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Unit {
    pub status_error: Option<String>,
    pub juju_status: JujuStatus,
    pub workload_status: JujuStatus,
    pub upgrading_from: String,
    pub subordinates: Named<Unit>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct JujuStatus {
    pub status_error: Option<String>,
    pub current: String,
    pub message: String,
    pub since: String,
    pub version: String,
    pub life: String,
}

pub type Named<T> = BTreeMap<String, T>;

impl Application {
    /// Newer clients print the charm's bare name, and its store apart.
    pub fn is_from_charm_store(&self) -> bool {
        self.charm.starts_with("cs:") || matches!(&*self.charm_origin, "charmstore" | "jujucharms")
    }
}

impl ModelReport {
    /// What each agent is called here, such as `container 3/lxd/2`, by its name in the log.
    pub fn agents_by_tag(&self) -> Named<String> {
        let mut agents = Named::new();
        let mut add = |kind, noun, name: &str| {
            agents.insert(tag(kind, name), format!("{noun} {}", short(name)));
        };
        let mut machines = vec![("machine", &self.machines)];
        while let Some((noun, level)) = machines.pop() {
            for (id, machine) in level {
                add("machine", noun, id);
                machines.push(("container", &machine.containers));
            }
        }
        for (name, application) in &self.applications {
            add("application", "application", name);
            for (name, unit) in &application.units {
                add("unit", "unit", name);
                unit.subordinates
                    .keys()
                    .for_each(|name| add("unit", "subordinate", name));
            }
        }
        agents
    }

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
