//! How several policies combine.
//!
//! The policies that cover an object apply in order, and the last to set a value wins: first those
//! with no scope, then those with one, each lot by name. Exemptions, limits, freezes and profiles
//! add up.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::{GuardPolicy, Mode, Placement, PolicyScope, Subjects};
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
    /// The names of the policies that have an `after`, and of those that one names.
    pub stages: BTreeSet<String>,
}

impl GuardPolicy {
    fn rank(&self) -> (bool, &str) {
        (self.spec.scope.is_some(), &self.name)
    }

    fn covers(&self, place: &Placement) -> bool {
        self.spec.scope.iter().all(|scope| scope.covers(place))
    }
}

impl PolicySet {
    /// `mode` holds wherever no policy sets one.
    pub fn new(mode: Mode, mut policies: Vec<Arc<GuardPolicy>>) -> Self {
        policies.sort_by(|a, b| a.rank().cmp(&b.rank()));
        let mut profiles = Profiles::built_in().clone();
        for policy in policies
            .iter()
            .filter(|policy| !policy.spec.profiles.is_empty())
        {
            profiles.extend(&policy.profiles);
        }
        let pairs = policies
            .iter()
            .filter_map(|policy| Some([&policy.name, &policy.spec.after.as_ref()?.policy]));
        Self {
            mode,
            stages: pairs.flatten().cloned().collect(),
            paces: policies
                .iter()
                .any(|policy| policy.spec.adds_pace() || policy.spec.windows.is_some()),
            policies,
            profiles,
        }
    }

    #[cfg(any(test, fuzzing))]
    pub fn defaults() -> &'static Self {
        static DEFAULTS: std::sync::OnceLock<PolicySet> = std::sync::OnceLock::new();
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
        let exempts_everywhere = |policy: &Arc<GuardPolicy>| {
            policy.spec.exempt.include(user) && policy.spec.scope.iter().all(PolicyScope::is_all)
        };
        self.profiles.is_controller(&user.username) || self.policies.iter().any(exempts_everywhere)
    }

    /// Whether any policy has a limit, a window, a freeze or an earlier stage.
    pub fn paces(&self) -> bool {
        self.paces || !self.stages.is_empty()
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
        let wanted = (!self.policies.is_empty()).then_some(places);
        let places: Vec<_> = wanted.into_iter().flatten().collect();
        let latest_first = self.policies.iter().rev().map(AsRef::as_ref);
        let covering: Vec<&GuardPolicy> = latest_first
            .filter(|policy| places.iter().any(|place| policy.covers(place)))
            .collect();
        let latest = || covering.iter().map(|policy| &policy.spec);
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
            covering,
        }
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
    covering: Vec<&'a GuardPolicy>,
}

impl<'a> Settings<'a> {
    /// What `rule` does, or `None` if it is off.
    pub fn action(&self, rule: &Rule) -> Option<Action> {
        self.policies()
            .find_map(|policy| policy.spec.rules.get(rule.id))
            .map_or(Some(rule.default), |setting| setting.0)
    }

    /// The name of the policy that says what `rule` does.
    pub fn policy_of(&self, rule: &Rule) -> Option<&'a str> {
        let sets_it = |policy: &&GuardPolicy| policy.spec.rules.contains_key(rule.id);
        Some(&self.policies().find(sets_it)?.name)
    }

    pub fn exempts(&self, user: &User) -> bool {
        self.policies()
            .any(|policy| policy.spec.exempt.include(user))
    }

    /// The policies that cover the object. The last to apply comes first.
    pub fn policies(&self) -> impl DoubleEndedIterator<Item = &'a GuardPolicy> {
        self.covering.iter().copied()
    }

    /// The policies with limits or freezes.
    pub fn pacing(&self) -> impl Iterator<Item = &'a GuardPolicy> {
        self.policies()
            .rev()
            .filter(|policy| policy.spec.adds_pace())
    }

    /// The policy whose windows count.
    pub fn windows(&self) -> Option<&'a GuardPolicy> {
        self.policies().find(|policy| policy.spec.windows.is_some())
    }

    /// The first moment from `now` on that is in a window and in no freeze.
    pub fn next_start(&self, now: Timestamp) -> Timestamp {
        let postpone = |time: &Timestamp| {
            let freeze_ends = self
                .pacing()
                .filter_map(|policy| Some(policy.freeze_at(*time)?.until));
            let opening = self
                .windows()
                .and_then(|policy| Some(policy.opening(*time)?.0));
            freeze_ends
                .chain(opening)
                .max()
                .filter(|later| later > time)
        };
        std::iter::successors(Some(now), postpone)
            .last()
            .unwrap_or(now)
    }
}
