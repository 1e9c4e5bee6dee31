//! Comparing one topology before and after an edit, member by member.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use foldhash::HashMap;
use serde_json::Value;

use super::class::{Class, ClassPart, Holder, Slot, failure_domains};
use super::cluster::{Builtin, Topology};
use super::member::{Baseline, CopyEdit, TemplateUse};
use super::plan::{Planner, Stop};
use super::variables::{self, Visible};
use super::{Cause, Member, MemberChange, StoredMember, StoredMembers, first_of, text};

const MOST_CAUSES: usize = 16;

/// One side of the comparison.
pub struct Side<'s> {
    pub topology: Topology<'s>,
    pub class: &'s Class,
    pub values: &'s Value,
}

/// One pass over a cluster's members.
pub struct Comparison<'s, 'a> {
    pub planner: &'s Planner<'a>,
    pub sides: [Side<'s>; 2],
    /// The Cluster, and so each variable that is not a member's own, is the same on both sides.
    pub same_cluster: bool,
    pub is_repair: bool,
}

/// A part of the class, with the member's entry in the Cluster.
type Place<'s> = (&'s ClassPart, &'s Value);

/// Stops if the edit brings a fault, or is the first to be seen removing one.
pub fn check([old, new]: [BTreeSet<String>; 2], is_repair: bool) -> Result<(), Stop> {
    match new.difference(&old).next() {
        Some(fault) => Err(Stop::Breaks(fault.clone())),
        None if old.len() > new.len() && !is_repair => Err(Stop::WasBroken),
        None => Ok(()),
    }
}

impl<'s, 'a> Comparison<'s, 'a> {
    pub fn members(&'s self, stored: &StoredMembers) -> Result<Vec<(Member, MemberChange)>, Stop> {
        let [old, new] = &self.sides;
        let stored = |member: &Member| stored.get(member).copied().unwrap_or_default();
        let [before, after] = [old, new].map(|side| (&side.class.infrastructure, &Value::Null));
        self.causes(Some(before), after, StoredMember::default())?;
        let [before, after] = [old, new].map(|side| {
            (
                &side.class.control_plane,
                &side.topology.body["controlPlane"],
            )
        });
        let mut causes = vec![(
            Member::ControlPlane,
            self.causes(Some(before), after, stored(&Member::ControlPlane))?,
        )];

        let mut earlier: HashMap<_, _> = old
            .topology
            .pools()
            .map(|(member, _, entry)| (member, entry))
            .collect();
        for (member, kind, entry) in new.topology.pools() {
            let (old_entry, class) = (earlier.remove(&member), text(&entry["class"]));
            let before = old_entry
                .and_then(|entry| Some((old.class.worker(kind, text(&entry["class"]))?, entry)));
            self.planner.budget.work(new.class.workers.len())?;
            let own = match (
                new.class.worker(kind, class),
                old_entry.filter(|_| before.is_none()),
            ) {
                (Some(_), Some(_)) if !self.is_repair => return Err(Stop::WasBroken),
                (Some(part), stray) => {
                    let before = before.or(stray.map(|entry| (part, entry)));
                    self.causes(before, (part, entry), stored(&member))?
                }
                (None, Some(stray)) if stray["class"] == class => {
                    vec![Cause::uncertain(format!(
                        "the class lacks its worker class, {class}"
                    ))]
                }
                (None, _) => {
                    let (name, lacking) = (text(&entry["name"]), new.topology.class);
                    return Err(Stop::Breaks(format!(
                        "pool {name} is of the worker class {class}, which {lacking} lacks"
                    )));
                }
            };
            causes.push((member, own));
        }
        let rolling = causes.into_iter().filter(|(_, causes)| !causes.is_empty());
        let rolling = rolling.map(|(member, causes)| (member, MemberChange::Rolls(causes)));
        let removed = old
            .topology
            .pools()
            .filter(|(member, ..)| earlier.contains_key(member));
        Ok(rolling
            .chain(removed.map(|(member, ..)| (member, MemberChange::Removed)))
            .collect())
    }

