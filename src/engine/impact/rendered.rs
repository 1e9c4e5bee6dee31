//! The reach of an edit to a topology's inputs, from rendering it before and after.

use std::cell::RefCell;
use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::behind::{Behind, fields_behind, is_input};
use super::shared::followers;
use super::{AffectedGroup, Effect, Impact, Route};
use crate::engine::change::{self, Change, FieldChange, Meaning, Reach};
use crate::engine::facts::{Body, Facts, Relation, TopologyEntry};
use crate::engine::fleet::{Fleet, View};
use crate::engine::model::{GroupKind, ObjectId};
use crate::engine::profile::{FieldPath, Role};
use crate::engine::topology::{
    Cause, LiveNames, Member, MemberChange, Planner, RollingField, TopologyChange, TopologySources,
};

/// An edit of a Cluster, a class, or a template that classes name.
pub struct TopologyEdit<'a, 'v> {
    pub change: &'a Change,
    pub object: &'a Facts,
    pub view: &'v View<'a>,
    /// The fleet once the whole commit is applied, if the edit is a part of one.
    pub commit: Option<&'a Fleet>,
}

impl<'a> TopologyEdit<'a, '_> {
    /// Puts what is computed in place of the guesses in `impact`.
    pub fn refine(&self, impact: &mut Impact<'a>) {
        let guesses = std::mem::take(&mut impact.groups);
        let rendered = self.render(impact);
        let place = |group: &AffectedGroup<'a>| (&group.facts.id, group.route);
        let places: HashMap<_, _> = impact.groups.iter().map(place).zip(0..).collect();
        for mut guess in guesses {
            if guess.route != Route::Template
                && guess.cluster.is_some_and(|it| rendered.contains(&it.id))
            {
                guess
                    .fields
                    .retain(|it| it.meaning == Meaning::Version || !is_input(self.change, it));
                guess.effect = guess.effect.filter(|_| {
                    guess
                        .fields
                        .iter()
                        .any(|it| it.rolls() && !is_input(self.change, it))
                });
                if let Some(at) = places.get(&place(&guess)) {
                    let known: &mut AffectedGroup = &mut impact.groups[*at];
                    guess
                        .fields
                        .retain(|field| known.fields.iter().all(|it| it.path != field.path));
                    known.fields.append(&mut guess.fields);
                }
                if guess.fields.is_empty() {
                    continue;
                }
            }
            impact.groups.push(guess);
        }
        impact
            .groups
            .sort_by_key(|group| group.cluster.map(|cluster| &cluster.id));
    }

    /// Returns the clusters that have a topology.
    fn render(&self, impact: &mut Impact<'a>) -> HashSet<&'a ObjectId> {
        let (change, view) = (self.change, self.view);
        let mut rendered = HashSet::default();
        let clusters: Vec<_> = match self.object.role() {
            Role::Cluster => vec![self.object],
            Role::Class => followers(change, self.object, view),
            _ => {
                let users = impact.template_users.iter().map(|user| user.facts);
                let classes = users.filter(|user| user.role() == Role::Class);
                classes
                    .flat_map(|class| followers(change, class, view))
                    .collect()
            }
        };
        let missing = RefCell::new(BTreeSet::new());
        let topology_input = |id: &ObjectId, facts: Option<&'a Facts>| {
            let found = facts.and_then(|it| it.topology_input.as_ref());
            if found.is_none() {
                missing.borrow_mut().insert(id.clone());
            }
            found
        };
        let find_old = |id: &ObjectId| topology_input(id, view.get(id));
        let find_new = |id: &ObjectId| topology_input(id, self.afterwards(id));
        let differ =
            |kind: &GroupKind, old: &Value, new: &Value| rolling_fields(view, kind, old, new);
        let is_late = || change.deadline.has_passed();
        let mut planner = Planner::new(&differ, &is_late);
        for cluster in clusters {
            let inputs = |facts: &'a Facts, find| {
                Some(TopologySources {
                    id: &facts.id,
                    cluster: facts.topology_input.as_ref()?,
                    class: facts.link(&Relation::Class)?,
                    find,
                })
            };
            let after = self.afterwards(&cluster.id).unwrap_or(cluster);
            let Some((old, new)) = inputs(cluster, &find_old).zip(inputs(after, &find_new)) else {
                continue;
            };
            let members = Members::of(cluster, after, view);
            let outcome = match self.strands(cluster, old.class, new.class) {
                Some(cause) => TopologyChange::Breaks(cause),
                None => planner.compare(old, new, &|member| members.names(member)),
            };
            self.record(&members, outcome, impact);
            rendered.insert(&cluster.id);
        }
        drop(planner);
        impact.unread = missing.into_inner().into_iter().collect();
        rendered
    }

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

    fn record(&self, members: &Members<'a>, outcome: TopologyChange, impact: &mut Impact<'a>) {
        let cluster = members.cluster;
        let (changes, mends) = match outcome {
            TopologyChange::Computed { members, mends } => (members, mends),
            TopologyChange::Breaks(cause) => {
                let mut group =
                    AffectedGroup::new(cluster, Some(cluster), self.route(None), Vec::new());
                (group.effect, group.causes) = (Some(Effect::Break), vec![cause]);
                return impact.noted.push(group);
            }
            TopologyChange::Unknown(reason) => {
                let unknown = |member: &Member| {
                    let cause = Cause {
                        doubt: Some(reason.clone()),
                        ..Cause::default()
                    };
                    (member.clone(), MemberChange::Rolls(vec![cause]))
                };
                (members.order.iter().map(unknown).collect(), false)
            }
        };
        for (member, outcome) in changes {
            let (stored, entry) = members.known.get(&member).copied().unwrap_or_default();
            let group = |route, fields| {
                AffectedGroup::new(stored.unwrap_or(cluster), Some(cluster), route, fields)
            };
            let MemberChange::Rolls(causes) = outcome else {
                let effect = Some(Effect::Delete);
                impact.noted.extend(stored.map(|_| AffectedGroup {
                    effect,
                    // A pool goes only by an edit of its Cluster.
                    is_sure_of_fields: self.object.role() == Role::Cluster,
                    ..group(Route::Direct, Vec::new())
                }));
                continue;
            };
            let Some(Behind {
                fields,
                is_sure,
                is_judged,
            }) = fields_behind(self.change, entry, &causes)
            else {
                continue;
            };
            let (own, whole): (Vec<_>, Vec<_>) = fields
                .into_iter()
                .partition(|it| stored.is_some() && self.route(Some(it)) == Route::Direct);
            let mut routes = [(Route::Direct, own), (self.route(None), whole)]
                .into_iter()
                .filter(|(_, fields)| !fields.is_empty());
            let (route, fields) = routes.next().unwrap_or((self.route(None), Vec::new()));
            let mut first = AffectedGroup {
                is_sure_of_fields: is_sure,
                ..group(route, fields)
            };
            first.roll(&causes, entry.is_some_and(|it| it.deferred));
            first.spare_those_at(
                members
                    .after
                    .machine_group()
                    .and_then(|it| it.asked.as_ref()),
                self.view,
            );
            // The edit that lets Cluster API work again is a repair.
            match is_judged && !mends {
                true => impact.groups.extend(
                    [first]
                        .into_iter()
                        .chain(routes.map(|(route, fields)| group(route, fields))),
                ),
                false => impact.noted.push(first),
            }
        }
    }

    fn route(&self, field: Option<&FieldChange>) -> Route {
        match self.object.role() {
            Role::Cluster if field.is_some_and(|it| it.parts.is_some()) => Route::Direct,
            Role::Cluster => Route::Cluster,
            _ => Route::Class,
        }
    }
}

