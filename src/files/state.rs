//! Reading `--state` into a fleet, an object at a time.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use serde_json::Value;

use super::policies::read_policy;
use super::{Object, Texts};
use crate::client::facts_to_cache;
use crate::engine::fleet::Fleet;
use crate::engine::policy::{GuardPolicy, Mode, PolicySet};
use crate::engine::profile::KindProfile;

pub struct State {
    pub fleet: Fleet,
    /// The policies that were given, or else the state's own.
    pub policies: Vec<Arc<GuardPolicy>>,
    /// What is wrong with each of the state's own that could not be used as it stands.
    pub gaps: Vec<String>,
}

/// `each` sees every object, with its profile if it has one.
pub fn read_state(
    paths: &[PathBuf],
    given: Option<&[Arc<GuardPolicy>]>,
    mut each: impl FnMut(Option<&Arc<KindProfile>>, &Value),
) -> Result<State> {
    let texts = Texts::read(paths)?;
    let mut policies = Policies {
        given,
        stored: BTreeMap::new(),
        gaps: BTreeMap::new(),
    };
    // A policy's profiles say how to read objects that may come before it.
    if given.is_none() && texts.mention(&[GuardPolicy::KIND, "profiles"]) {
        texts.each(|object| {
            policies.offer(&object);
            Ok(())
        })?;
    }
    let policy = PolicySet::new(Mode::default(), policies.in_force());

    let mut fleet = Fleet::default();
    texts.each(|mut object| {
        policies.offer(&object);
        let kind = policy.profiles().kind_of(&object.value);
        if let Some(kind) = kind {
            if !object.value["metadata"]["name"].is_string() {
                bail!(
                    "{}: this object has no metadata.name",
                    object.origin.start()
                );
            }
            let metadata = &mut object.value["metadata"];
            if !kind.cluster_scoped && metadata["namespace"].as_str().is_none_or(str::is_empty) {
                metadata["namespace"] = "default".into();
            }
            fleet.insert(facts_to_cache(kind, &object.value));
        }
        each(kind, &object.value);
        Ok(())
    })?;
    Ok(State {
        fleet,
        policies: policies.in_force(),
        gaps: policies.gaps.into_values().collect(),
    })
}

struct Policies<'a> {
    given: Option<&'a [Arc<GuardPolicy>]>,
    stored: BTreeMap<String, Arc<GuardPolicy>>,
    gaps: BTreeMap<String, String>,
}

impl Policies<'_> {
    fn offer(&mut self, object: &Object) {
        if self.given.is_some() || !GuardPolicy::is(&object.value) {
            return;
        }
        let name = object.value["metadata"]["name"].to_string();
        let usable = read_policy(object).map(Some).unwrap_or_else(|error| {
            let gap = format!("GuardPolicy {name} counts as it last was valid, if ever: {error}");
            self.gaps.insert(name.clone(), gap);
            GuardPolicy::last_valid(&object.value).map(Arc::new)
        });
        self.stored.extend(usable.map(|policy| (name, policy)));
    }

    fn in_force(&self) -> Vec<Arc<GuardPolicy>> {
        self.given
            .map_or_else(|| self.stored.values().cloned().collect(), <[_]>::to_vec)
    }
}
