//! One pool or control plane that an edit reaches.

use serde::Serialize;

use super::requirements;
use crate::engine::change::{FieldChange, Meaning, Reach};
use crate::engine::facts::Facts;
use crate::engine::fleet::View;
use crate::engine::model::Version;
use crate::engine::profile::Role;

/// A cluster stands in where it is its own control plane, or where the member is not stored.
pub struct AffectedGroup<'a> {
    pub facts: &'a Facts,
    pub cluster: Option<&'a Facts>,
    pub route: Route,
    /// `None` where no machine that exists is touched, as by scaling. A group that is reached by
    /// two routes has its effect on one.
    pub effect: Option<Effect>,
    /// The fields by which the edit reaches it. A creation or a deletion has none.
    pub fields: Vec<&'a FieldChange>,
    /// How the fields come to change its machines, where that is not plain. It holds no value.
    pub causes: Vec<String>,
    /// Why the effect is only [`Effect::MayReplace`].
    pub doubt: Option<String>,
    /// Otherwise another edit of the same commit may be behind the effect.
    pub(super) is_sure_of_fields: bool,
    /// The machines that already are as the edit asks.
    pub(super) spared: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Route {
    /// The edit is of the group itself, of a part of it, or of its entry in a topology.
    Direct,
    /// The edit is of its cluster as a whole.
    Cluster,
    /// The edit is of its cluster's class, or of a template that the class names.
    Class,
    /// The edit is of a template that it names.
    Template,
}

/// In order of weight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    /// It cannot be worked out, and counts as a replacement.
    MayReplace,
    /// The machines are drained or restarted where they stand.
    Update,
    Replace,
    Delete,
    /// The cluster's topology can no longer be computed.
    Break,
}

impl<'a> AffectedGroup<'a> {
    /// With no effect yet.
    pub(super) fn new(
        facts: &'a Facts,
        cluster: Option<&'a Facts>,
        route: Route,
        fields: Vec<&'a FieldChange>,
    ) -> Self {
        Self {
            facts,
            cluster,
            route,
            effect: None,
            fields,
            causes: Vec::new(),
            doubt: None,
            is_sure_of_fields: true,
            spared: 0,
        }
    }

    /// Whether the edit can do it harm in mid-upgrade. A template that comes or goes has no fields.
    pub fn is_at_risk(&self) -> bool {
        match self.fields.as_slice() {
            [] => self.route == Route::Template && self.effect.is_some(),
            fields => fields.iter().any(|field| field.meaning.is_risky()),
        }
    }

    /// How many of the machines that exist now the effect takes. `None` if the group does not say.
    pub fn machines(&self, view: &View) -> Option<u32> {
        let group = self
            .facts
            .machine_group()
            .filter(|_| self.facts.role() != Role::Cluster)?;
        let seen = self.own_machines(view).count() as u32;
        let known = Some(seen)
            .filter(|seen| *seen > 0)
            .or(group.current)
            .or(group.replicas);
        Some(known?.saturating_sub(self.spared))
    }

    fn own_machines<'v>(&self, view: &View<'v>) -> impl Iterator<Item = &'v Facts> + use<'v> {
        let machines = view.machines_of(self.facts, self.cluster).into_iter();
        machines.filter(|machine| !machine.marked.deleting)
    }

    /// Gives it the effect of a rollout, in the group's own manner.
    pub(super) fn mark_rolled(&mut self, doubt: Option<String>) {
        let (own, group) = (&self.facts.kind.effects.doubt, self.facts.machine_group());
        let parked = group
            .and_then(|it| it.waiting_reason.as_ref())
            .filter(|_| self.facts.role() != Role::Cluster);
        self.doubt = doubt.or_else(|| own.as_ref().or(parked).map(ToString::to_string));
        self.effect = Some(match self.doubt {
            Some(_) => Effect::MayReplace,
            None if group.is_some_and(|it| it.in_place) => Effect::Update,
            None => Effect::Replace,
        });
    }

    /// Gives it the effect that its profile gives to its fields, and drops those that have none.
    pub(super) fn by_profile(mut self, view: &View) -> Self {
        let mut fields = std::mem::take(&mut self.fields);
        let (mut doubts, mut unfit) = (Vec::new(), 0);
        fields.retain(|field| {
            match &field.reach {
                _ if !field.rolls() || field.ignored => {}
                Reach::All | Reach::ControlPlane => doubts.push(None),
                Reach::Perhaps(reason) => doubts.push(Some(reason.to_string())),
                Reach::Unfit(lists) => match requirements::unfit(lists, self.own_machines(view)) {
                    Some(0) => return false,
                    Some(some) => unfit = some,
                    None => doubts.push(Some("its machines' labels are not known".into())),
                },
            }
            true
        });
        self.fields = fields;
        if let Some(doubt) = doubts.into_iter().min() {
            self.mark_rolled(doubt);
        } else if unfit > 0 {
            self.mark_rolled(None);
            self.spared = self.machines(view).unwrap_or(0).saturating_sub(unfit);
        }
        self
    }

    /// How many of its machines were made at `version`, or run it by the group's own count.
    pub(super) fn machines_at(&self, version: Option<&Version>, view: &View) -> u32 {
        let asked = self
            .own_machines(view)
            .filter_map(|it| it.machine()?.asked.as_ref());
        let made = asked.filter(|asked| Some(*asked) == version).count() as u32;
        let counts = self
            .facts
            .machine_group()
            .into_iter()
            .flat_map(|it| &it.counts);
        let at_it = counts.filter(|(runs, _)| version.is_some_and(|it| it.is_met_by(runs)));
        at_it.filter_map(|(_, count)| *count).fold(made, u32::max)
    }

    /// Where only the version changes, the machines that were made at `version` stay. Where more
    /// does, nothing says whether that goes back to how they were made.
    pub(super) fn spare_those_at(&mut self, version: Option<&Version>, view: &View) {
        let rolling = || self.fields.iter().filter(|it| it.rolls());
        let is_version = |it: &&FieldChange| it.meaning == Meaning::Version;
        if self.effect.is_none() || self.fields.is_empty() {
            return;
        }
        if rolling().all(is_version) {
            self.spared = self.machines_at(version, view);
        } else if let Some(version) = version
            && rolling().any(is_version)
            && self.machines_at(Some(version), view) > 0
        {
            let doubt = format!("those that still run {version} stay if all goes back as it was");
            self.mark_rolled(Some(doubt));
        }
    }

    /// A pool that goes back to an earlier set's version and templates keeps that set's machines.
    pub(super) fn spare_earlier(&mut self, after: &Facts, view: &View) {
        let asked = after.machine_group().and_then(|it| it.asked.as_ref());
        let sets = view.sets_at(self.facts, asked);
        if self.facts.role() != Role::Pool || sets.is_empty() {
            return self.spare_those_at(view.asked(after, self.cluster).as_ref(), view);
        }
        let mut rolling = self.fields.iter().filter(|it| it.rolls());
        if rolling.all(|it| it.meaning == Meaning::Version || it.names_template) {
            let alike = sets
                .iter()
                .filter(|set| set.templates().eq(after.templates()));
            let kept = alike.filter_map(|set| set.machine_group()?.current);
            self.spared = kept.fold(self.spared, u32::max);
        }
    }
}
