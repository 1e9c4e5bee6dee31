//! ROSA as its customer sees it, with no webhook between them and the service.
//!
//! A `rosa` command, a Terraform plan and the cluster's Nodes are each turned into a pool of a kind
//! in `kinds.yaml`. From there on the rules are the same as for any other pool.

mod described;
mod edit;
mod nodes;
mod terraform;

use std::sync::{Arc, LazyLock};

pub use described::{DescribedPool, UpgradeStage};
pub use edit::PoolEdit;
use edit::Tool;
pub use nodes::pools_in;
pub use terraform::{RESOURCE_TYPE, planned_pools};

use crate::engine::profile::{KindProfile, Profiles};

fn kind(group: &str, name: &str) -> &'static Arc<KindProfile> {
    // Every test of this folder reads the file, so a broken one cannot ship.
    static KINDS: LazyLock<Profiles> = LazyLock::new(|| {
        let file = serde_saphyr::from_str(include_str!("kinds.yaml")).expect("kinds.yaml is YAML");
        Profiles::read("kinds.yaml", &file)
            .expect("kinds.yaml is a profile")
            .0
    });
    KINDS.kind(group, name).expect("kinds.yaml has the kind")
}
