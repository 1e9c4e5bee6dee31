//! How several policies combine.
//!
//! The policies that cover an object apply in order, and the last to set a value wins: first those
//! with no scope, then those with one, each lot by name. Exemptions, limits, freezes and profiles
//! add up.

use std::cmp::Reverse;
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};
use jiff::{SignedDuration, Timestamp};

use super::index::ScopeIndex;
use super::{GuardPolicy, Mode, Placement, PolicyScope, PolicySpec, Subjects};
use crate::engine::model::{Action, Rule, User};
use crate::engine::profile::Profiles;

/// All the policies in force.
#[derive(Clone, Debug)]
pub struct PolicySet {
    mode: Mode,
    /// In the order in which they apply.
    policies: Vec<Arc<GuardPolicy>>,
    profiles: Profiles,
    paces: bool,
    /// Built on first use: a watch that lists many policies makes a set for each, and uses the last.
    layers: OnceLock<(Vec<Layer>, ScopeIndex)>,
}

/// The policies that share one scope, so that many of them cost no more than one.
#[derive(Clone, Debug, Default)]
struct Layer {
    scope: PolicyScope,
    /// Those that set something which no later one here sets again.
    deciding: Vec<Arc<GuardPolicy>>,
    exempting: Vec<Arc<GuardPolicy>>,
    pacing: Vec<Arc<GuardPolicy>>,
}

impl GuardPolicy {
    fn rank(&self) -> (bool, &str) {
        (self.spec.scope.is_some(), &self.name)
    }
}

impl PolicySet {
    /// `mode` holds wherever no policy sets one.
    pub fn new(mode: Mode, mut policies: Vec<Arc<GuardPolicy>>) -> Self {
        policies.sort_by(|a, b| a.rank().cmp(&b.rank()));
        let mut profiles = Profiles::built_in().clone();
        for policy in policies.iter().filter(|it| !it.spec.profiles.is_empty()) {
            profiles.extend(&policy.profiles);
        }
        Self {
            mode,
            paces: policies
                .iter()
                .any(|it| it.spec.adds_pace() || it.spec.windows.is_some()),
            policies,
            profiles,
            layers: OnceLock::new(),
        }
    }

    #[cfg(any(test, fuzzing))]
    pub fn defaults() -> &'static Self {
        static DEFAULTS: OnceLock<PolicySet> = OnceLock::new();
        DEFAULTS.get_or_init(|| PolicySet::new(Mode::Enforce, Vec::new()))
    }

    pub fn policies(&self) -> &[Arc<GuardPolicy>] {
        &self.policies
    }

    /// The built-in profiles, and the policies' own.
    pub fn profiles(&self) -> &Profiles {
        &self.profiles
    }

    /// Whether `user` is never judged, whatever the object. It is known before any is parsed.
    pub fn exempts(&self, user: &User) -> bool {
        self.profiles.is_controller(&user.username)
            || self.layers().0.first().is_some_and(|layer| {
                let is_unscoped = layer.scope == PolicyScope::default();
                is_unscoped && layer.exempts(user)
            })
    }

    /// Whether any policy has a limit, a window or a freeze.
    pub fn paces(&self) -> bool {
        self.paces
    }

    /// What holds in a namespace of which only the name is known.
    pub fn settings_in(&self, namespace: &str) -> Settings<'_> {
        self.settings([Placement {
            namespace,
            ..Placement::default()
        }])
    }

    /// From the policies that cover any of `places`, which are not asked for if there is no policy.
    pub fn settings<'p>(&self, places: impl IntoIterator<Item = Placement<'p>>) -> Settings<'_> {
        let (layers, index) = self.layers();
        let mut covering = Vec::new();
        for place in (!layers.is_empty()).then_some(places).into_iter().flatten() {
            let candidates = index.candidates(&place).into_iter();
            covering.extend(candidates.filter(|at| layers[*at].scope.covers(&place)));
        }
        covering.sort_unstable();
        covering.dedup();
        let layers: Vec<_> = covering.into_iter().map(|at| &layers[at]).collect();
        let deciding = layers.iter().flat_map(|it| &it.deciding);
        let mut deciding: Vec<&GuardPolicy> = deciding.map(AsRef::as_ref).collect();
        deciding.sort_by_key(|policy| Reverse(policy.rank()));
        let latest = || deciding.iter().map(|policy| &policy.spec);
        Settings {
            mode: latest().find_map(|spec| spec.mode).unwrap_or(self.mode),
            scale_during_upgrade: latest()
                .find_map(|spec| spec.scale_during_upgrade)
                .unwrap_or(Action::Deny),
            plan_on_dry_run: latest().find_map(|spec| spec.plan_on_dry_run) == Some(true),
            stalled_after: latest()
                .find_map(|spec| spec.stalled_after)
                .map_or(SignedDuration::from_hours(1), |length| length.0),
            max_minor_skew: latest().find_map(|spec| spec.max_minor_skew).map(u32::from),
            may_override: latest().find_map(|spec| spec.overrides.allowed.as_ref()),
            longest_override: latest()
                .find_map(|spec| spec.overrides.max_duration)
                .map_or(SignedDuration::from_hours(24), |length| length.0),
            message: latest()
                .find_map(|spec| spec.message.as_deref())
                .filter(|message| !message.is_empty()),
            deciding,
            layers,
        }
    }

    /// The layer with no scope, if there is one, comes first.
    fn layers(&self) -> &(Vec<Layer>, ScopeIndex) {
        self.layers.get_or_init(|| {
            let mut by_scope = HashMap::<_, Vec<_>>::default();
            for policy in &self.policies {
                let scope = policy.spec.scope.clone().unwrap_or_default();
                by_scope.entry(scope).or_default().push(policy);
            }
            let mut by_scope = Vec::from_iter(by_scope);
            by_scope.sort_by_key(|(_, policies)| policies[0].rank());
            let layers: Vec<_> = by_scope.into_iter().map(Layer::new).collect();
            let index = ScopeIndex::new(layers.iter().map(|layer| &layer.scope));
            (layers, index)
        })
    }
}

