//! What a profile says about one kind. `docs/profiles.md` describes each key for authors.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::compare::Compare;
use super::{Effects, FieldPath, Immutable, Paths, Profiles, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Role {
    Cluster,
    ControlPlane,
    Pool,
    Machine,
    Class,
    Template,
    /// Read and never judged: Nodes, holds and the like.
    Evidence,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct KindProfile {
    pub group: SmolStr,
    /// A leading `*` stands for any kind of the group with that ending.
    pub kind: SmolStr,
    /// The plural. For a kind with a `*`, it has one too.
    #[serde(default)]
    pub resource: SmolStr,
    pub role: Role,
    #[serde(default)]
    pub cluster_scoped: bool,
    /// It has a `/scale` subresource.
    #[serde(default)]
    pub scale: bool,
    pub label_selector: Option<String>,
    pub field_selector: Option<String>,
    /// It is, or belongs to, the cluster that stores it.
    #[serde(default)]
    pub local: bool,
    /// It is the provider's half of the pool that names it, and is judged as that pool.
    #[serde(default)]
    pub part_of_pool: bool,
    /// With one of these labels, a controller writes it.
    #[serde(default)]
    pub generated_labels: Vec<SmolStr>,
    /// Another name by which a cluster's pools may link to it, such as its name in a cloud.
    #[serde(default)]
    pub known_as: Source,
    #[serde(default)]
    pub links: Links,
    #[serde(default)]
    pub version: Versions,
    #[serde(default)]
    pub replicas: Replicas,
    #[serde(default)]
    pub signals: Signals,
    #[serde(default)]
    pub parts: Vec<Part>,
    #[serde(default)]
    pub edits: EditMeanings,
    #[serde(default)]
    pub effects: Effects,
    #[serde(default)]
    pub immutable: Vec<Immutable>,
    #[serde(default)]
    pub compare: Compare,
    #[serde(default)]
    pub hints: Vec<Hint>,
    #[serde(default)]
    pub secrets: Paths,
    /// Where users write whatever they like, so that a text is shown only if it is `harmless`.
    #[serde(default)]
    pub free_text: Paths,
    #[serde(default)]
    pub harmless: Paths,
    #[serde(default)]
    pub allows: Allows,
    /// Laid over those of its profile.
    #[serde(default)]
    pub marks: Marks,
    /// All of the above as JSON, for telling its author what each key reads.
    #[serde(skip)]
    pub written: Box<str>,
    /// What is observed comes from its status alone, and nothing else does.
    #[serde(skip)]
    pub status_stands_apart: bool,
}

impl KindProfile {
    /// Whether it stands for every kind with an ending, which discovery has to name.
    pub fn is_open_ended(&self) -> bool {
        self.kind.starts_with('*')
    }

    /// Whether its settings stand at the top of the object, as its profile says with the path `**`.
    pub fn has_no_spec(&self) -> bool {
        self.edits.rollout.cover(&FieldPath::default())
    }

    /// Whether its deletion is judged, as that of a Namespace or a CRD is.
    pub fn is_container(&self) -> bool {
        Profiles::containers()
            .kind(&self.group, &self.kind)
            .is_some()
    }

    /// The object's own annotations whose edit is judged. A repair may resume a rollout.
    pub fn judged_annotations(&self) -> impl Iterator<Item = &str> {
        let edits = &self.edits;
        [&edits.version, &edits.rollout, &edits.scale, &edits.repair]
            .into_iter()
            .flat_map(Paths::annotations)
    }
}

/// The labels and annotations by which a platform's tools say what they are doing.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Marks {
    /// On a controller's dry run that only asks whether anything differs.
    pub probe_annotation: Option<SmolStr>,
    /// On an object that is deleted because it has moved to another cluster.
    pub move_annotation: Option<SmolStr>,
    /// On an object that is created from a backup.
    pub restore_label: Option<SmolStr>,
    /// On an object that another platform's operator runs, and that is never judged.
    pub foreign_annotations: Vec<SmolStr>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Links {
    pub cluster: Vec<Link>,
    pub control_plane: Vec<Link>,
    pub class: Vec<Link>,
    /// What it is a part of: a machine's pool or control plane, a set's deployment.
    pub owner: Vec<Link>,
    /// References with a kind and a name.
    pub templates: Paths,
    /// For a reference that has no API group: that of the first template in the same profile.
    #[serde(skip)]
    pub template_group: Option<SmolStr>,
    /// A pool's name in its cluster's topology.
    pub entry: Source,
}

impl Links {
    /// Every way in which it may name a cluster, control plane, class or owner.
    pub fn ways(&self) -> impl Iterator<Item = &Link> {
        [&self.cluster, &self.control_plane, &self.class, &self.owner]
            .into_iter()
            .flatten()
    }
}

/// Either `ref`, a reference with a kind and a name, or `group`, `kind` and `name`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Link {
    #[serde(rename = "ref")]
    pub reference: Paths,
    pub group: SmolStr,
    pub kind: SmolStr,
    /// `NAME` or `NAMESPACE/NAME`.
    pub name: Source,
    pub namespace: Source,
    pub when: Option<Source>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Versions {
    pub asked: Source,
    /// The version that a hosted control plane has reached, which takes no nodes.
    pub hosted: Source,
    /// The version that it last ran everywhere, or a machine's kubelet's.
    pub running: Source,
    pub counts: Option<Counts>,
    /// Objects that pair an `image` with its `version`, for reading digests.
    pub releases: Paths,
    /// It turns a jump of several minors into single steps.
    pub stepwise: Source,
    /// Its cloud upgrades it unasked, so a later version meets the one asked for.
    pub automatic: Source,
    /// Its platform picks the patch. A control plane's holds for its pools too.
    pub minor_only: Source,
}

/// A list that says which versions run, and on how many nodes.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Counts {
    pub each: Paths,
    pub version: Source,
    #[serde(default)]
    pub ready: Source,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Replicas {
    pub asked: Source,
    pub current: Source,
    /// How many are up to date, where neither machines nor version counts say.
    pub done: Source,
    pub autoscaled: Source,
    /// Its provider copies the count from the cloud, so any ServiceAccount may write that.
    pub external: Source,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Signals {
    /// It has run some version. For a machine: it has a Node.
    pub started: Source,
    /// For a machine: it is being updated in place.
    pub upgrading: Source,
    pub rolling: Source,
    /// Text, or a condition, that says that the upgrade has failed.
    pub failure: Source,
    /// Text, or a condition, that is worth quoting but proves no failure.
    pub trouble: Source,
    pub paused: Source,
    /// `true`, or the time at which the pause ends.
    pub paused_until: Source,
    /// A service has begun its upgrade, and carries on through a pause.
    pub unpausable: Source,
    #[serde(rename = "parked")]
    pub waiting: Vec<WaitingState>,
    pub obstacles: Vec<ObstacleSign>,
    /// Since when it has been unready, which is the clock of last resort.
    pub unready: Source,
    pub stalled_after: Vec<StepLimit>,
    /// When the rollout began. For a machine: when its Node joined.
    pub since: Source,
    /// When its last upgrade ended. For a machine: its last update in place.
    pub finished: Source,
    /// The condition that says that nothing is under way.
    pub idle: Paths,
    /// A machine's Node.
    pub node: Source,
}

/// A state in which a rollout waits for a person.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WaitingState {
    pub when: Option<Source>,
    pub reason: SmolStr,
}

/// A state in which the cluster's next upgrade would not start, or not end.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct ObstacleSign {
    pub when: Source,
    /// Without it, what `when` gives is quoted.
    pub reason: Option<SmolStr>,
    /// A patch release is not held up.
    #[serde(default)]
    pub minor_only: bool,
}

/// How long one healthy step of an upgrade may take, where that is longer than the policy's time.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StepLimit {
    pub when: Option<Source>,
    pub minutes: u16,
}

