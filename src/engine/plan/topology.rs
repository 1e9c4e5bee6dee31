//! What an edit of a Cluster, its class or the class's templates asks of each member, from rendering
//! the topology before and after.

use std::cell::{LazyCell, RefCell};
use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::users::clusters_of;
use super::{Draft, Effect, GroupEdit, Template, resume};
use crate::engine::change::{self, Change, FieldChange, Meaning, Operation, Reach};
use crate::engine::facts::{Body, Facts, Relation, TopologyEntry};
use crate::engine::fleet::{Fleet, View};
use crate::engine::model::{GroupKind, ObjectId};
use crate::engine::profile::{Role, Step};
use crate::engine::topology::{
    Cause, ChangedField, Kinds, Member, MemberChange, Planner, StoredMember, TopologyChange,
    TopologyInput, TopologySources,
};

/// `commit` is the fleet once the whole commit is applied, if the edit is a part of one.
pub(super) fn render<'a>(
    change: &'a Change,
    object: &'a Facts,
    view: &View<'a>,
    commit: Option<&'a Fleet>,
    draft: &mut Draft<'a>,
) {
    let unpauses = object.role() == Role::Cluster
        && object.is_paused(view.now)
        && change
            .after
            .as_ref()
            .is_some_and(|after| !after.is_paused(view.now));
    let clusters: Vec<_> = match object.role() {
        _ if !change.edits_topology_input() && !unpauses => return,
        Role::Cluster => vec![object],
        Role::Class => clusters_of(change, object, view),
        _ => (draft.template_users.iter())
            .filter(|user| user.facts.role() == Role::Class)
            .flat_map(|class| clusters_of(change, class.facts, view))
            .collect(),
    };
    let mut by_pool: HashMap<_, Vec<_>> = HashMap::default();
    for (at, field) in change.fields.iter().enumerate() {
        let pools = field
            .parts
            .as_ref()
            .filter(|_| object.role() == Role::Cluster);
        match pools {
            Some(pools) => pools
                .iter()
                .for_each(|pool| by_pool.entry(Some(&*pool.name)).or_default().push(at)),
            None => by_pool.entry(None).or_default().push(at),
        }
    }
    let edit = TopologyEdit {
        change,
        by_pool,
        view,
        commit,
    };
    let missing = RefCell::new(BTreeSet::new());
    let input_of = |id: &ObjectId, facts: Option<&'a Facts>| {
        if change.renders_nothing {
            return None;
        }
        let found =
            facts.and_then(|facts| facts.topology_input.as_ref().or(facts.generated.as_ref()));
        if found.is_none() && *id != change.id {
            missing.borrow_mut().insert(id.clone());
        }
        found
    };
    let existed = |id: &ObjectId| change.operation != Operation::Create || *id != change.id;
    let find_old = |id: &ObjectId| input_of(id, view.get(id).filter(|_| existed(id)));
    let find_new = |id: &ObjectId| input_of(id, edit.afterwards(id));
    let kinds = Kinds {
        profiles: view.policy.profiles(),
        differ: &|kind, old, new| changed_fields(view, kind, old, new),
    };
    let is_late = || change.deadline.has_passed();
    let planner = Planner::new(kinds, [&find_old, &find_new], &change.rendering, &is_late);
    for cluster in clusters {
        let after = edit.afterwards(&cluster.id).unwrap_or(cluster);
        let Some((old, new)) = sources_of(cluster).zip(sources_of(after)) else {
            continue;
        };
        let members = members_of(cluster, after, view);
        let stored = members
            .iter()
            .map(|member| (&member.name, stored_member(member.stored)));
        let stored = stored.collect();
        let pending = LazyCell::new(|| planner.pending(new, &stored));
        if unpauses && !resume::is_being_restored(object, view.now) {
            draft.hidden_by_snapshot = hidden_by_snapshot(&pending).cloned();
            draft.unwritten = unwritten(&members, &pending);
        }
        let outcome = match edit.strands(cluster, old.class, new.class) {
            _ if !change.edits_topology_input() => continue,
            Some(cause) => TopologyChange::Breaks(cause).into(),
            None => planner.compare([old, new], &stored),
        };
        // A paused topology has written nothing, so an edit may only take back an earlier one.
        let taken_back = match cluster.is_paused(view.now) {
            true => taken_back(&members, [&planner.pending(old, &stored), &pending]),
            false => HashSet::default(),
        };
        let mut members = members;
        members.retain(|member| {
            !member
                .stored
                .is_some_and(|facts| taken_back.contains(&facts.id))
        });
        edit.record([cluster, after], &members, &outcome, draft);
    }
    drop(planner);
    draft.unread = missing.into_inner().into_iter().collect();
}

