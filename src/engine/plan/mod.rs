//! The plan of an edit: one entry for each control plane or pool whose desired state it changes.
//!
//! ```text
//! change ─▶ direct, users, topology, deletion, resume ─▶ what each group is asked for ─▶ classify ─▶ entries
//! ```
//!
//! Rules, holds, limits, fresh reads and the printed plan all read this one list.

mod classify;
mod deletion;
mod desired;
mod direct;
mod requirements;
mod resume;
mod schedule;
mod selection;
mod topology;
mod total;
mod users;

use std::ops::Deref;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::change::{Change, FieldChange, Operation};
use super::facts::Facts;
use super::fleet::{Fleet, View};
use super::model::text::list;
use super::model::{ObjectId, Version};
use super::profile::Role;
use super::rollout::{ClusterRollout, Rollout};
pub use classify::EditKind;
use classify::InTheWay;
pub use desired::{Effect, GroupEdit, Loss, Resume, Schedule, Size, Template, VersionEdit};
pub use total::{MachineCount, PlanLine, PlanTotal, plan_commit};
pub use users::TemplateUser;

#[derive(Default)]
pub struct Plan<'a> {
    /// Those of one cluster stand together, with its control plane first.
    pub entries: Vec<PlanEntry<'a>>,
    /// For an edit of a template: what names it.
    pub template_users: Vec<TemplateUser<'a>>,
    /// The classes and templates that were needed, and whose content is not at hand.
    pub unread: Vec<ObjectId>,
}

/// What an edit asks of one group, set against what that group is doing.
pub struct PlanEntry<'a> {
    edit: GroupEdit<'a>,
    pub state: Rollout<'a>,
    pub cluster_state: Option<Rc<ClusterRollout<'a>>>,
    in_the_way: Option<InTheWay>,
    /// How many existing machines the edit takes. `None` if the group does not say.
    pub machines: Option<u32>,
    pub kind: EditKind,
}

impl<'a> Deref for PlanEntry<'a> {
    type Target = GroupEdit<'a>;

    fn deref(&self) -> &Self::Target {
        &self.edit
    }
}

impl<'a> PlanEntry<'a> {
    pub fn control_plane(&self) -> Option<&Rollout<'a>> {
        Some(&self.cluster_state.as_ref()?.control_plane)
    }

    /// The group, or the pools that exist only in its spec.
    pub fn name(&self) -> String {
        match list(self.inline_pools.iter().map(|entry| &entry.part.name), 3) {
            pools if pools.is_empty() => self.facts.id.to_string(),
            pools => format!("pool {pools} of {}", self.facts.id),
        }
    }

    /// The unfinished upgrade or rollout that the edit would land on.
    pub fn in_the_way(&self) -> Option<&Rollout<'a>> {
        match self.in_the_way? {
            InTheWay::Itself => Some(&self.state),
            InTheWay::ControlPlane => self.control_plane(),
            InTheWay::Cluster => Some(&self.cluster_state.as_ref()?.whole),
        }
    }

    /// The same, if it is an upgrade that has begun.
    pub fn upgrade_in_the_way(&self) -> Option<&Rollout<'a>> {
        self.in_the_way()
            .filter(|rollout| rollout.activity.is_mid_upgrade())
    }

    /// The version that the edit gives to the group itself, and not by way of its control plane.
    pub fn own_version(&self) -> Option<&VersionEdit<'a>> {
        let is_own = |version: &&VersionEdit| !self.is_pool() || version.holder.id == self.facts.id;
        self.version.as_ref().filter(is_own)
    }
}

impl<'a> Plan<'a> {
    /// `object` is the stored one, or the new one of a creation.
    pub fn of(change: &'a Change, object: &'a Facts, view: &View<'a>) -> Self {
        Draft::of(change, object, view, None).classified(view)
    }

    /// The plan of a rollout that nobody has asked for yet: of `facts`, or of all its members if it
    /// is a cluster. With `to`, it is an upgrade of the control plane and of what follows that.
    /// `from` is the version that the control plane runs, in place of what its objects say.
    pub fn of_start(facts: &'a Facts, [from, to]: [Option<&Version>; 2], view: &View<'a>) -> Self {
        let mut draft = Draft::default();
        let cluster = view.cluster_of(facts);
        let is_deferred = direct::deferral(cluster);
        for member in direct::members(facts, view) {
            let mut edit = GroupEdit::new(member, cluster);
            let takes_version = member.role() != Role::Pool
                || member.id == facts.id
                || direct::follows_version(member) && !is_deferred(member);
            edit.version = to.filter(|_| takes_version).map(|to| VersionEdit {
                old: from.cloned().or_else(|| view.asked(facts, cluster)),
                new: Some(to.clone()),
                digest: None,
                holder: facts,
            });
            edit.mark_rolled(None);
            draft.add(edit);
        }
        let mut plan = draft.classified(view);
        for entry in &mut plan.entries {
            entry.kind = EditKind::Start;
            if let Some(from) = from.filter(|_| !entry.is_pool()) {
                entry.state.runs = vec![from.clone()];
            }
        }
        plan
    }

