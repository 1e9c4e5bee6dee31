//! The entries of a plan that are paced, each under its own policies.

use crate::engine::facts::{Facts, Relation};
use crate::engine::fleet::View;
use crate::engine::plan::PlanEntry;
use crate::engine::policy::Settings;
use crate::engine::profile::Role;
use crate::engine::rules::{EditContext, table};

/// A pool or control plane whose rollout would begin.
pub struct Paced<'a> {
    /// Itself, or its cluster where the edit comes through that.
    pub(super) facts: &'a Facts,
    /// Its position among the plan's entries.
    position: usize,
    /// What it counts as against a limit on clusters; see [`cluster_name`].
    pub(super) cluster: String,
    pub(super) settings: Settings<'a>,
}

/// The name of the cluster that `facts` is in. A pool that names none counts as one itself.
pub(super) fn cluster_name(view: &View, facts: &Facts) -> String {
    let stored = view.cluster_of(facts).map(|cluster| &cluster.id);
    match stored.or(facts.link(&Relation::Cluster)) {
        Some(cluster) => cluster.to_string(),
        None if facts.kind.local => "this cluster".to_owned(),
        None => facts.id.to_string(),
    }
}

impl<'a> Paced<'a> {
    pub fn of_edit(edit: &EditContext<'a>) -> Vec<Self> {
        // With no pace in any policy, only an edit that reaches several clusters gets a finding.
        let is_shared = matches!(edit.object.role(), Role::Class | Role::Template);
        if !edit.view.policy.paces() && !is_shared {
            return Vec::new();
        }
        let paced = |(position, entry): (usize, &PlanEntry<'a>)| {
            // A policy that picks the edited object by its labels covers what that edit rolls.
            let through = match edit.is_through_class(entry) {
                true => entry.cluster,
                false => Some(edit.object),
            };
            let cluster = through.filter(|facts| facts.role() == Role::Cluster);
            Self {
                facts: cluster.unwrap_or(entry.facts),
                position,
                cluster: cluster_name(&edit.view, entry.facts),
                settings: (edit.view).settings_over([entry.facts].into_iter().chain(through)),
            }
        };
        (edit.plan.entries.iter().enumerate())
            .filter(|(_, entry)| table::treatment(entry).is_paced)
            .map(paced)
            .filter(|paced| !paced.settings.exempts(&edit.change.user))
            .collect()
    }

    pub fn entry<'e>(&self, edit: &'e EditContext<'a>) -> &'e PlanEntry<'a> {
        &edit.plan.entries[self.position]
    }
}
