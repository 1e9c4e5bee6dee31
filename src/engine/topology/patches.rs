//! A class's patches, and the step that each operation comes to for one member.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;
use serde_json::Value;
use smol_str::SmolStr;

use super::cluster::present;
use super::template::{Program, VariablePath};
use super::variables::Visible;
use super::{Fault, Paid, TopologyChange, fingerprint, first_of, items, text};
use crate::engine::model::budget::{Budget, OverBudget, footprint};
use crate::engine::schema::{Patterns, has_digest};

/// An override must not look like a rollout merely because an extension is sent all annotations.
const OWN_ANNOTATIONS: &str = "upgrade-guard.dev/";

/// One JSON patch operation, or the call of an extension.
pub struct Operation {
    pub patch: SmolStr,
    pub verb: SmolStr,
    /// Empty for an extension, which may write anywhere.
    pub path: String,
    value: Rc<Source>,
    enabled_if: Option<Rc<Source>>,
    /// Operations with the same one do the same with the same variables.
    pub fingerprint: u64,
}

/// Where a value comes from.
pub struct Source {
    expression: Expression,
    fingerprint: u64,
}

enum Expression {
    Literal(Value),
    /// A path such as `a.b[0].c`, and its part before any index.
    Variable(String, [VariablePath; 1]),
    /// It is parsed when first needed.
    Template(String, OnceCell<Program>),
    /// Its name, and the variables that it is sent.
    Extension(String, Vec<VariablePath>),
}

/// The sources of all the classes in a review, so that each template is parsed once.
#[derive(Default)]
pub struct Sources(RefCell<HashMap<u64, Rc<Source>>>);

impl Sources {
    fn get(&self, identity: impl std::hash::Hash, make: impl FnOnce() -> Expression) -> Rc<Source> {
        let fingerprint = fingerprint(identity);
        let new = || {
            Rc::new(Source {
                expression: make(),
                fingerprint,
            })
        };
        self.0
            .borrow_mut()
            .entry(fingerprint)
            .or_insert_with(new)
            .clone()
    }

    fn template(&self, source: &str) -> Rc<Source> {
        self.get(("template", source), || {
            Expression::Template(source.into(), OnceCell::new())
        })
    }

    fn value_of(&self, operation: &Value) -> Rc<Source> {
        let (from, literal) = (&operation["valueFrom"], &operation["value"]);
        match (from["variable"].as_str(), from["template"].as_str()) {
            (Some(path), _) => self.get(("variable", path), || {
                let names = path.split('[').take(1).flat_map(|names| names.split('.'));
                Expression::Variable(path.into(), [names.map(Into::into).collect()])
            }),
            (_, Some(source)) => self.template(source),
            _ => self.get(("value", literal.to_string()), || {
                Expression::Literal(literal.clone())
            }),
        }
    }
}

pub fn discovers_variables(patch: &Value) -> bool {
    patch["external"]["discoverVariablesExtension"].is_string()
}

/// The patch's definitions, each as its selector and its operations. An extension has no selector,
/// and Cluster API calls it whatever `enabledIf` says.
pub fn read<'v>(
    patch: &'v Value,
    variables: &Value,
    sources: &Sources,
) -> Vec<(Option<&'v Value>, Vec<Rc<Operation>>)> {
    let operation = |verb: &str, path: &str, value: Rc<Source>, enabled_if: Option<Rc<Source>>| {
        let condition = enabled_if.as_ref().map(|source| source.fingerprint);
        Rc::new(Operation {
            patch: text(&patch["name"]).into(),
            verb: verb.into(),
            path: path.into(),
            fingerprint: fingerprint((verb, path, value.fingerprint, condition)),
            value,
            enabled_if,
        })
    };
    let external = &patch["external"];
    if let Some(name) = first_of([
        &external["generatePatchesExtension"],
        &external["generateExtension"],
    ])
    .as_str()
    {
        let own = items(variables)
            .iter()
            .filter(|variable| variable["from"] == patch["name"]);
        let mut sent: Vec<_> = own
            .map(|variable| vec![text(&variable["name"]).into()])
            .collect();
        // Until the class's status says which variables are the extension's, any may be.
        sent.push(match sent.is_empty() && discovers_variables(patch) {
            true => Vec::new(),
            false => vec!["builtin".into()],
        });
        let identity = ("extension", name, &external["settings"], sent.clone());
        let call = sources.get(identity, || Expression::Extension(name.into(), sent));
        return vec![(None, vec![operation("", "", call, None)])];
    }
    let condition = patch["enabledIf"]
        .as_str()
        .filter(|source| !source.is_empty());
    let condition = condition.map(|source| sources.template(source));
    let definition = |definition: &'v Value| {
        let operations = items(&definition["jsonPatches"]).iter();
        let operations = operations.map(|own| {
            operation(
                text(&own["op"]),
                text(&own["path"]),
                sources.value_of(own),
                condition.clone(),
            )
        });
        (Some(&definition["selector"]), operations.collect())
    };
    items(&patch["definitions"])
        .iter()
        .map(definition)
        .collect()
}