impl AffectedGroup<'_> {
    /// A `deferred` pool takes no new version until somebody lets it.
    fn roll(&mut self, causes: &[Cause], deferred: bool) {
        let sets_version = self.fields.iter().any(|it| it.meaning == Meaning::Version);
        let is_sure = causes.iter().any(|it| it.doubt.is_none())
            || sets_version && causes.iter().all(Cause::is_blank);
        if !(deferred && sets_version) {
            let doubt = causes
                .iter()
                .find_map(|it| it.doubt.clone())
                .filter(|_| !is_sure);
            self.mark_rolled(doubt);
        }
        self.causes = causes
            .iter()
            .filter(|it| !it.is_blank())
            .map(Cause::to_string)
            .collect();
    }
}

/// A cluster's members, each with its stored object and its entry.
struct Members<'a> {
    cluster: &'a Facts,
    after: &'a Facts,
    known: HashMap<Member, (Option<&'a Facts>, Option<&'a TopologyEntry>)>,
    /// Those that stay.
    order: Vec<Member>,
}

impl<'a> Members<'a> {
    fn of(cluster: &'a Facts, after: &'a Facts, view: &View<'a>) -> Self {
        let mut known = HashMap::default();
        known.insert(Member::ControlPlane, (view.control_plane_of(cluster), None));
        for pool in view.pools_of(cluster) {
            if let Some(name) = pool.machine_group().and_then(|it| it.entry.clone()) {
                known.insert(
                    Member::Pool {
                        kind: pool.id.kind.kind.clone(),
                        name,
                    },
                    (Some(pool), None),
                );
            }
        }
        let mut order = vec![Member::ControlPlane];
        for entry in after.machine_group().into_iter().flat_map(|it| &it.entries) {
            let member = Member::Pool {
                kind: entry.part.pool.clone(),
                name: entry.part.name.clone(),
            };
            known.entry(member.clone()).or_default().1 = Some(entry);
            order.push(member);
        }
        Self {
            cluster,
            after,
            known,
            order,
        }
    }

    fn names(&self, member: &Member) -> LiveNames<'a> {
        let Some((Some(stored), _)) = self.known.get(member) else {
            return LiveNames::UNKNOWN;
        };
        // A profile lists the machine template first.
        let mut templates = stored.templates().map(|(id, _)| id.name.as_str());
        LiveNames {
            object: &stored.id.name,
            machine_template: templates.next().unwrap_or(LiveNames::UNKNOWN.object),
            bootstrap_template: templates.next().unwrap_or(LiveNames::UNKNOWN.object),
        }
    }
}

/// Any field of a template's copy replaces machines. For a control plane, its profile says which do.
fn rolling_fields(view: &View, kind: &GroupKind, old: &Value, new: &Value) -> Vec<RollingField> {
    let unknown = || Some("no profile says whether that replaces machines".to_owned());
    let Some(profile) = view.policy.profiles().kind(&kind.group, &kind.kind) else {
        return Vec::from_iter((old != new).then(|| RollingField {
            path: FieldPath::default(),
            doubt: unknown(),
        }));
    };
    let rolling = |field: FieldChange| {
        let doubt = match (field.meaning, field.reach) {
            _ if profile.role == Role::Template => None,
            (Meaning::Rollout, Reach::Perhaps(reason)) => Some(reason.into()),
            (Meaning::Rollout, _) => None,
            (Meaning::Unknown, _) => unknown(),
            _ => return None,
        };
        Some(RollingField {
            path: field.path,
            doubt,
        })
    };
    change::fields_between(profile, old, new)
        .filter_map(rolling)
        .collect()
}
