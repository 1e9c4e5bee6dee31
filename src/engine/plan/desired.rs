//! How an edit changes the desired state of one pool or control plane, and what that does to its
//! machines.

use jiff::Timestamp;
use serde::Serialize;
use smol_str::SmolStr;

use super::requirements;
use crate::engine::change::{FieldChange, Meaning, Reach};
use crate::engine::facts::{Facts, TopologyEntry};
use crate::engine::fleet::View;
use crate::engine::model::Version;
use crate::engine::profile::Role;

pub struct GroupEdit<'a> {
    /// A cluster stands in where it is its own control plane, or where the member is not stored.
    pub facts: &'a Facts,
    pub cluster: Option<&'a Facts>,

    pub version: Option<VersionEdit<'a>>,
    pub template: Template,
    pub size: Size,
    pub resume: Option<Resume>,
    pub schedule: Option<Schedule>,
    /// For a deletion: what a cluster that stays would be left without.
    pub loss: Option<Loss>,
    /// The pools that the effect is on, where those exist only in the spec of `facts`.
    pub inline_pools: Vec<&'a TopologyEntry>,

    /// `None` where no existing machine is touched, as by scaling.
    pub effect: Option<Effect>,
    /// Why the effect is only [`Effect::MayReplace`].
    pub uncertain_because: Option<String>,
    /// The machines that already are as the edit asks.
    pub(super) spared: u32,

    /// The edited fields behind all this, for messages. A creation or a deletion has none.
    pub fields: Vec<&'a FieldChange>,
    /// How the fields come to change its machines, where that is not plain. It holds no secret.
    pub causes: Vec<String>,
    /// The sizes, counts and images that change, such as `memoryMiB: 8192 -> 16384`.
    pub values: Vec<String>,
    /// If false, another edit of the same commit may be behind the effect.
    pub(super) is_sure_of_fields: bool,
}

/// A move to another release.
#[derive(Clone)]
pub struct VersionEdit<'a> {
    pub old: Option<Version>,
    /// Unknown for a digest that the cluster does not list.
    pub new: Option<Version>,
    pub digest: Option<&'a SmolStr>,
    /// The object whose spec asks for it: the group, or the cluster that hands it down.
    pub holder: &'a Facts,
}

/// All that machines are made from besides their version. The later variants weigh more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Template {
    Same,
    /// A field changes that no profile lists.
    Unlisted,
    /// It names other templates, but none that is known to be new to it at the version asked for.
    Earlier,
    Changed,
    /// A template or class that it needs is deleted. GitOps tools prune before they apply, so this
    /// is judged as the edit that points the group at another.
    Deleted,
    /// The same, for a config that its running machines still read.
    DeletedWhileRead,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Size {
    Same,
    Changed,
    /// The group itself is new.
    Created,
}

/// The edit lifts a pause, a deferral, a hook or `OnDelete`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Resume {
    /// A rollout has begun already, or nothing proves that one is pending.
    GoesOn,
    /// The objects prove a pending change that has moved no machine.
    Pending,
}

/// A rollout that is asked for at a time still to come.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    pub time: Timestamp,
    /// Nothing else in the edit rolls the group before then.
    pub is_alone: bool,
}

/// A role that a cluster cannot do without.
#[derive(Clone, Debug)]
pub struct Loss(pub SmolStr);

impl Loss {
    pub(super) fn control_plane() -> Self {
        Self("control plane".into())
    }
}

/// The later variants weigh more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    /// It cannot be worked out.
    MayReplace,
    /// The machines are drained or restarted where they stand.
    Update,
    Replace,
    Delete,
    /// The cluster's topology can no longer be computed.
    Break,
}

impl<'a> GroupEdit<'a> {
    /// An edit that changes nothing yet.
    pub(super) fn new(facts: &'a Facts, cluster: Option<&'a Facts>) -> Self {
        Self {
            facts,
            cluster,
            version: None,
            template: Template::Same,
            size: Size::Same,
            resume: None,
            schedule: None,
            loss: None,
            inline_pools: Vec::new(),
            effect: None,
            uncertain_because: None,
            spared: 0,
            fields: Vec::new(),
            causes: Vec::new(),
            values: Vec::new(),
            is_sure_of_fields: true,
        }
    }

    pub fn is_pool(&self) -> bool {
        self.facts.role() == Role::Pool
    }

    pub fn loses_template(&self) -> bool {
        self.template >= Template::Deleted
    }

