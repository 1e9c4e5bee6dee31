//! A class's patches, and the steps that they come to for one copy of one template.

use std::cell::OnceCell;
use std::fmt;
use std::rc::Rc;

use foldhash::HashMap;
use serde_json::Value;
use smol_str::SmolStr;

use super::class::{ClassPart, Holder, TemplateRef};
use super::input::digests;
use super::template::Program;
use super::variables::Visible;
use super::{Fault, fingerprint, first_of, items, text};

pub struct ClassPatch {
    pub name: SmolStr,
    enabled_if: Option<Expression>,
    definitions: Vec<(PatchSelector, Vec<PatchOperation>)>,
    external: Value,
}

pub struct PatchSelector {
    api_version: SmolStr,
    kind: SmolStr,
    resources: Value,
}

struct PatchOperation {
    verb: SmolStr,
    path: String,
    value: Expression,
}

enum Expression {
    Literal(Evaluated),
    Variable(String),
    /// With the fingerprint of its text. It is parsed when first needed.
    Template(String, u64, OnceCell<Program>),
}

/// Two that have no value, but the same fingerprint, would have the same value.
#[derive(Clone)]
pub struct Evaluated {
    pub value: Result<Rc<Value>, Fault>,
    fingerprint: u64,
}

impl Evaluated {
    fn known(value: Value) -> Self {
        Self {
            fingerprint: fingerprint(&value),
            value: Ok(value.into()),
        }
    }
}

/// One operation of one patch, with its value worked out.
pub struct PatchStep<'c> {
    pub patch: &'c ClassPatch,
    pub verb: &'c str,
    /// Empty for an extension, which may write anywhere.
    pub path: &'c str,
    pub value: Result<Rc<Value>, Fault>,
    /// It is not known whether the patch is enabled.
    pub conditional: bool,
    /// Steps with the same one do the same.
    pub fingerprint: u64,
    source: Option<&'c Expression>,
}

impl PatchStep<'_> {
    /// The paths of the variables that decide it. An empty one stands for all.
    pub fn reads(&self) -> Vec<&str> {
        let sources = self.source.into_iter().chain(&self.patch.enabled_if);
        let all = self.source.is_none().then_some("");
        sources.flat_map(Expression::reads).chain(all).collect()
    }
}

/// What templates gave, by the fingerprint of their text and of the values that they read.
pub type Evaluations = HashMap<u64, Evaluated>;

impl ClassPatch {
    pub fn read(patch: &Value) -> Self {
        let operation = |it: &Value| PatchOperation {
            verb: text(&it["op"]).into(),
            path: text(&it["path"]).into(),
            value: match (
                it["valueFrom"]["variable"].as_str(),
                it["valueFrom"]["template"].as_str(),
            ) {
                (Some(path), _) => Expression::Variable(path.into()),
                (_, Some(source)) => Expression::template(source),
                _ => Expression::Literal(Evaluated::known(it["value"].clone())),
            },
        };
        let definition = |it: &Value| {
            let selector = PatchSelector {
                api_version: text(&it["selector"]["apiVersion"]).into(),
                kind: text(&it["selector"]["kind"]).into(),
                resources: it["selector"]["matchResources"].clone(),
            };
            (
                selector,
                items(&it["jsonPatches"]).iter().map(operation).collect(),
            )
        };
        let condition = patch["enabledIf"].as_str().filter(|it| !it.is_empty());
        Self {
            name: text(&patch["name"]).into(),
            enabled_if: condition.map(Expression::template),
            definitions: items(&patch["definitions"])
                .iter()
                .map(definition)
                .collect(),
            external: patch["external"].clone(),
        }
    }

    pub fn selectors(&self) -> impl Iterator<Item = &PatchSelector> {
        self.definitions.iter().map(|(selector, _)| selector)
    }

    pub fn discovers_variables(&self) -> bool {
        self.external["discoverVariablesExtension"].is_string()
    }