impl Layer {
    fn new((scope, policies): (PolicyScope, Vec<&Arc<GuardPolicy>>)) -> Self {
        let those = |has: fn(&PolicySpec) -> bool| {
            let wanted = policies.iter().filter(|policy| has(&policy.spec));
            wanted.copied().cloned().collect()
        };
        let mut taken = HashSet::default();
        let deciding = policies.iter().rev().copied().filter(|&policy| {
            let before = taken.len();
            taken.extend(&policy.settings_given);
            taken.len() > before
        });
        Self {
            scope,
            deciding: deciding.cloned().collect(),
            exempting: those(|spec| spec.exempt != Subjects::default()),
            pacing: those(PolicySpec::adds_pace),
        }
    }

    fn exempts(&self, user: &User) -> bool {
        self.exempting.iter().any(|it| it.spec.exempt.include(user))
    }
}

/// What holds for one object.
#[derive(Clone, Debug)]
pub struct Settings<'a> {
    pub mode: Mode,
    pub scale_during_upgrade: Action,
    pub plan_on_dry_run: bool,
    pub stalled_after: SignedDuration,
    pub max_minor_skew: Option<u32>,
    /// `None` for everyone.
    pub may_override: Option<&'a Subjects>,
    pub longest_override: SignedDuration,
    pub message: Option<&'a str>,
    /// The last to apply comes first.
    deciding: Vec<&'a GuardPolicy>,
    layers: Vec<&'a Layer>,
}

impl<'a> Settings<'a> {
    /// What `rule` does, or `None` if it is off.
    pub fn action(&self, rule: &Rule) -> Option<Action> {
        self.deciding
            .iter()
            .find_map(|policy| policy.spec.rules.get(rule.id))
            .map_or(Some(rule.default), |setting| setting.0)
    }

    pub fn exempts(&self, user: &User) -> bool {
        self.layers.iter().any(|layer| layer.exempts(user))
    }

    /// The policies with limits or freezes.
    pub fn pacing(&self) -> impl Iterator<Item = &'a GuardPolicy> {
        self.layers
            .iter()
            .flat_map(|it| &it.pacing)
            .map(AsRef::as_ref)
    }

    /// The policy whose windows count.
    pub fn windows(&self) -> Option<&'a GuardPolicy> {
        self.deciding
            .iter()
            .copied()
            .find(|it| it.spec.windows.is_some())
    }

    /// The first moment from `now` on that is in a window and in no freeze.
    pub fn next_start(&self, now: Timestamp) -> Timestamp {
        let put_off = |time: &Timestamp| {
            let thaws = self
                .pacing()
                .filter_map(|it| Some(it.freeze_at(*time)?.until));
            let opening = self.windows().and_then(|it| Some(it.opening(*time)?.0));
            thaws.chain(opening).max().filter(|later| later > time)
        };
        std::iter::successors(Some(now), put_off)
            .last()
            .unwrap_or(now)
    }

    /// The scopes that cover the object.
    pub fn scopes(&self) -> impl Iterator<Item = &'a PolicyScope> {
        self.layers.iter().map(|layer| &layer.scope)
    }
}