    pub fn fields_meaning(&self, meaning: Meaning) -> Vec<&'a FieldChange> {
        let fields = self.fields.iter().copied();
        fields.filter(|field| field.meaning == meaning).collect()
    }

    /// Adds what the same edit does to the group in another way.
    pub(super) fn merge(&mut self, mut other: Self) {
        // What is resumed counts no machine that the rest of the edit does not.
        let only_resumes = other.resume.is_some() && self.effect.is_some();
        let is_alone = self.effect.is_none();
        let scheduled = (other.schedule).map(|schedule| Schedule {
            is_alone,
            ..schedule
        });
        self.schedule = self.schedule.or(scheduled);
        if other.effect > self.effect && !only_resumes {
            (self.effect, self.spared) = (other.effect, other.spared);
            (self.uncertain_because, self.causes) = (other.uncertain_because, other.causes);
            (self.values, self.is_sure_of_fields) = (other.values, other.is_sure_of_fields);
            self.inline_pools = other.inline_pools;
        } else if other.effect == self.effect {
            self.inline_pools.append(&mut other.inline_pools);
        }
        self.version = self.version.take().or(other.version);
        self.template = self.template.max(other.template);
        self.size = self.size.max(other.size);
        self.resume = self.resume.max(other.resume);
        self.loss = self.loss.take().or(other.loss);
        (other.fields).retain(|field| self.fields.iter().all(|known| known.path != field.path));
        self.fields.append(&mut other.fields);
    }

    /// How many of the machines that exist now the effect takes. `None` if the group does not say.
    pub(super) fn count_machines(&self, view: &View) -> Option<u32> {
        if !self.inline_pools.is_empty() {
            let sizes = self.inline_pools.iter().filter_map(|entry| entry.replicas);
            return sizes.reduce(u32::saturating_add);
        }
        let group = (self.facts.machine_group()).filter(|_| self.facts.role() != Role::Cluster)?;
        let seen = Some(self.own_machines(view).count() as u32).filter(|seen| *seen > 0);
        let known = seen.or(group.current).or(group.replicas);
        Some(known?.saturating_sub(self.spared))
    }

    pub(super) fn own_machines<'v>(
        &self,
        view: &View<'v>,
    ) -> impl Iterator<Item = &'v Facts> + use<'v> {
        let machines = view.machines_of(self.facts, self.cluster).into_iter();
        machines.filter(|machine| !machine.marked.deleting)
    }

    /// Gives it the effect of a rollout, in the group's own manner.
    pub(super) fn mark_rolled(&mut self, uncertain_because: Option<String>) {
        let group = self.facts.machine_group();
        let waiting_reason = group
            .and_then(|group| group.waiting_reason.as_ref())
            .filter(|_| self.facts.role() != Role::Cluster);
        let own_reason = self
            .facts
            .kind
            .effects
            .uncertain_because
            .as_ref()
            .or(waiting_reason);
        self.uncertain_because = uncertain_because.or_else(|| own_reason.map(ToString::to_string));
        self.effect = Some(match self.uncertain_because {
            Some(_) => Effect::MayReplace,
            None if group.is_some_and(|group| group.in_place) => Effect::Update,
            None => Effect::Replace,
        });
    }

    /// Adds what the profile says that `fields` do. One that touches no machine after all is left out.
    pub(super) fn with_fields(
        mut self,
        fields: impl IntoIterator<Item = &'a FieldChange>,
        view: &View,
    ) -> Self {
        // One for each field that rolls machines. `None` stands for a field that surely does.
        let (mut uncertainties, mut unfit) = (Vec::new(), 0);
        for field in fields {
            match &field.reach {
                Reach::Perhaps(reason) if field.meaning == Meaning::Unknown => {
                    uncertainties.push(Some(reason.to_string()))
                }
                _ if field.meaning == Meaning::Unknown && !field.ignored => {
                    let reason = "no profile says whether that replaces machines";
                    uncertainties.push(Some(reason.to_owned()));
                }
                _ if !field.rolls() || field.ignored => {}
                Reach::Later => {}
                Reach::Perhaps(_) if field.meaning == Meaning::Version => uncertainties.push(None),
                Reach::Replaced
                    if self
                        .facts
                        .machine_group()
                        .is_some_and(|group| group.in_place) =>
                {
                    continue;
                }
                Reach::Outside(range) if self.is_pool() => {
                    match view.asked(self.facts, self.cluster) {
                        Some(version) if range.contains(&version) => continue,
                        Some(_) => uncertainties.push(None),
                        None => {
                            uncertainties.push(Some("its version decides, and is not known".into()))
                        }
                    }
                }
                Reach::All
                | Reach::ControlPlane
                | Reach::Pools
                | Reach::Older(_)
                | Reach::Replaced
                | Reach::Outside(_) => uncertainties.push(None),
                Reach::Perhaps(reason) => uncertainties.push(Some(reason.to_string())),
                Reach::Unfit(lists) => match requirements::unfit(lists, self.own_machines(view)) {
                    Some(0) => continue,
                    Some(some) => unfit = some,
                    None => uncertainties.push(Some("its machines' labels are not known".into())),
                },
            }
            match field.meaning {
                Meaning::Version => {}
                Meaning::Scale => self.size = Size::Changed,
                Meaning::Unknown => self.template = self.template.max(Template::Unlisted),
                _ => self.template = Template::Changed,
            }
            self.fields.push(field);
        }
        if let Some(uncertain_because) = uncertainties.into_iter().min() {
            self.mark_rolled(uncertain_because);
        } else if unfit > 0 {
            self.mark_rolled(None);
            self.spared = self.count_machines(view).unwrap_or(0).saturating_sub(unfit);
        }
        self
    }

    /// How many of its machines were made at `version`, or run it by the group's own count.
    pub(super) fn machines_at(&self, version: Option<&Version>, view: &View) -> u32 {
        let asked = (self.own_machines(view)).filter_map(|facts| facts.machine()?.asked.as_ref());
        let made = asked.filter(|asked| Some(*asked) == version).count() as u32;
        let counts = self.facts.machine_group().into_iter();
        counts
            .flat_map(|group| &group.counts)
            .filter(|(runs, _)| version.is_some_and(|version| version.is_met_by(runs)))
            .filter_map(|(_, count)| *count)
            .fold(made, u32::max)
    }

    /// For an edit that sets `version`. If nothing else changes, the machines that were made at that
    /// version stay. Otherwise nothing says whether the rest goes back to how they were made.
    pub(super) fn spare_those_at(&mut self, version: Option<&Version>, view: &View) {
        let at_version = self.machines_at(version, view);
        if self.template <= Template::Unlisted {
            self.spared = at_version;
        } else if let Some(version) = version.filter(|_| at_version > 0) {
            let reason = format!("those that still run {version} stay if all goes back as it was");
            self.mark_rolled(Some(reason));
        }
    }
}
