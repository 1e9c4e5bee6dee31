//! Applying manifests to a copy of the fleet, one after another.

use anyhow::Result;
use jiff::Timestamp;

use super::places;
use crate::cli::edits::{Manifest, StoredObjects};
use crate::cli::results::{Judged, Subject};
use crate::cli::terminal;
use crate::engine::change::{Change, Write};
use crate::engine::decide::{Decision, Verdict, decide};
use crate::engine::facts::Facts;
use crate::engine::findings::Finding;
use crate::engine::model::User;
use crate::engine::model::text::list;
use crate::engine::policy::Mode;
use crate::load::Loaded;

/// The fleet, as the manifests so far would have left it.
pub struct Rehearsal {
    pub user: User,
    pub now: Timestamp,
    pub loaded: Loaded,
    pub stored: StoredObjects,
    pub tally: Tally,
}

#[derive(Default)]
pub struct Tally {
    pub created: usize,
    pub deleted: usize,
    /// Objects that their profile could read only in part.
    pub unreadable: usize,
}

impl Rehearsal {
    /// `None` for the deletion of something that does not exist.
    pub fn apply(&mut self, manifest: &Manifest) -> Result<Option<Judged>> {
        let (kind, id) = (&manifest.kind, &manifest.id);
        let (write, after) = match (self.stored.objects.get(id), manifest.is_deleted) {
            (None, true) => {
                terminal::note(format_args!(
                    "note: {id} is not stored, so there is nothing to delete"
                ));
                return Ok(None);
            }
            (Some(old), true) => {
                self.tally.deleted += 1;
                let mut after = old.clone();
                after["metadata"]["deletionTimestamp"] = format!("{:.0}", self.now).into();
                (Write::Delete(old), after)
            }
            (Some(old), false) => {
                let new = self.stored.after(manifest)?;
                (
                    Write::Update {
                        old,
                        new: new.clone(),
                    },
                    new,
                )
            }
            (None, false) => {
                let new = self.stored.after(manifest)?;
                self.tally.created += 1;
                (Write::Create(new.clone()), new)
            }
        };
        let change = Change::new(kind, self.user.clone(), write);
        let decision = decide(&change, &self.loaded.fleet, &self.loaded.policy, self.now);
        if let Some(cause) = &decision.unreadable {
            self.tally.unreadable += 1;
            terminal::warn(format_args!("{}: {cause}", manifest.origin.start()));
        }
        let findings = in_mode(decision, manifest);

        let facts = Facts::read(kind, &after);
        let places = findings.iter().map(|it| places::of(it, &change, manifest));
        let judged = Judged {
            places: places.collect(),
            ..Judged::new(Subject::of(&facts), findings)
        };
        // What is refused is not stored, so the manifests after it do not see it.
        if judged.verdict() != Verdict::Deny {
            self.loaded.fleet.insert(facts);
            self.stored.objects.insert(id.clone(), after);
        }
        Ok(Some(judged))
    }
}

/// The findings that the webhook would answer with, under the policy's mode.
fn in_mode(decision: Decision, manifest: &Manifest) -> Vec<Finding> {
    if decision.mode == Mode::Audit && !decision.findings.is_empty() {
        let rules = list(decision.findings.iter().map(|it| it.rule.id), 5);
        let id = &manifest.id;
        terminal::note(format_args!(
            "note: audit mode lets {id} pass, despite {rules}"
        ));
    }
    let Decision {
        mut findings,
        way_out,
        ..
    } = decision.into_answer();
    if let Some(last) = findings.iter_mut().rfind(|it| it.denies()) {
        last.details.extend(way_out);
    }
    for finding in &mut findings {
        finding.audience.file = places::file(manifest);
    }
    findings
}
