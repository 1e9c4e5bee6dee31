//! GuardPolicies in files.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail};

use super::{Object, read_all};
use crate::engine::policy::GuardPolicy;

/// The policies under `path`. Any other object is an error: it may be a policy with a slip in it.
pub fn read_policies(path: &Path) -> Result<Vec<Arc<GuardPolicy>>> {
    let objects = read_all(&[path.to_owned()])?;
    objects.iter().map(read_policy).collect()
}

pub fn read_policy(Object { value, origin }: &Object) -> Result<Arc<GuardPolicy>> {
    if value["kind"] != GuardPolicy::KIND {
        let (place, kind) = (origin.locate(&["kind"]), &value["kind"]);
        bail!("{place}: expected a {}, not {kind}", GuardPolicy::KIND);
    }
    GuardPolicy::read(value).map(Arc::new).map_err(|invalid| {
        let steps = invalid.field.split(['.', '[', ']']);
        let path: Vec<_> = steps.filter(|step| !step.is_empty()).collect();
        anyhow!("{}: {invalid}", origin.locate(&path))
    })
}
