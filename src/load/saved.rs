//! Reading `--state` into a fleet, an object at a time.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::{Each, Loaded, PolicyCollector, Provenance};
use crate::engine::facts::Facts;
use crate::engine::fleet::Fleet;
use crate::engine::model::text::list;
use crate::engine::policy::GuardPolicy;
use crate::engine::profile::{KindProfile, Role};
use crate::files::{Inputs, Object};

/// `given` policies count in place of the state's own.
/// `each` may see an object again, and the later sight counts.
pub fn read_state(
    paths: &[PathBuf],
    given: Option<&[Arc<GuardPolicy>]>,
    each: Each,
) -> Result<Loaded> {
    let inputs = Inputs::find(paths)?;
    let mut policies = PolicyCollector::new(given);
    let mut state = SavedState {
        fleet: Fleet::default(),
        pools_have_status: None,
        others_have_status: None,
        each,
    };
    let (known, mut is_empty) = (policies.combined(), true);
    let mut leftovers = inputs.stream(|object| {
        policies.offer(&object.value);
        let kind = known.profiles().kind_of(&object.value);
        if kind.is_none() {
            object.expect_no_near_miss(known.profiles())?;
        }
        is_empty = false;
        state.add(kind, object)
    });

    // A policy's profiles say how to read objects that may have come before it.
    let all = policies.combined();
    let is_new = |kind: &&Arc<KindProfile>| {
        let mut known = known.profiles().kinds().iter();
        !known.any(|other| Arc::ptr_eq(other, kind))
    };
    if all.profiles().kinds().iter().any(|kind| is_new(&kind)) {
        leftovers =
            inputs.stream(
                |object| match all.profiles().kind_of(&object.value).filter(is_new) {
                    Some(kind) => state.add(Some(kind), object),
                    None => Ok(()),
                },
            );
    }
    let unread = || leftovers.unread.iter().chain(&leftovers.empty);
    if let Some(broken) = unread().find(|file| file.is_error(all.profiles())) {
        return Err(broken.error());
    }

    let status_gap = state.status_gap();
    let mut loaded = Loaded::new(state.fleet, policies);
    loaded.lacks_status = status_gap.is_some();
    loaded.gaps.extend(status_gap);
    if is_empty {
        let gap = "the state is an empty List, which kubectl also prints when it fails";
        loaded.gaps.push(gap.to_owned());
    }
    let unrendered = unread().filter(|file| file.is_guarded(all.profiles()));
    match list(unrendered.map(|file| &file.file), 3).as_str() {
        "" => {}
        files => loaded.gaps.push(format!(
            "the state is read without {files}: templates, patches and encrypted files are skipped"
        )),
    }
    let snapshots = leftovers.lists.iter().filter_map(Provenance::of_list);
    let gathered = paths
        .iter()
        .filter_map(|path| Provenance::of_must_gather(path));
    loaded.provenance = snapshots.chain(gathered).min_by_key(|saved| saved.taken_at);
    Ok(loaded)
}

struct SavedState<'e> {
    fleet: Fleet,
    /// Whether any pool or machine has a status, once there is a pool; and the same for what pools belong to.
    pools_have_status: Option<bool>,
    others_have_status: Option<bool>,
    each: Each<'e>,
}

impl SavedState<'_> {
    fn add(&mut self, kind: Option<&Arc<KindProfile>>, mut object: Object) -> Result<()> {
        if let Some(kind) = kind {
            let was_stored = object.value["metadata"].get("uid").is_some();
            let has_status = object.value["status"]
                .as_object()
                .is_some_and(|status| !status.is_empty());
            if !was_stored && !has_status {
                object.expect_rendered()?;
            }
            if !object.value["metadata"]["name"].is_string() {
                let place = object.origin.start();
                bail!("{place}: this object has no metadata.name");
            }
            let metadata = &mut object.value["metadata"];
            if !kind.cluster_scoped && metadata["namespace"].as_str().is_none_or(str::is_empty) {
                metadata["namespace"] = "default".into();
            }
            let facts = Facts::read(kind, &object.value);
            match facts.role() {
                Role::Pool => *self.pools_have_status.get_or_insert(false) |= has_status,
                Role::Machine if has_status => self.pools_have_status = Some(true),
                Role::Cluster | Role::ControlPlane => {
                    *self.others_have_status.get_or_insert(false) |= has_status;
                }
                _ => {}
            }
            self.fleet.insert(facts);
        }
        (self.each)(kind, &object.value);
        Ok(())
    }

    /// A single object has no status for a moment after its creation. In Git none has.
    fn status_gap(&self) -> Option<String> {
        let has_status = self.pools_have_status.or(self.others_have_status)?;
        (!has_status).then(|| {
            "upgrades could not be judged, as the state's clusters and pools have no status (is it \
             a Git checkout?). Fixed fields are still judged; `upgrade-guard snapshot` saves what \
             the rest needs"
                .to_owned()
        })
    }
}