    /// What it does to `part`'s copy of `template`.
    pub fn steps(
        &self,
        part: &ClassPart,
        template: &TemplateRef,
        visible: &Visible,
        known: &mut Evaluations,
    ) -> Vec<PatchStep<'_>> {
        let matching = self
            .definitions
            .iter()
            .filter(|(it, _)| it.matches(part, template));
        let mut operations = matching.flat_map(|(_, operations)| operations).peekable();
        let external = &self.external;
        let extension = first_of([
            &external["generatePatchesExtension"],
            &external["generateExtension"],
        ]);
        if operations.peek().is_none() && extension.is_null() {
            return Vec::new();
        }
        let condition = self
            .enabled_if
            .as_ref()
            .map(|it| it.evaluate(visible, known));
        let doubt = match condition.map(|it| (it.value, it.fingerprint)) {
            Some((Ok(enabled), _)) if *enabled != true => return Vec::new(),
            Some((Err(fault), fingerprint)) => Some((fault, fingerprint)),
            _ => None,
        };
        let step = |verb,
                    path,
                    Evaluated {
                        value,
                        fingerprint: of_value,
                    },
                    source| PatchStep {
            patch: self,
            verb,
            path,
            value: doubt
                .as_ref()
                .map_or(value, |(fault, _)| Err(fault.clone())),
            conditional: doubt.is_some(),
            fingerprint: fingerprint((verb, path, of_value, doubt.as_ref().map(|it| it.1))),
            source,
        };
        if extension.is_null() {
            return operations
                .map(|it| {
                    step(
                        &*it.verb,
                        &*it.path,
                        it.value.evaluate(visible, known),
                        Some(&it.value),
                    )
                })
                .collect();
        }
        let seen = values_at(
            if self.discovers_variables() {
                &[""]
            } else {
                &["builtin"]
            },
            visible,
        );
        let call = Evaluated {
            value: Err(Fault::Unknown(format!(
                "calls the extension {}",
                text(extension)
            ))),
            fingerprint: fingerprint((extension, &external["settings"], seen)),
        };
        vec![step("", "", call, None)]
    }
}

impl PatchSelector {
    pub fn matches(&self, part: &ClassPart, template: &TemplateRef) -> bool {
        self.kind == template.id.kind.kind
            && self.api_version == template.api_version
            && match &part.holder {
                Holder::InfrastructureCluster => self.resources["infrastructureCluster"] == true,
                Holder::ControlPlane => self.resources["controlPlane"] == true,
                Holder::Workers(kind, class) => {
                    let mut names = items(&self.resources[kind.selector]["names"])
                        .iter()
                        .map(text);
                    names.any(|name| {
                        name == class
                            || name
                                .strip_prefix('*')
                                .is_some_and(|end| class.ends_with(end))
                            || name
                                .strip_suffix('*')
                                .is_some_and(|start| class.starts_with(start))
                    })
                }
            }
    }
}

impl fmt::Display for PatchSelector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", self.kind, self.api_version)
    }
}

impl Expression {
    fn template(source: &str) -> Self {
        Self::Template(source.into(), fingerprint(source), OnceCell::new())
    }

    fn reads(&self) -> Vec<&str> {
        match self {
            Self::Literal(_) => Vec::new(),
            Self::Variable(path) => vec![path],
            Self::Template(source, _, program) => {
                program.get_or_init(|| Program::parse(source)).reads()
            }
        }
    }

    fn evaluate(&self, visible: &Visible, known: &mut Evaluations) -> Evaluated {
        match self {
            Self::Literal(value) => value.clone(),
            Self::Variable(path) => match visible.at(path) {
                Some(value) => Evaluated::known(value.clone()),
                None => Evaluated {
                    value: Err(Fault::Fails(format!(
                        "reads the variable {path}, which is not set"
                    ))),
                    fingerprint: fingerprint(path),
                },
            },
            Self::Template(source, of_source, program) => {
                let program = program.get_or_init(|| Program::parse(source));
                let inputs = values_at(&program.reads(), visible);
                let fingerprint = fingerprint((of_source, &inputs));
                let run = || {
                    let is_hidden = inputs
                        .iter()
                        .flat_map(|(_, it)| *it)
                        .any(|it| !digests(it).is_empty());
                    let output = match is_hidden {
                        true => Err(Fault::Unknown(
                            "reads a value that the snapshot hides".into(),
                        )),
                        false => program.run(visible),
                    };
                    output.map_or_else(
                        |fault| Evaluated {
                            value: Err(fault),
                            fingerprint,
                        },
                        Evaluated::known,
                    )
                };
                known.entry(fingerprint).or_insert_with(run).clone()
            }
        }
    }
}

/// Each path with its value. An empty path stands for every variable.
pub fn values_at<'v>(paths: &[&'v str], visible: &'v Visible) -> Vec<(&'v str, Option<&'v Value>)> {
    match paths.contains(&"") {
        true => visible
            .names()
            .into_iter()
            .map(|name| (name, visible.get(name)))
            .collect(),
        false => paths.iter().map(|path| (*path, visible.at(path))).collect(),
    }
}
