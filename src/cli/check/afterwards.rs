//! What shows only once all the manifests of a commit have been tried.

use super::places;
use super::rehearsal::{Rehearsal, Step, in_mode};
use crate::engine::decide::{Decision, decide_among};
use crate::engine::model::DenialSort;
use crate::engine::rules::missing_template;
use crate::engine::rules::pace::Slots;

impl Rehearsal {
    pub(super) fn judge_as_whole(&mut self, steps: &mut [Step]) {
        for step in steps
            .iter_mut()
            .filter(|step| step.judged.denial() == Some(DenialSort::WillWait))
        {
            self.store(step);
        }
        for step in steps.iter_mut().filter(|step| step.unstored.is_some()) {
            self.retry(step);
        }
        steps
            .iter_mut()
            .for_each(|step| self.find_missing_templates(step));
    }

    /// An edit that is wrong only until another of the commit has gone through has just to wait,
    /// as a pool does that would be ahead of a control plane which waits for a slot.
    fn retry(&mut self, step: &mut Step) {
        let again = decide_among(&step.change, self.loaded.view(self.now), &Slots::default());
        let lasting = again
            .findings
            .iter()
            .filter(|finding| finding.denies() && finding.sort == DenialSort::MustChange);
        let lasting: Vec<_> = lasting.map(|finding| finding.rule).collect();
        for finding in step
            .judged
            .findings
            .iter_mut()
            .filter(|finding| !lasting.contains(&finding.rule))
        {
            finding.sort = DenialSort::WillWait;
        }
        if lasting.is_empty() {
            self.store(step);
        }
    }

    fn find_missing_templates(&self, step: &mut Step) {
        let (view, change) = (self.loaded.view(self.now), &step.change);
        let Some(after) = &change.after else { return };
        let settings = view.settings_for(after);
        let is_exempt = view.policy.exempts(&change.user) || settings.exempts(&change.user);
        let Some(action) = settings
            .action(&missing_template::RULE)
            .filter(|_| !is_exempt)
        else {
            return;
        };
        // A reference that was wrong before is no fault of this commit.
        let earlier: foldhash::HashSet<_> = change
            .before
            .iter()
            .flat_map(|facts| facts.templates())
            .map(|(id, _)| id)
            .collect();
        let named = after
            .templates()
            .map(|(id, _)| id)
            .filter(|id| !earlier.contains(id));
        let findings = missing_template::look(after, named, &view).into_iter();
        let fields: Vec<_> = change
            .fields
            .iter()
            .filter(|field| field.names_template)
            .collect();
        let decision = Decision {
            findings: findings
                .map(|finding| finding.changed(&fields).tuned(action))
                .collect(),
            mode: settings.mode,
            ..Decision::default()
        };
        for finding in in_mode(decision, step.manifest) {
            step.judged
                .places
                .push(places::of(&finding, change, step.manifest));
            step.judged.findings.push(finding);
        }
    }
}