/// The stored members that surely differ from what their topology now gives, each with the causes.
fn unwritten<'a>(
    members: &[TopologyMember<'a>],
    pending: &TopologyChange,
) -> HashMap<&'a ObjectId, Vec<String>> {
    let TopologyChange::Computed {
        members: changes, ..
    } = pending
    else {
        return HashMap::default();
    };
    let changes: HashMap<_, _> = changes
        .iter()
        .map(|(name, change)| (name, change))
        .collect();
    let proven = |member: &TopologyMember<'a>| {
        let MemberChange::Rolls(causes) = changes.get(&member.name)? else {
            return None;
        };
        let sure = causes
            .iter()
            .filter(|cause| cause.uncertain_because.is_none());
        let causes = Some(Vec::from_iter(sure.map(Cause::to_string)));
        Some(&member.stored?.id).zip(causes.filter(|causes| !causes.is_empty()))
    };
    members.iter().filter_map(proven).collect()
}

fn hidden_by_snapshot(pending: &TopologyChange) -> Option<&String> {
    let is_hidden = |reason: &&String| reason.contains(TopologyChange::HIDDEN);
    match pending {
        TopologyChange::Unknown(reason) => Some(reason).filter(is_hidden),
        TopologyChange::Breaks(_) => None,
        TopologyChange::Computed { members, .. } => (members.iter())
            .flat_map(|(_, change)| match change {
                MemberChange::Rolls(causes) => causes.as_slice(),
                MemberChange::Removed => &[],
            })
            .filter_map(|cause| cause.uncertain_because.as_ref())
            .find(is_hidden),
    }
}

/// The members that had a change pending before the edit, and are as they were generated after it.
fn taken_back<'a>(
    members: &[TopologyMember<'a>],
    [before, afterwards]: [&TopologyChange; 2],
) -> HashSet<&'a ObjectId> {
    let TopologyChange::Computed {
        members: changes, ..
    } = afterwards
    else {
        return HashSet::default();
    };
    let still_pending: HashSet<_> = changes.iter().map(|(name, _)| name).collect();
    let was_pending = unwritten(members, before);
    (members.iter())
        .filter(|member| member.stays && !still_pending.contains(&member.name))
        .filter_map(|member| Some(&member.stored?.id))
        .filter(|id| was_pending.contains_key(id))
        .collect()
}

fn sources_of(cluster: &Facts) -> Option<TopologySources<'_>> {
    Some(TopologySources {
        id: &cluster.id,
        cluster: cluster.topology_input.as_ref()?,
        class: cluster.link(&Relation::Class)?,
    })
}

struct TopologyEdit<'a, 'v> {
    change: &'a Change,
    /// The positions of the fields of each pool's entry in a Cluster, and under `None` of all others.
    by_pool: HashMap<Option<&'a str>, Vec<usize>>,
    view: &'v View<'a>,
    commit: Option<&'a Fleet>,
}