/// An operation whose patch is enabled, with its value worked out.
#[derive(Clone)]
pub struct PatchStep<'c> {
    pub operation: &'c Operation,
    pub value: Rc<Evaluated>,
    /// It is not known whether the patch is enabled. The value is then that of its condition.
    pub is_conditional: bool,
    /// Steps with the same one do the same.
    pub fingerprint: u64,
}

pub struct Evaluated {
    pub result: Result<Paid, Fault>,
    /// Two that have no value, but the same fingerprint, would have the same value.
    fingerprint: u64,
}

impl Operation {
    /// The paths of the variables that its value comes from. An empty one stands for all.
    pub fn value_reads(&self) -> &[VariablePath] {
        self.value.reads()
    }

    /// Whether the class itself spells out `value` for it.
    pub fn spells(&self, value: &str) -> bool {
        let Expression::Template(source, _) = &self.value.expression else {
            return false;
        };
        let mut words = source.split(|c: char| c.is_whitespace() || "{}[]()\"',".contains(c));
        words.any(|word| word == value)
    }

    /// The paths of all that it reads, with those that decide whether it is enabled.
    pub fn reads(&self) -> impl Iterator<Item = &VariablePath> {
        self.value
            .reads()
            .iter()
            .chain(self.enabled_if.iter().flat_map(|source| source.reads()))
    }
}

impl Source {
    fn reads(&self) -> &[VariablePath] {
        match &self.expression {
            Expression::Literal(_) => &[],
            Expression::Variable(_, path) => path,
            Expression::Template(_, program) => program.get().map_or(&[], Program::reads),
            Expression::Extension(_, sent) => sent,
        }
    }
}

/// Evaluates each source once for each set of values that it reads.
pub struct Evaluator {
    /// It holds the parsed templates.
    budget: Budget,
    known: RefCell<HashMap<u64, Rc<Evaluated>>>,
}

impl Evaluator {
    pub fn new(budget: &Budget) -> Self {
        Self {
            budget: budget.share(),
            known: RefCell::default(),
        }
    }

    pub fn forget(&self) {
        self.known.take();
    }