    /// Why a member's machines are replaced. A new member has none, but its patches can fail.
    fn causes(
        &'s self,
        old: Option<Place<'s>>,
        new: Place<'s>,
        stored: StoredMember,
    ) -> Result<Vec<Cause>, Stop> {
        let Planner {
            budget, checker, ..
        } = self.planner;
        self.planner.pause()?;
        let (places, classes) = (
            [old.unwrap_or(new), new],
            self.sides.each_ref().map(|side| side.class),
        );
        let resolve = |side: usize| {
            variables::resolve(
                classes[side],
                &places[side].1["variables"]["overrides"],
                false,
                budget,
            )
        };
        let overrides = [resolve(0)?, resolve(1)?];
        let old_overrides = old.map_or(&Value::Null, |_| &overrides[0]);
        check(
            variables::faults(
                classes,
                [old_overrides, &overrides[1]],
                false,
                checker,
                budget,
            )?,
            self.is_repair,
        )?;

        let own_template = |side: usize| match places[side].0.template(Slot::ControlPlane) {
            Some(template) => self.planner.template(side, template),
            None => Ok(None),
        };
        let own_templates = [own_template(0)?, own_template(1)?];
        let inherited = own_templates.each_ref().map(|own| {
            own.as_ref()
                .map_or(&Value::Null, |body| &body["spec"]["template"]["metadata"])
        });
        [inherited[1], &places[1].0.metadata]
            .into_iter()
            .try_for_each(|metadata| budget.read(metadata))?;
        let same_variables = self.same_cluster
            && *overrides[0] == *overrides[1]
            && inherited[0] == inherited[1]
            && places[0].0.metadata == places[1].0.metadata;
        let at = |versions: [&str; 2], baseline| {
            let visible = [0, 1].map(|side| Visible {
                class: classes[side],
                topology: &self.sides[side].topology,
                cluster: self.sides[side].values,
                overrides: &overrides[side],
                member: Builtin {
                    part: places[side].0,
                    entry: places[side].1,
                    inherited: inherited[side],
                    stored,
                    version: versions[side],
                },
                builtin: OnceCell::new(),
            });
            let visible = [&visible[usize::from(same_variables)], &visible[1]];
            self.copy_causes(
                places.map(|(part, _)| part),
                visible,
                same_variables,
                baseline,
            )
        };

        let asked = self.sides.each_ref().map(|side| side.topology.version());
        let Some(old) = old else {
            return at(asked, Baseline::Nothing);
        };
        // A control plane takes a new version at once, unless it still awaits the last one.
        let present = stored
            .version
            .map(|version| format!("v{}", version.to_string().trim_start_matches('v')));
        let is_pool = matches!(new.0.holder, Holder::Workers(..));
        let present =
            present.filter(|present| present != asked[1] && (is_pool || present != asked[0]));
        let mut causes = self.own_fields([old, new]);
        match (present.as_deref(), self.is_repair) {
            (None, false) => causes.extend(at(asked, Baseline::OldCopy)?),
            (None, true) => causes.extend(at(asked, Baseline::Generated)?),
            (Some(present), false) => {
                causes.extend(at(asked, Baseline::OldCopy)?);
                at([present; 2], Baseline::Unwritten).map_err(|stop| match stop {
                    Stop::Breaks(cause) => {
                        Stop::Breaks(format!("{cause}, for machines that are still at {present}"))
                    }
                    stop => stop,
                })?;
            }
            // What it has was generated at its own version, and lacks all edits since the upgrade began.
            (Some(present), true) => {
                at(asked, Baseline::Unwritten)?;
                causes.extend(at([present; 2], Baseline::Generated)?.into_iter().map(|cause| Cause {
                    uncertain_because: cause.uncertain_because.or_else(|| Some("it awaits its upgrade, so the difference may come from an earlier edit".into())),
                    ..cause
                }));
            }
        }
        if matches!(new.0.holder, Holder::Workers(kind, _) if !kind.rotates) {
            for cause in &mut causes {
                cause
                    .uncertain_because
                    .get_or_insert_with(|| "the pool's provider decides".into());
            }
        }
        causes.dedup();
        if causes.len() > MOST_CAUSES {
            causes.sort_by_key(|cause| cause.uncertain_because.is_some());
            causes.truncate(MOST_CAUSES);
        }
        // The plan keeps each, and puts it into words.
        budget.work(causes.iter().map(|cause| 500 + 8 * cause.field.len()).sum())?;
        Ok(causes)
    }

    fn copy_causes(
        &self,
        parts: [&ClassPart; 2],
        visible: [&Visible; 2],
        same_variables: bool,
        baseline: Baseline,
    ) -> Result<Vec<Cause>, Stop> {
        let mut causes = Vec::new();
        for template in &parts[1].templates {
            let earlier = parts[0]
                .template(template.slot)
                .filter(|_| baseline != Baseline::Nothing);
            let new_body = self.planner.template(1, template)?;
            let old_body = match earlier {
                Some(earlier) => self.planner.template(0, earlier)?,
                None => new_body.clone(),
            };
            let side = |template, body, visible| TemplateUse {
                template,
                body,
                visible,
            };
            let edit = CopyEdit {
                planner: self.planner,
                sides: [
                    side(earlier.unwrap_or(template), old_body.as_ref(), visible[0]),
                    side(template, new_body.as_ref(), visible[1]),
                ],
                same_variables,
                baseline: earlier.map_or(Baseline::Nothing, |_| baseline),
            };
            match edit.causes() {
                Err(Stop::WasBroken) if self.is_repair => {}
                found => causes.extend(found?),
            }
        }
        Ok(causes)
    }

    /// The topology's own fields that replace a member's machines.
    fn own_fields(&self, places: [Place; 2]) -> Vec<Cause> {
        let version = self.sides.each_ref().map(|side| side.topology.version());
        let domains =
            places.map(|(part, entry)| first_of([failure_domains(entry), &part.failure_domains]));
        let after = places.map(|(_, entry)| &entry["rollout"]["after"]);
        let changed = [
            ("the version", version[0] != version[1]),
            ("the failure domain", domains[0] != domains[1]),
            ("rollout.after", after[0] != after[1] && !after[1].is_null()),
        ];
        let cause = |(field, _): (&str, _)| Cause {
            field: field.into(),
            ..Cause::default()
        };
        changed
            .into_iter()
            .filter(|(_, changed)| *changed)
            .map(cause)
            .collect()
    }
}