impl<'a> TopologyEdit<'a, '_> {
    fn afterwards(&self, id: &ObjectId) -> Option<&'a Facts> {
        let edited = self.change.after.as_ref().filter(|after| after.id == *id);
        edited
            .or_else(|| self.commit?.get(id))
            .or_else(|| self.view.get(id))
    }

    /// A cluster that is several minors behind its version gets there by its class's list.
    fn strands(&self, cluster: &Facts, old: &ObjectId, new: &ObjectId) -> Option<String> {
        let steps =
            |class: Option<&Facts>| Some(matches!(class?.body, Body::Class { stepwise: true }));
        if !steps(self.view.get(old))? || steps(self.afterwards(new))? {
            return None;
        }
        let asked = cluster.machine_group()?.asked.as_ref()?;
        let reached = self
            .view
            .control_plane_of(cluster)?
            .machine_group()?
            .asked
            .as_ref()?;
        (asked.minors_ahead_of(reached)? > 1).then(|| {
            format!("the class no longer lists the versions between {reached} and {asked}")
        })
    }

    fn record(
        &self,
        clusters: [&'a Facts; 2],
        members: &[TopologyMember<'a>],
        outcome: &TopologyChange,
        draft: &mut Draft<'a>,
    ) {
        let is_creation = self.change.operation == Operation::Create;
        match outcome {
            TopologyChange::Breaks(cause) => draft.add(GroupEdit {
                effect: Some(Effect::Break),
                causes: vec![cause.clone()],
                ..GroupEdit::new(clusters[0], Some(clusters[0]))
            }),
            TopologyChange::Unknown(reason) => {
                let unknown = MemberChange::Rolls(vec![Cause::uncertain(reason.clone())]);
                let staying = members.iter().filter(|member| member.stays);
                let edits = staying
                    .filter_map(|member| self.of_member(clusters, member, &unknown, is_creation));
                edits.for_each(|edit| draft.add(edit));
            }
            TopologyChange::Computed {
                members: changes,
                is_repair,
            } => {
                let by_name: HashMap<_, _> = members
                    .iter()
                    .map(|member| (&member.name, member))
                    .collect();
                let edits = changes.iter().filter_map(|(name, change)| {
                    self.of_member(
                        clusters,
                        by_name.get(name)?,
                        change,
                        *is_repair || is_creation,
                    )
                });
                edits.for_each(|edit| draft.add(edit));
            }
        }
    }

    /// `is_repair` says that the topology could not be computed before the edit.
    fn of_member(
        &self,
        [cluster, after]: [&'a Facts; 2],
        member: &TopologyMember<'a>,
        outcome: &MemberChange,
        is_repair: bool,
    ) -> Option<GroupEdit<'a>> {
        let of_cluster = self.change.kind.role == Role::Cluster;
        let mut edit = GroupEdit::new(member.stored.unwrap_or(cluster), Some(cluster));
        let MemberChange::Rolls(causes) = outcome else {
            // A pool goes only by an edit of its Cluster.
            (edit.effect, edit.is_sure_of_fields) = (Some(Effect::Delete), of_cluster);
            return member.stored.map(|_| edit);
        };
        let keys = [None, member.entry.map(|entry| &*entry.part.name)];
        let positions: BTreeSet<_> = keys
            .iter()
            .filter_map(|key| self.by_pool.get(key))
            .flatten()
            .collect();
        let suspects: Vec<_> = (positions.into_iter())
            .map(|at| &self.change.fields[*at])
            .filter(|field| may_reach(self.change, field, member.entry))
            .collect();
        let those = |test: &dyn Fn(&FieldChange) -> bool| {
            let found: Vec<_> = suspects
                .iter()
                .copied()
                .filter(|field| test(field))
                .collect();
            Some(found).filter(|found| !found.is_empty())
        };
        let named = those(&|field| causes.iter().any(|cause| is_behind(field, cause)));
        let inputs = those(&|field| is_input(self.change, field)).filter(|_| of_cluster);
        let is_certain = causes.iter().any(|cause| cause.uncertain_because.is_none());
        let is_blank = causes.iter().all(Cause::is_blank);
        // An extension sees every label and count. On that alone, scaling stays scaling. And only
        // evidence may stand in the way of a repair.
        let has_evidence = is_certain
            || !is_repair
                && (!of_cluster
                    || inputs.is_some()
                    || named.is_some() && causes.iter().any(|cause| !cause.field.is_empty()));
        edit.is_sure_of_fields = named.is_some();
        edit.fields = named.or(inputs).unwrap_or(suspects);
        let versions = edit.fields_meaning(Meaning::Version).len();
        // A deferred pool takes no change until it takes the version too.
        let asked = after.machine_group()?.asked.as_ref();
        let is_behind = versions > 0
            || stored_member(member.stored)
                .version
                .is_some_and(|own| Some(own) != asked);
        let is_deferred = is_behind && member.entry.is_some_and(|entry| entry.deferred);
        if is_deferred && versions > 0 || is_blank && edit.fields.is_empty() {
            return None;
        }
        if has_evidence && (versions == 0 || edit.fields.len() > versions) {
            edit.template = Template::Changed;
        }
        if is_deferred {
            return Some(edit);
        }
        let is_sure = is_certain || versions > 0 && is_blank;
        edit.mark_rolled(
            causes
                .iter()
                .find_map(|cause| cause.uncertain_because.clone())
                .filter(|_| !is_sure),
        );
        edit.causes = (causes.iter().filter(|cause| !cause.is_blank()))
            .map(Cause::to_string)
            .collect();
        edit.values = causes
            .iter()
            .filter_map(|cause| cause.values.clone())
            .collect();
        if versions > 0 {
            edit.spare_those_at(asked, self.view);
        }
        Some(edit)
    }
}

/// The control plane or a pool of a topology.
pub(super) struct TopologyMember<'a> {
    name: Member,
    pub stored: Option<&'a Facts>,
    /// `None` for the control plane, and for a pool that goes.
    pub entry: Option<&'a TopologyEntry>,
    pub stays: bool,
}

