//! Comparing any number of topologies before and after an edit, within one review's budget.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use smol_str::SmolStr;

use super::class::{Class, TemplateRef};
use super::cluster::Topology;
use super::comparison::{Comparison, Side, check};
use super::member::CopyChange;
use super::patches::{Evaluator, Sources};
use super::rendering::{Find, Rendering, Results};
use super::{
    Differ, Paid, StoredMembers, TopologyChange, TopologyInput, fingerprint, text, variables,
};
use crate::engine::model::ObjectId;
use crate::engine::model::budget::{Budget, OverBudget};
use crate::engine::profile::Profiles;
use crate::engine::schema::{Checker, Schema};

/// The budget grows with each cluster, by at least the first amount and at most the second.
const STEPS_PER_CLUSTER: [usize; 2] = [40_000, 250_000];
/// Between the two, it goes by the size of the cluster's class.
const STEPS_PER_OPERATION: usize = 1_500;

/// One cluster, before or after an edit.
#[derive(Clone, Copy, Hash)]
pub struct TopologySources<'a> {
    pub id: &'a ObjectId,
    pub cluster: &'a TopologyInput,
    pub class: &'a ObjectId,
}

/// What is known of the kinds that topologies generate.
pub struct Kinds<'a> {
    pub profiles: &'a Profiles,
    pub differ: Differ<'a>,
}

/// Compares any number of clusters within one budget, and renders each distinct input once.
pub struct Planner<'a> {
    pub(super) kinds: Kinds<'a>,
    /// Before and after the edit.
    finds: [Find<'a>; 2],
    rendering: &'a Rendering,
    results: RefCell<Results>,
    is_late: &'a dyn Fn() -> bool,
    pub(super) budget: Budget,
    pub(super) evaluator: Evaluator,
    pub(super) checker: Checker,
    sources: Sources,
    /// By the topology input's address, as are the templates.
    classes: RefCell<HashMap<usize, Rc<Class>>>,
    templates: RefCell<HashMap<usize, Rc<Paid>>>,
    schemas: RefCell<BTreeMap<KindAndVersion, Option<Rc<Schema>>>>,
    pub(super) copies: RefCell<HashMap<u64, Rc<CopyChange>>>,
}

type KindAndVersion = (SmolStr, SmolStr);

/// Why a comparison ends early.
pub(super) enum Stop {
    Breaks(String),
    Unknown(String),
    /// The edit removes a fault, so the comparison starts again, with what was last generated.
    WasBroken,
}

impl From<OverBudget> for Stop {
    fn from(_: OverBudget) -> Self {
        Self::Unknown(TopologyChange::OVER_BUDGET.into())
    }
}