    /// `None` if its patch is not enabled.
    pub fn step<'c>(
        &self,
        operation: &'c Operation,
        visible: &Visible,
        patterns: &Patterns,
    ) -> Result<Option<PatchStep<'c>>, OverBudget> {
        let condition = operation
            .enabled_if
            .as_ref()
            .map(|source| self.evaluate(source, visible, patterns));
        let undecided = match condition.transpose()? {
            Some(condition)
                if condition
                    .result
                    .as_ref()
                    .is_ok_and(|enabled| **enabled != true) =>
            {
                return Ok(None);
            }
            condition => condition.filter(|condition| condition.result.is_err()),
        };
        let value = self.evaluate(&operation.value, visible, patterns)?;
        let condition = undecided.as_ref().map(|condition| condition.fingerprint);
        Ok(Some(PatchStep {
            operation,
            fingerprint: fingerprint((
                &operation.verb,
                &operation.path,
                value.fingerprint,
                condition,
            )),
            is_conditional: undecided.is_some(),
            value: undecided.unwrap_or(value),
        }))
    }

    fn evaluate(
        &self,
        source: &Source,
        visible: &Visible,
        patterns: &Patterns,
    ) -> Result<Rc<Evaluated>, OverBudget> {
        const STEPS_TO_LOOK_UP: usize = 30;
        const BYTES_TO_REMEMBER: usize = 256;
        let budget = &self.budget;
        if let Expression::Template(text, program) = &source.expression
            && program.get().is_none()
        {
            let parsed = Program::parse(text, budget)?;
            program.get_or_init(|| parsed);
        }
        let reads = match source.reads().iter().any(Vec::is_empty) {
            true => Cow::Owned(visible.all()),
            false => Cow::Borrowed(source.reads()),
        };
        budget.work(STEPS_TO_LOOK_UP * (1 + reads.len()))?;
        let is_extension = matches!(source.expression, Expression::Extension(..));
        let shown = reads
            .iter()
            .filter(|path| is_extension || visible.class.shows_inline(&path[0]));
        let had_builtin = visible.builtin.get().is_some();
        let inputs: Vec<_> = shown.filter_map(|path| visible.reach(path)).collect();
        if let Some(made) = visible.builtin.get().filter(|_| !had_builtin) {
            budget.work(footprint(made) / 8)?;
        }
        inputs
            .iter()
            .try_for_each(|(_, value)| budget.read(value))?;
        let key = match is_extension {
            true => fingerprint((
                source.fingerprint,
                Vec::from_iter(inputs.iter().map(|(path, value)| (path, as_sent(value)))),
            )),
            false => fingerprint((source.fingerprint, &inputs)),
        };
        if let Some(known) = self.known.borrow().get(&key) {
            return Ok(known.clone());
        }
        let memory = budget.share();
        let evaluated = match source.value(&inputs, patterns, budget) {
            Err(Fault::OverBudget) => return Err(OverBudget::Review),
            Err(fault) => Evaluated {
                result: Err(fault),
                fingerprint: key,
            },
            Ok(value) => {
                memory.hold(BYTES_TO_REMEMBER + footprint(&value))?;
                Evaluated {
                    fingerprint: fingerprint(&value),
                    result: Ok(Paid {
                        value,
                        _memory: memory,
                    }),
                }
            }
        };
        Ok(self
            .known
            .borrow_mut()
            .entry(key)
            .or_insert(evaluated.into())
            .clone())
    }
}

impl Source {
    fn value(
        &self,
        inputs: &[(&[SmolStr], &Value)],
        patterns: &Patterns,
        budget: &Budget,
    ) -> Result<Value, Fault> {
        match &self.expression {
            Expression::Literal(value) => Ok(budget.share().copy(value)?),
            Expression::Extension(name, _) => {
                Err(Fault::Unknown(format!("calls the extension {name}")))
            }
            Expression::Variable(path, _) => {
                let found = inputs.first().and_then(|(reached, value)| {
                    let mut steps = path.split(['.', '[']).skip(reached.len());
                    steps.try_fold(*value, |value, step| match step.strip_suffix(']') {
                        Some(index) => value.get(index.parse::<usize>().ok()?),
                        None => value.get(step),
                    })
                });
                let missing =
                    || Fault::Fails(format!("reads the variable {path}, which is not set"));
                Ok(budget.share().copy(found.ok_or_else(missing)?)?)
            }
            Expression::Template(..) if inputs.iter().any(|(_, value)| has_digest(value)) => Err(
                Fault::Unknown(format!("reads a value that {}", TopologyChange::HIDDEN)),
            ),
            Expression::Template(_, program) => program
                .get()
                .ok_or(Fault::OverBudget)?
                .run(inputs, patterns, budget),
        }
    }
}

fn as_sent(variable: &Value) -> Value {
    let mut sent = variable.clone();
    if let Some(Value::Object(annotations)) = sent.pointer_mut("/cluster/metadata/annotations") {
        annotations.retain(|key, _| !key.starts_with(OWN_ANNOTATIONS));
    }
    match sent.get("cluster") {
        Some(_) => present(sent),
        None => sent,
    }
}
