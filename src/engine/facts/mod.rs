//! The few typed values that rules need from an object. The cache keeps these, never the object.

pub mod evidence;
mod links;
mod machines;
mod observed;
mod overrides;
mod reader;

use std::num::NonZeroU64;
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;
use smol_str::SmolStr;

use crate::engine::model::json::{items, text};
use crate::engine::model::{GroupKind, Labels, ObjectId, fingerprint};
use crate::engine::profile::{KindProfile, Role};
use crate::engine::topology::TopologyInput;
use evidence::Evidence;
pub use links::{PartName, Relation, part_names};
pub use machines::{Machine, MachineGroup, TopologyEntry};
pub use observed::Observed;
pub use overrides::OverrideRequest;
use reader::Reader;

/// The labels and annotations by which GitOps tools track their objects.
static GITOPS_KEYS: [SmolStr; 4] = [
    SmolStr::new_static("argocd.argoproj.io/tracking-id"),
    SmolStr::new_static("argocd.argoproj.io/instance"),
    SmolStr::new_static("kustomize.toolkit.fluxcd.io/name"),
    SmolStr::new_static("helm.toolkit.fluxcd.io/name"),
];

#[derive(Clone, Debug)]
pub struct Facts {
    pub id: ObjectId,
    pub kind: Arc<KindProfile>,
    /// The last part of its `apiVersion`.
    served_as: Box<str>,
    /// For reports. A machine keeps one only with an override, as nothing else gets it reported.
    pub uid: Box<str>,
    /// For a policy's scope. A machine keeps none: they are many, and it follows its pool.
    pub labels: Labels,
    pub created: Option<Timestamp>,
    pub marked: Marked,
    pub generation: Generation,
    /// Deleting it deletes machines.
    pub takes_machines: bool,
    pub override_request: Option<Box<OverrideRequest>>,
    pub links: Box<[(Relation, ObjectId)]>,
    pub body: Body,
    /// What a topology is computed from. A cache drops it from a template that no class names.
    pub topology_input: Option<TopologyInput>,
    /// The content of a control plane or a template's copy that a topology has made. A cache drops it.
    pub generated: Option<TopologyInput>,
    /// Its `resourceVersion`, if that is a number. It tells only whether two readings are the same.
    pub revision: Option<NonZeroU64>,
    /// The first thing that its profile could not read. The rest was read as far as it could be.
    pub unreadable: Option<Box<str>>,
}

/// What an object's metadata says about who is handling it; see [`crate::engine::profile::Marks`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Marked {
    pub deleting: bool,
    pub generated: bool,
    pub foreign: bool,
    pub probe: bool,
    pub moved: bool,
    pub restored: bool,
    pub scaled_externally: bool,
    /// Argo CD or Flux applies it, and so undoes what is changed by hand.
    pub in_git: bool,
}

/// The generation of an object's spec, and the one that its controller has last seen.
#[derive(Clone, Copy, Debug, Default)]
pub struct Generation {
    pub current: Option<u32>,
    pub observed: Option<u32>,
}

impl Generation {
    fn current_in(object: &Value) -> Option<u32> {
        u32::try_from(object["metadata"]["generation"].as_u64()?).ok()
    }

    fn observed_in(object: &Value) -> Option<u32> {
        let conditions = || items(&object["status"]["conditions"]).iter();
        Self::noted_in(&object["status"]).or_else(|| conditions().filter_map(Self::noted_in).max())
    }

    /// The one that a status or a condition speaks of.
    fn noted_in(report: &Value) -> Option<u32> {
        u32::try_from(report["observedGeneration"].as_u64()?).ok()
    }

    pub fn is_unseen(self) -> bool {
        self.observed.is_some() && self.observed < self.current
    }
}

#[derive(Clone, Debug)]
pub enum Body {
    MachineGroup(Box<MachineGroup>),
    Machine(Box<Machine>),
    Class {
        stepwise: bool,
    },
    /// With its label selector, if it picks its pools by one.
    Template(Option<Box<Value>>),
    Evidence(Option<Box<Evidence>>),
}

impl Facts {
    /// Never fails: what cannot be read is noted in [`Self::unreadable`].
    pub fn read(kind: &Arc<KindProfile>, object: &Value) -> Self {
        let mut facts = Self::read_with(kind, object, None);
        if facts.observed_apart().is_some()
            && let Body::MachineGroup(group) = &mut facts.body
        {
            let status = serde_json::to_string(&object["status"]).ok();
            group.observed.status = status.as_deref().map(fingerprint);
        }
        facts
    }

    /// What its status says, if that can stand in for the status of another reading.
    pub fn observed_apart(&self) -> Option<&Observed> {
        let is_apart = self.kind.status_stands_apart && self.unreadable.is_none();
        Some(&self.machine_group().filter(|_| is_apart)?.observed)
    }