impl<'a> Planner<'a> {
    /// Once `is_late` says so, nothing more is computed.
    pub fn new(
        kinds: Kinds<'a>,
        finds: [Find<'a>; 2],
        rendering: &'a Rendering,
        is_late: &'a dyn Fn() -> bool,
    ) -> Self {
        let budget = Budget::for_review();
        Self {
            kinds,
            finds,
            rendering,
            results: rendering.take(finds).into(),
            is_late,
            evaluator: Evaluator::new(&budget),
            budget,
            checker: Checker::default(),
            sources: Sources::default(),
            classes: RefCell::default(),
            templates: RefCell::default(),
            schemas: RefCell::default(),
            copies: RefCell::default(),
        }
    }

    /// `sources` are those before and after the edit.
    pub fn compare(
        &self,
        sources: [TopologySources<'a>; 2],
        stored: &StoredMembers,
    ) -> Arc<TopologyChange> {
        let members = stored.iter().map(|(member, stored)| {
            let version = stored.version.map(ToString::to_string);
            fingerprint((
                member,
                stored.object,
                stored.machine_template,
                stored.bootstrap_template,
                version,
            ))
        });
        let key = fingerprint((sources, members.fold(0, u64::wrapping_add)));
        if let Some(known) = self.results.borrow().outcomes.get(&key) {
            return known.clone();
        }
        let outcome = Arc::new(self.outcome(sources, stored, false));
        self.results
            .borrow_mut()
            .outcomes
            .insert(key, outcome.clone());
        outcome
    }

    /// What Cluster API has yet to write for a cluster, as when it has been paused.
    pub fn pending(&self, sources: TopologySources<'a>, stored: &StoredMembers) -> TopologyChange {
        self.outcome([sources; 2], stored, true)
    }

    fn outcome(
        &self,
        sources: [TopologySources<'a>; 2],
        stored: &StoredMembers,
        is_repair: bool,
    ) -> TopologyChange {
        self.budget.grant(STEPS_PER_CLUSTER[0]);
        self.pass(sources, stored, is_repair)
            .unwrap_or_else(|stop| match stop {
                Stop::Breaks(cause) => TopologyChange::Breaks(cause),
                Stop::Unknown(reason) => TopologyChange::Unknown(reason),
                Stop::WasBroken if !is_repair => self.outcome(sources, stored, true),
                Stop::WasBroken => {
                    TopologyChange::Unknown("the topology could not be computed until now".into())
                }
            })
    }

    fn pass(
        &self,
        sources: [TopologySources<'a>; 2],
        stored: &StoredMembers,
        is_repair: bool,
    ) -> Result<TopologyChange, Stop> {
        self.pause()?;
        let ([old, new], budget) = (sources, &self.budget);
        let classes = [self.class(0, old.class)?, self.class(1, new.class)?];
        let classes = [&*classes[0], &*classes[1]];
        let [least, most] = STEPS_PER_CLUSTER;
        let operations = classes[1]
            .templates()
            .map(|template| template.operations.len());
        budget.grant((STEPS_PER_OPERATION * operations.sum::<usize>()).clamp(least, most) - least);
        let old_body = old.cluster.parse(budget)?;
        let new_body = (old.cluster != new.cluster)
            .then(|| new.cluster.parse(budget))
            .transpose()?;
        let bodies = [&*old_body, new_body.as_deref().unwrap_or(&old_body)];
        let resolve = |side: usize| {
            variables::resolve(classes[side], &bodies[side]["variables"], true, budget)
        };
        let is_reread = new_body.is_some()
            || classes[0].variables_fingerprint != classes[1].variables_fingerprint;
        let (old_values, new_values) = (resolve(0)?, is_reread.then(|| resolve(1)).transpose()?);
        let values = [&*old_values, new_values.as_deref().unwrap_or(&old_values)];

        let mut faults = match is_reread {
            true => variables::faults(classes, values, true, &self.checker, budget)?,
            false => Default::default(),
        };
        budget.work(10 * classes[1].faults.len() + classes[1].versions.len())?;
        faults[1].extend(
            classes[1]
                .faults
                .difference(&classes[0].faults)
                .take(1)
                .cloned(),
        );
        for side in [0, 1] {
            let (listed, version) = (&classes[side].versions, &bodies[side]["version"]);
            if !listed.is_empty() && !listed.contains(version) {
                faults[side].insert(format!(
                    "the class does not list the version {}",
                    text(version)
                ));
            }
        }
        check(faults, is_repair)?;
        if let Some(reason) = variables::unknowable(classes, values).filter(|_| is_reread) {
            return Err(Stop::Unknown(reason));
        }

        let side = |side: usize| Side {
            topology: Topology {
                id: sources[side].id,
                class: sources[side].class,
                body: bodies[side],
                has_ip_family: classes.iter().all(|class| class.is_v1beta1),
                builtin: OnceCell::new(),
            },
            class: classes[side],
            values: values[side],
        };
        let same_definers = !is_reread || classes.iter().all(|class| !class.has_discovery);
        let comparison = Comparison {
            planner: self,
            sides: [side(0), side(1)],
            same_cluster: new_body.is_none()
                && old.class == new.class
                && same_definers
                && values[0] == values[1],
            is_repair,
        };
        let members = comparison.members(stored)?;
        Ok(TopologyChange::Computed { members, is_repair })
    }

    /// Between two pieces of work: stops if time is up, and frees remembered results if memory is short.
    pub(super) fn pause(&self) -> Result<(), Stop> {
        if (self.is_late)() {
            return Err(Stop::Unknown(TopologyChange::LATE.into()));
        }
        if self.budget.is_short_of_memory() {
            self.evaluator.forget();
            self.copies.take();
        }
        Ok(self.budget.work(100)?)
    }

    pub(super) fn find(&self, side: usize, id: &ObjectId) -> Option<&'a TopologyInput> {
        let (input, found) = (
            self.finds[side](id),
            &mut self.results.borrow_mut().found[side],
        );
        if !found.contains_key(id) {
            found.insert(id.clone(), input.cloned());
        }
        input
    }

    fn class(&self, side: usize, id: &ObjectId) -> Result<Rc<Class>, Stop> {
        let input = self
            .find(side, id)
            .ok_or_else(|| Stop::Unknown(format!("{id} was not found")))?;
        let read = || {
            Class::read(
                &id.namespace,
                &*input.parse(&self.budget)?,
                &self.sources,
                &self.budget,
            )
        };
        Ok(remembered(&self.classes, input, read)?)
    }

    pub(super) fn template(
        &self,
        side: usize,
        template: &TemplateRef,
    ) -> Result<Option<Rc<Paid>>, OverBudget> {
        let input = self.find(side, &template.id);
        input
            .map(|input| remembered(&self.templates, input, || input.parse(&self.budget)))
            .transpose()
    }

    /// The installed schema of what Cluster API makes of `template`.
    pub(super) fn schema(&self, template: &TemplateRef) -> Option<Rc<Schema>> {
        let mut known = self.schemas.borrow_mut();
        let entry = known.entry((
            template.generated_kind().into(),
            template.api_version.clone(),
        ));
        let read = || {
            self.rendering
                .schemas
                .get(&template.generated_type())
                .map(Rc::new)
        };
        entry.or_insert_with(read).clone()
    }
}

impl Drop for Planner<'_> {
    fn drop(&mut self) {
        self.rendering.keep(self.results.take());
    }
}

fn remembered<T>(
    known: &RefCell<HashMap<usize, Rc<T>>>,
    input: &TopologyInput,
    read: impl FnOnce() -> Result<T, OverBudget>,
) -> Result<Rc<T>, OverBudget> {
    if let Some(known) = known.borrow().get(&input.address()) {
        return Ok(known.clone());
    }
    let read = Rc::new(read()?);
    known.borrow_mut().insert(input.address(), read.clone());
    Ok(read)
}
