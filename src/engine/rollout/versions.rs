//! The versions that a pool or control plane shows, compared as its platform spells them.

use foldhash::HashSet;

use super::same_version::Motion;
use super::{Activity, Progress, Rollout};
use crate::engine::facts::{Facts, MachineGroup};
use crate::engine::model::Version;

/// Tells whether a version that is seen is the one that is asked for.
pub(super) struct VersionMatcher<'a> {
    wanted: Option<&'a Version>,
    automatic: bool,
    minor_only: bool,
}

impl VersionMatcher<'_> {
    /// `seen`, without the parts that its platform picks by itself.
    fn read(&self, seen: &Version) -> Version {
        match (self.minor_only, self.automatic) {
            (true, _) => seen.ignoring_patch(),
            (_, true) => seen.ignoring_build(),
            _ => seen.clone(),
        }
    }

    pub fn is_target(&self, seen: Option<&Version>) -> bool {
        let both = self.wanted.zip(seen);
        both.is_some_and(|(wanted, seen)| wanted.is_met_by(&self.read(seen)))
    }

    /// Whether the platform will move `seen` to the target.
    fn is_outdated(&self, seen: &Version) -> bool {
        let is_past = |wanted| self.automatic && seen > wanted;
        !self.is_target(Some(seen)) && self.wanted.is_some_and(|wanted| !is_past(wanted))
    }
}

/// Gathers the versions that `facts` and its machines show. The activity is left at settled.
pub(super) fn observe<'a>(
    facts: &'a Facts,
    group: &MachineGroup,
    minor_only: bool,
    to: Option<Version>,
    machines: Vec<&'a Facts>,
) -> Rollout<'a> {
    let matcher = |wanted| VersionMatcher {
        wanted,
        automatic: group.automatic,
        minor_only,
    };
    // Another platform's machines tell the time, but keep their old version when updated in place.
    let own = || {
        let own = machines.iter().filter(|facts| !facts.marked.foreign);
        own.filter_map(|facts| facts.machine())
    };
    // An update in place can leave a node labelled with an earlier target for good, so there the
    // platform's own two versions outrank the counts.
    let is_credible = |seen: &&Version| {
        let mut known = group.running.iter().chain(&to);
        !group.in_place || group.running.is_none() || known.any(|known| known.is_met_by(seen))
    };
    let counted = group.counts.iter().map(|(version, _)| version);
    let counted = counted.filter(is_credible);
    let reported = group
        .running
        .iter()
        .chain(counted.filter(|_| own().next().is_none()));
    let (target, wanted) = (
        matcher(to.as_ref()),
        matcher(to.as_ref().or(group.running.as_ref())),
    );

    let mut spellings = HashSet::default();
    let mut runs: Vec<_> = own()
        .filter_map(|machine| machine.runs.as_ref())
        .chain(reported)
        .filter(|version| spellings.insert(version.as_str()))
        .map(|version| target.read(version))
        .collect();
    runs.sort_by(Version::rank);
    runs.dedup();

    // A build with no order to the target may be a status's own spelling of it. A machine's
    // spec is no report, so there it counts.
    let has_order = |seen: &&Version| {
        wanted
            .wanted
            .is_some_and(|wanted| wanted.partial_cmp(seen).is_some())
    };
    let specs = || own().filter_map(|machine| machine.asked.as_ref());
    // The platform does replace machines for a patch that it otherwise ignores.
    let by_spec = VersionMatcher {
        minor_only: minor_only && !group.rolling,
        ..wanted
    };
    let from = runs
        .iter()
        .filter(has_order)
        .find(|seen| wanted.is_outdated(seen))
        .or_else(|| specs().find(|spec| by_spec.is_outdated(spec)))
        // With an unknown target, the nodes that differ from what ran are the new ones.
        .map(|seen| (group.running.as_ref().filter(|_| to.is_none())).unwrap_or(seen))
        .cloned();
    let any_spec = machines
        .iter()
        .filter_map(|facts| facts.machine()?.asked.as_ref());
    let target_on_any_machine = group.done.is_some_and(|done| done > 0)
        || to.is_none() && group.digest.is_some() && runs.len() > 1
        || runs
            .iter()
            .chain(any_spec)
            .any(|seen| target.is_target(Some(seen)));
    let running_unknown = runs.is_empty() && specs().next().is_none();
    if running_unknown {
        runs.extend(to.clone());
    }
    Rollout {
        facts,
        half: None,
        activity: Activity::Settled,
        queued: false,
        still_rolls: false,
        turned_down: false,
        false_start: false,
        motion: Motion::default(),
        cause: None,
        from,
        runs,
        target_on_any_machine,
        running_unknown,
        paused: false,
        progress: Progress::of(group, &target, &machines),
        to,
        machines,
    }
}