/// The members of `cluster`, with their entries in the edited Cluster, `after`.
pub(super) fn members_of<'a>(
    cluster: &'a Facts,
    after: &'a Facts,
    view: &View<'a>,
) -> Vec<TopologyMember<'a>> {
    let named = |pool: &'a Facts| {
        let (kind, name) = (
            pool.id.kind.kind.clone(),
            pool.machine_group()?.entry.clone()?,
        );
        Some((Member::Pool { kind, name }, pool))
    };
    let mut pools: HashMap<_, _> = view
        .pools_of(cluster)
        .into_iter()
        .filter_map(named)
        .collect();
    let member = |name, stored, entry, stays| TopologyMember {
        name,
        stored,
        entry,
        stays,
    };
    let mut members = vec![member(
        Member::ControlPlane,
        view.control_plane_of(cluster),
        None,
        true,
    )];
    for entry in after
        .machine_group()
        .into_iter()
        .flat_map(|group| &group.entries)
    {
        let name = Member::Pool {
            kind: entry.part.pool.clone(),
            name: entry.part.name.clone(),
        };
        let stored = pools.remove(&name);
        members.push(member(name, stored, Some(entry), true));
    }
    members.extend(
        pools
            .into_iter()
            .map(|(name, pool)| member(name, Some(pool), None, false)),
    );
    members
}

fn stored_member(stored: Option<&Facts>) -> StoredMember<'_> {
    // A profile lists the machine template first.
    let mut templates = stored
        .into_iter()
        .flat_map(Facts::templates)
        .map(|(id, _)| id);
    StoredMember {
        object: stored.map(|facts| &facts.id),
        machine_template: templates.next(),
        bootstrap_template: templates.next(),
        version: stored.and_then(|facts| facts.machine_group()?.asked.as_ref()),
    }
}