    /// With `observed`, `object` needs no status.
    pub fn read_with(kind: &Arc<KindProfile>, object: &Value, observed: Option<Observed>) -> Self {
        let metadata = &object["metadata"];
        let id = ObjectId::of(kind, object);
        let reader = Reader::new(object);
        for section in ["metadata", "spec", "status"] {
            if !(object[section].is_object() || object[section].is_null()) {
                reader.complain(format!("its {section} is not a map"));
            }
        }

        let links = links::read(kind, &id, &reader);
        let (labels, annotations, marks) =
            (&metadata["labels"], &metadata["annotations"], &kind.marks);
        let has =
            |map: &Value, keys: &[SmolStr]| keys.iter().any(|key| map.get(key.as_str()).is_some());
        let marked = Marked {
            deleting: metadata["deletionTimestamp"].is_string(),
            generated: has(labels, &kind.generated_labels)
                || links
                    .iter()
                    .any(|(relation, _)| *relation == Relation::Owner),
            foreign: has(annotations, &marks.foreign_annotations),
            probe: has(annotations, marks.probe_annotation.as_slice()),
            scaled_externally: reader.holds(&kind.replicas.external),
            moved: has(annotations, marks.move_annotation.as_slice()),
            restored: has(labels, marks.restore_label.as_slice()),
            in_git: has(labels, &GITOPS_KEYS) || has(annotations, &GITOPS_KEYS),
        };
        let body = match kind.role {
            Role::Cluster | Role::ControlPlane | Role::Pool => {
                Body::MachineGroup(MachineGroup::read(kind, &reader, observed).into())
            }
            Role::Machine => {
                Body::Machine(Machine::read(kind, &id, &reader, marked.foreign).into())
            }
            Role::Class => Body::Class {
                stepwise: reader.holds(&kind.version.stepwise),
            },
            Role::Template => Body::Template(kind.effects.selector_in(object)),
            Role::Evidence => Body::Evidence(Evidence::read(&id, object).map(Box::new)),
        };
        let content = TopologyInput::read(kind.role, object);
        let is_generated =
            kind.role == Role::ControlPlane || kind.role == Role::Template && marked.generated;
        let is_bulk = matches!(kind.role, Role::Machine | Role::Evidence);
        let override_request = OverrideRequest::read(annotations).map(Box::new);
        Self {
            id,
            kind: kind.clone(),
            served_as: GroupKind::version_of(text(&object["apiVersion"])).into(),
            uid: match is_bulk && override_request.is_none() {
                true => Box::default(),
                false => text(&metadata["uid"]).into(),
            },
            labels: match is_bulk && !kind.effects.by_labels {
                true => Labels::default(),
                false => Labels::read(labels),
            },
            created: text(&metadata["creationTimestamp"]).parse().ok(),
            marked,
            generation: Generation {
                current: Generation::current_in(object),
                observed: match &body {
                    Body::MachineGroup(group) => group.generation,
                    _ => Generation::observed_in(object),
                },
            },
            takes_machines: match &kind.effects.takes_machines {
                Some(source) => reader.holds(source),
                None => !matches!(kind.role, Role::Class | Role::Template | Role::Evidence),
            },
            override_request,
            links: links.into(),
            body,
            topology_input: content.clone().filter(|_| !is_generated),
            generated: content.filter(|_| is_generated),
            revision: Self::revision_of(object),
            unreadable: reader.complaint().map(Into::into),
        }
    }

    pub fn revision_of(object: &Value) -> Option<NonZeroU64> {
        text(&object["metadata"]["resourceVersion"]).parse().ok()
    }

    pub fn api_version(&self) -> String {
        match self.id.kind.group.as_str() {
            "" => self.served_as.to_string(),
            group => format!("{group}/{}", self.served_as),
        }
    }

    pub fn role(&self) -> Role {
        self.kind.role
    }

    pub fn link(&self, relation: &Relation) -> Option<&ObjectId> {
        self.links
            .iter()
            .find(|(found, _)| found == relation)
            .map(|(_, id)| id)
    }

    /// The templates that it names, each with the worker class that it names it for.
    pub fn templates(&self) -> impl Iterator<Item = (&ObjectId, Option<&PartName>)> {
        self.links
            .iter()
            .filter_map(|(relation, id)| match relation {
                Relation::Template(part) => Some((id, part.as_deref())),
                _ => None,
            })
    }

    pub fn machine_group(&self) -> Option<&MachineGroup> {
        match &self.body {
            Body::MachineGroup(group) => Some(group),
            _ => None,
        }
    }

    pub fn is_paused(&self, now: Timestamp) -> bool {
        (self.machine_group()).is_some_and(|group| group.is_paused(now))
    }

    /// Whether its platform reports a failure.
    pub fn has_failed(&self) -> bool {
        (self.machine_group()).is_some_and(|group| group.failure.is_some())
    }

    /// For a pool of a topology: the [`TopologyEntry::key`] of its entry.
    pub fn entry_key(&self) -> Option<(&str, &str)> {
        Some((&self.id.kind.kind, self.machine_group()?.entry.as_ref()?))
    }

    /// For a Namespace or a CRD: whether `other` is deleted with it.
    pub fn contains(&self, other: &Self) -> bool {
        let GroupKind { group, kind } = &other.id.kind;
        match self.id.name.split_once('.') {
            None => other.id.namespace == self.id.name,
            Some((_, of)) if of != group => false,
            Some((plural, _)) if !other.kind.is_open_ended() => other.kind.resource == plural,
            Some((plural, _)) => plural
                .strip_suffix('s')
                .is_some_and(|one| one.eq_ignore_ascii_case(kind)),
        }
    }

    pub fn machine(&self) -> Option<&Machine> {
        match &self.body {
            Body::Machine(machine) => Some(machine),
            _ => None,
        }
    }

    pub fn evidence(&self) -> Option<&Evidence> {
        match &self.body {
            Body::Evidence(evidence) => evidence.as_deref(),
            _ => None,
        }
    }
}

impl ObjectId {
    /// The identity of an object of this kind.
    pub fn of(kind: &KindProfile, object: &Value) -> Self {
        let name = match object["kind"].as_str() {
            Some(name) if kind.is_open_ended() => name.into(),
            _ => kind.kind.clone(),
        };
        let namespace = if kind.cluster_scoped {
            ""
        } else {
            text(&object["metadata"]["namespace"])
        };
        Self::new(
            GroupKind {
                group: kind.group.clone(),
                kind: name,
            },
            namespace,
            text(&object["metadata"]["name"]),
        )
    }
}
