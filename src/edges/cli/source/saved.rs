//! Reading `--state`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use serde_json::Value;

use super::{Each, Loaded};
use crate::edges::files::{Object, Texts, read_policy};
use crate::facts::Facts;
use crate::fleet::Fleet;
use crate::policy::{GuardPolicy, Mode, Policy};

pub fn load(paths: &[PathBuf], given: Option<&[Arc<GuardPolicy>]>, each: Each) -> Result<Loaded> {
    let texts = Texts::read(paths)?;
    let mut stored = StoredPolicies::default();
    // A policy's profiles say how to read objects that may come before it.
    if given.is_none() && texts.mention(&[GuardPolicy::KIND, "profiles"]) {
        texts.each(|object| {
            stored.offer(&object);
            Ok(())
        })?;
    }
    let profiles = stored.in_force(given).profiles().clone();

    let mut fleet = Fleet::default();
    texts.each(|mut object| {
        stored.offer(&object);
        let kind = profiles.kind_of(&object.value);
        if let Some(kind) = kind {
            if !object.value["metadata"]["name"].is_string() {
                bail!(
                    "{}: this object has no metadata.name",
                    object.origin.start()
                );
            }
            let namespace = &mut object.value["metadata"]["namespace"];
            if !kind.cluster_scoped && namespace.as_str().is_none_or(str::is_empty) {
                *namespace = Value::from("default");
            }
            fleet.insert(Facts::read(kind, &object.value));
        }
        each(kind, &object.value);
        Ok(())
    })?;

    let policy = stored.in_force(given);
    let broken = stored.0.into_values().filter_map(Result::err);
    let gaps = broken.filter(|_| given.is_none());
    let gaps = gaps
        .map(|error| format!("a GuardPolicy is ignored: {error}"))
        .collect();
    Ok(Loaded {
        fleet,
        policy,
        gaps,
    })
}

/// The state's policies, by name.
#[derive(Default)]
struct StoredPolicies(BTreeMap<String, Result<Arc<GuardPolicy>>>);

impl StoredPolicies {
    fn offer(&mut self, object: &Object) {
        if GuardPolicy::is(&object.value) {
            let name = object.value["metadata"]["name"].to_string();
            self.0.insert(name, read_policy(object));
        }
    }

    fn in_force(&self, given: Option<&[Arc<GuardPolicy>]>) -> Policy {
        let stored = || self.0.values().flatten().cloned().collect();
        Policy::new(Mode::Enforce, given.map_or_else(stored, <[_]>::to_vec))
    }
}
