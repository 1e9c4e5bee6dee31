//! The entries of a plan that are paced, each under its own policies.

use jiff::Timestamp;

use crate::engine::facts::{Facts, Relation};
use crate::engine::fleet::View;
use crate::engine::plan::{EditKind, PlanEntry};
use crate::engine::policy::Settings;
use crate::engine::profile::Role;
use crate::engine::rules::{EditContext, table};

/// A pool or control plane whose rollout would begin, or whose machines would be deleted.
pub struct Paced<'a> {
    /// Itself, or its cluster where the edit comes through that.
    pub(super) facts: &'a Facts,
    /// Its position among the plan's entries.
    position: usize,
    /// When it would begin: now, at a time that the edit sets, or both.
    pub(super) times: Vec<Timestamp>,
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
            let is_later = entry.schedule.is_some_and(|schedule| schedule.is_alone);
            let now = (table::treatment(entry).is_paced && !is_later).then_some(edit.view.now);
            // A time to come is paced whatever else the edit is, or it could be slipped into a freeze.
            let times = Vec::from_iter(
                now.into_iter()
                    .chain(entry.schedule.map(|schedule| schedule.time)),
            );
            times.first()?;
            let cluster = edit
                .reached_through(entry)
                .filter(|facts| facts.role() == Role::Cluster);
            Some(Self {
                facts: cluster.unwrap_or(entry.facts),
                position,
                times,
                cluster: cluster_name(&edit.view, entry.facts),
                settings: edit.settings_of(entry)?,
            })
        };
        edit.plan
            .entries
            .iter()
            .enumerate()
            .filter_map(paced)
            .collect()
    }

    /// Deleted machines do not roll, and nor does a template's deletion: its replacement does.
    pub(super) fn takes_slot(&self, edit: &EditContext<'a>) -> bool {
        let entry = self.entry(edit);
        entry.kind != EditKind::Delete && !entry.loses_template()
    }

    pub fn entry<'e>(&self, edit: &'e EditContext<'a>) -> &'e PlanEntry<'a> {
        &edit.plan.entries[self.position]
    }
}