/// List entries of a cluster or class that concern only some pools. Sources start at the entry.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Part {
    pub each: Paths,
    /// The pools' kind.
    pub pool: SmolStr,
    /// In a cluster the pool's name; in a class the worker classes concerned.
    pub name: Source,
    /// The entry concerns the whole cluster after all.
    #[serde(default)]
    pub unless: Source,
    #[serde(default)]
    pub class: Source,
    #[serde(default)]
    pub deferred: Source,
    /// This pool and all later ones in the list are deferred.
    #[serde(default)]
    pub defers_rest: Source,
    #[serde(default)]
    pub replicas: Source,
    #[serde(default)]
    pub autoscaled: Source,
    /// The roles of its machines that the cluster cannot do without, such as etcd, by name.
    #[serde(default)]
    pub roles: BTreeMap<SmolStr, Source>,
}

/// What an edit of each field means. The longest path that fits decides.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct EditMeanings {
    pub version: Paths,
    pub rollout: Paths,
    /// A rollout in a template that a class names, and otherwise cosmetic.
    pub class_rollout: Paths,
    pub scale: Paths,
    pub repair: Paths,
    pub cosmetic: Paths,
}

/// Where a field's value really comes from, shown beside its change.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hint {
    pub path: Paths,
    pub text: SmolStr,
    pub when: Option<Source>,
}

/// Where the platform is more forgiving than the strictest.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Allows {
    /// Going back to the version that still runs, in mid-upgrade.
    pub rollback: bool,
    /// A later patch of the target, in mid-upgrade.
    pub retarget: bool,
    /// Its controller holds an edit back until the upgrade is over, so one in mid-upgrade only warns.
    pub queued_edits: bool,
    /// Scaling a stalled pool.
    pub stalled_scale: bool,
    /// A pool on a later patch than its control plane.
    pub patch_ahead: bool,
    /// How many minors a pool may trail its control plane, if that is not Kubernetes' own limit.
    pub minors_behind: Option<u32>,
    pub downgrade: Downgrade,
}

/// How far back a version may go with only a warning.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Downgrade {
    #[default]
    None,
    Patch,
    Minor,
    Any,
}