    pub fn total(&self, view: &View) -> PlanTotal {
        PlanTotal::of_edits(&self.entries, view)
    }
}

/// A plan before its entries are classified, which is all that printing it needs.
#[derive(Default)]
struct Draft<'a> {
    edits: Vec<GroupEdit<'a>>,
    positions: HashMap<&'a ObjectId, usize>,
    template_users: Vec<TemplateUser<'a>>,
    unread: Vec<ObjectId>,
    /// For a topology that is unpaused: the members that it has yet to change, and why.
    unwritten: HashMap<&'a ObjectId, Vec<String>>,
    /// Why that may not be all of them, if a snapshot is the cause.
    hidden_by_snapshot: Option<String>,
}

impl<'a> Draft<'a> {
    /// `commit` is the fleet once all the edits that come with this one are applied.
    fn of(
        change: &'a Change,
        object: &'a Facts,
        view: &View<'a>,
        commit: Option<&'a Fleet>,
    ) -> Self {
        let mut draft = Self::default();
        // An infrastructure cluster is named as a template is, but its deletion does more.
        if object.role() == Role::Template && !object.takes_machines {
            draft.template_users = users::of_template(change, object, view);
        }
        let edits = match object.role() {
            Role::Class => users::class_edits(change, object, view),
            Role::Template => users::template_edits(change, object, &draft.template_users, view),
            _ if change.operation == Operation::Delete => Vec::new(),
            _ => direct::edits(change, object, view),
        };
        edits.into_iter().for_each(|edit| draft.add(edit));
        for edit in deletion::edits(change, object, view) {
            draft.add(edit);
        }
        topology::render(change, object, view, commit, &mut draft);
        for edit in &mut draft.edits {
            schedule::apply(edit, view);
            resume::postpone(edit, change, view);
        }
        for mut edit in resume::edits(change, object, &draft.unwritten, view) {
            if let Some(reason) = &mut edit.uncertain_because {
                *reason = draft.hidden_by_snapshot.as_ref().unwrap_or(reason).clone();
            }
            draft.add(edit);
        }
        (draft.edits).sort_by_key(|edit| (edit.cluster.map(|facts| &facts.id), edit.is_pool()));
        draft
    }

    /// Keeps one entry for each group, however many ways the edit reaches it.
    fn add(&mut self, edit: GroupEdit<'a>) {
        let next = self.edits.len();
        match *self.positions.entry(&edit.facts.id).or_insert(next) {
            position if position < next => self.edits[position].merge(edit),
            _ => self.edits.push(edit),
        }
    }

    fn classified(self, view: &View<'a>) -> Plan<'a> {
        let mut entries = Vec::with_capacity(self.edits.len());
        let mut edits = self.edits.into_iter().peekable();
        while let Some(first) = edits.next() {
            let cluster = first.cluster;
            let is_sibling = |edit: &GroupEdit| {
                (cluster.zip(edit.cluster)).is_some_and(|(one, other)| one.id == other.id)
            };
            let mut members = vec![first];
            members.extend(std::iter::from_fn(|| edits.next_if(is_sibling)));
            let cluster_state = cluster.map(|cluster| match members.as_slice() {
                [only] => Rc::new(view.cluster_around(cluster, only.facts)),
                _ => Rc::new(view.cluster(cluster)),
            });
            entries.extend(classify::cluster(members, cluster_state, view));
        }
        Plan {
            entries,
            template_users: self.template_users,
            unread: self.unread,
        }
    }
}

/// The fields behind any of `entries`, each once, in the order of the edit.
pub fn fields_behind<'c, 'e, 'a: 'e>(
    change: &'c Change,
    entries: impl IntoIterator<Item = &'e PlanEntry<'a>>,
) -> Vec<&'c FieldChange> {
    let fields = entries.into_iter().flat_map(|entry| &entry.fields);
    let behind: HashSet<_> = fields.map(|field| std::ptr::from_ref(*field)).collect();
    let is_behind = |field: &&FieldChange| behind.contains(&std::ptr::from_ref(*field));
    change.fields.iter().filter(is_behind).collect()
}
