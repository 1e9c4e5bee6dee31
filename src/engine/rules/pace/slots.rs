//! Who counts against each policy's `clustersAtOnce`.
//!
//! A cluster has a slot while its objects show a rollout. Between the review that allows an edit and
//! the moment that it shows, a reservation stands in.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::paced::cluster_name;
use crate::engine::facts::Facts;
use crate::engine::findings::activity;
use crate::engine::fleet::View;
use crate::engine::model::text::duration;
use crate::engine::model::{GroupKind, ObjectId};
use crate::engine::policy::Settings;
use crate::engine::rollout::{Activity, Rollout};
use crate::engine::rules::EditContext;

/// Another webhook may hold a write up for 30 seconds. The rest is for the watch to deliver it.
const LIFETIME: SignedDuration = SignedDuration::from_secs(40);

/// The slots that one allowed edit takes. Replicas share these as JSON, so this is a stored format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reservation {
    /// The edited object's group, kind, namespace and name.
    object: [String; 4],
    /// The version that the edit asks for, by which its write is recognised.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    version: Option<String>,
    /// The clusters, by the name of each policy that limits them.
    clusters: BTreeMap<String, BTreeSet<String>>,
    until: Timestamp,
}

impl Reservation {
    /// `None` if no limit counts what the edit starts.
    pub fn of(edit: &EditContext) -> Option<Self> {
        let mut clusters = BTreeMap::<_, BTreeSet<_>>::new();
        for start in (edit.paced.iter()).filter(|paced| paced.takes_slot(edit)) {
            for (policy, _) in limits(&start.settings) {
                let named = clusters.entry(policy.to_owned()).or_default();
                named.insert(start.cluster.clone());
            }
        }
        if clusters.is_empty() {
            return None;
        }
        let id = &edit.object.id;
        Some(Self {
            object: [&id.kind.group, &id.kind.kind, &id.namespace, &id.name]
                .map(|it| it.to_string()),
            version: edit.version_edits().next().map(|(.., new)| new.to_string()),
            clusters,
            until: edit.view.now.checked_add(LIFETIME).ok()?,
        })
    }

    pub fn clusters(&self) -> impl Iterator<Item = &String> {
        self.clusters.values().flatten()
    }

    /// Whether `earlier` had lapsed when this was made, or is this again, as when a request is retried.
    pub fn outdates(&self, earlier: &Self) -> bool {
        let renewed = Self {
            until: self.until,
            ..earlier.clone()
        };
        self.until.duration_since(earlier.until) >= LIFETIME || renewed == *self
    }

    /// Whether `view` holds the write and shows what follows from it. Only a new version does so at
    /// once: other rollouts show when a controller has noticed them.
    fn has_landed(&self, view: &View) -> bool {
        let [group, kind, namespace, name] = &self.object;
        let id = ObjectId::new(GroupKind::new(group, kind), namespace, name);
        view.get(&id).is_some_and(|stored| {
            let asked = view.asked(stored, view.cluster_of(stored));
            asked.is_some_and(|asked| Some(asked.to_string()) == self.version)
                && !view.state(stored).running_unknown
        })
    }
}

/// The policies whose `clustersAtOnce` applies, each with that limit.
pub(super) fn limits<'a>(settings: &Settings<'a>) -> impl Iterator<Item = (&'a str, usize)> {
    settings.pacing().filter_map(|policy| {
        let limit = policy.spec.limits.clusters_at_once?;
        Some((policy.name.as_str(), limit.get() as usize))
    })
}

/// What each cluster with a slot is doing, by its name.
type Occupants = BTreeMap<String, String>;

/// The slots of one fleet at one moment. One value can serve many decisions on that fleet.
#[derive(Default)]
pub struct Slots {
    /// By policy. Finding them takes a scan, so it is done at most once, and only under a limit.
    observed: OnceLock<BTreeMap<String, Occupants>>,
    reserved: BTreeMap<String, Occupants>,
    /// Why no slot can be reserved just now.
    pub(super) failure: Option<String>,
}

impl Slots {
    /// With those of the `stored` reservations that `view` does not account for.
    pub fn reserved(stored: &[Reservation], view: &View) -> Self {
        let mut slots = Self::default();
        for it in stored
            .iter()
            .filter(|it| view.now < it.until && !it.has_landed(view))
        {
            let left = duration(it.until.duration_since(view.now));
            slots.add(
                it,
                &format!("is starting; if its edit was not stored, the slot is free in {left}"),
            );
        }
        slots
    }

    pub fn unavailable(cause: String) -> Self {
        Self {
            failure: Some(cause),
            ..Self::default()
        }
    }

    /// Counts `reservation`'s clusters, which are `doing` that.
    pub fn add(&mut self, reservation: &Reservation, doing: &str) {
        for (policy, clusters) in &reservation.clusters {
            let occupants = self.reserved.entry(policy.clone()).or_default();
            occupants.extend(clusters.iter().map(|it| (it.clone(), doing.to_owned())));
        }
    }

    /// The clusters that count against `policy`'s limit, each with what it is doing.
    pub(super) fn taken(&self, policy: &str, view: &View) -> BTreeMap<&str, &str> {
        let observed = self.observed.get_or_init(|| observe(view));
        let both = [&self.reserved, observed].into_iter();
        let occupants = both.filter_map(|it| it.get(policy)).flatten();
        occupants
            .map(|(cluster, doing)| (&**cluster, &**doing))
            .collect()
    }
}

fn observe(view: &View) -> BTreeMap<String, Occupants> {
    let mut observed = BTreeMap::<_, Occupants>::new();
    let is_busy = |it: &&Rollout| it.is_busy();
    let mut count = |busy: &Rollout, shown: &Rollout, cluster: Option<&Facts>| {
        let settings = view.settings_over([busy.facts].into_iter().chain(cluster));
        for (policy, _) in limits(&settings) {
            let occupants = observed.entry(policy.to_owned()).or_default();
            occupants
                .entry(cluster_name(view, busy.facts))
                .or_insert_with(|| doing(shown, view.now));
        }
    };
    for facts in view.clusters().into_iter().filter(|it| !it.marked.deleting) {
        let cluster = view.cluster(facts);
        for member in cluster.members().filter(is_busy) {
            let shown = Some(&cluster.whole).filter(is_busy).unwrap_or(member);
            count(member, shown, Some(facts));
        }
    }
    for stray in view.strays().into_iter().filter(|it| !it.marked.deleting) {
        if let Some(state) = Some(&view.state(stray)).filter(is_busy) {
            count(state, state, None);
        }
    }
    observed
}

fn doing(state: &Rollout, now: Timestamp) -> String {
    let left = match state.time_left(now) {
        Some(left) => format!("about {} left", duration(left)),
        None if state.activity == Activity::Stalled => "it keeps its slot until it is fixed".into(),
        None => "no estimate yet".into(),
    };
    format!("{}; {left}", activity::doing(state))
}