/// Whether the field rolls machines only through what a topology makes of it.
pub(super) fn is_input(change: &Change, field: &FieldChange) -> bool {
    let in_topology = field.path.0.get(1) == Some(&Step::Field("topology".into()));
    let is_rendered = in_topology || change.kind.role != Role::Cluster;
    change.edits_topology_input() && field.rolls() && !field.immutable && is_rendered
}

/// Whether rendering can carry the field to the member with this entry, or to the control plane.
fn may_reach(change: &Change, field: &FieldChange, entry: Option<&TopologyEntry>) -> bool {
    let of_cluster = change.kind.role == Role::Cluster;
    let is_read = is_input(change, field)
        || !field.rolls()
            && !field.immutable
            && (!of_cluster || TopologyInput::is_builtin(&field.path));
    is_read
        && match (&field.parts, entry) {
            (None, None) => true,
            (None, Some(_)) => !field.path.0.contains(&Step::Field("controlPlane".into())),
            (Some(parts), Some(entry)) if of_cluster => parts.contains(&entry.part),
            (Some(parts), Some(entry)) => parts.iter().any(|part| entry.is_of(part)),
            (Some(_), None) => false,
        }
}

fn is_behind(field: &FieldChange, cause: &Cause) -> bool {
    let names: Vec<_> = field
        .path
        .0
        .iter()
        .filter_map(|step| match step {
            Step::Field(name)
            | Step::Entry {
                key: Some((_, name)),
                ..
            } => Some(name.as_str()),
            Step::Entry { .. } => None,
        })
        .collect();
    let reads = |test: &dyn Fn(&str) -> bool| cause.variables.iter().any(|path| test(path));
    let builtin = |part: &str| reads(&|path| path.starts_with("builtin.") && path.contains(part));
    let variable = names
        .iter()
        .position(|name| *name == "variables")
        .and_then(|at| names[at + 1..].iter().find(|name| **name != "overrides"));
    match (variable, &names[..]) {
        _ if field.meaning == Meaning::Version => true,
        (Some(name), _) => reads(&|path| path.split(['.', '[']).next() == Some(name)),
        (_, ["spec", "patches", name, ..]) => cause.patch.as_deref() == Some(name),
        (_, ["spec", "template", ..]) => cause.patch.is_none(),
        (_, ["spec", "clusterNetwork", ..]) => builtin(".network"),
        (_, [.., "labels" | "annotations", key]) => builtin(key),
        (_, [.., "replicas"]) => builtin(".replicas"),
        _ if field.names_template => cause.patch.is_none() && !cause.template.is_empty(),
        // Another class or worker class can be behind anything.
        (_, [.., last]) => {
            last.starts_with("class")
                || names.contains(&"classRef")
                || cause.template.is_empty() && !cause.is_blank()
        }
        _ => false,
    }
}

/// The fields of a control plane or an infrastructure cluster that replace machines or cannot change.
fn changed_fields(view: &View, kind: &GroupKind, old: &Value, new: &Value) -> Vec<ChangedField> {
    let unknown = || Some("no profile says whether that replaces machines".to_owned());
    let Some(profile) = view.policy.profiles().kind(&kind.group, &kind.kind) else {
        return Vec::from_iter((old != new).then(|| ChangedField {
            uncertain_because: unknown(),
            ..ChangedField::default()
        }));
    };
    let changed = |field: FieldChange| {
        let uncertain_because = match (field.meaning, field.reach) {
            _ if field.immutable => None,
            (Meaning::Rollout, Reach::Perhaps(reason)) => Some(reason.into()),
            (Meaning::Rollout, _) => None,
            (Meaning::Unknown, _) => unknown(),
            _ => return None,
        };
        Some(ChangedField {
            path: field.path,
            is_fixed: field.immutable,
            uncertain_because,
            values: None,
        })
    };
    change::fields_between(profile, old, new)
        .filter_map(changed)
        .collect()
}
