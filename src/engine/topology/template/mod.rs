//! Go templates as Cluster API runs them, with Sprig's functions.
//!
//! `gotmpl` parses them. They run here, since its values have no `int64` and no map that `set` can
//! change, and since each step must be paid for.

mod functions;
mod print;
mod run;
#[cfg(test)]
mod tests;
mod value;

use std::collections::BTreeSet;

use foldhash::HashMap;
use gotmpl::TemplateError;
use gotmpl::parse::{Expr, ListNode, Node, Parser, PipeNode};
use serde_json::Value as Json;
use smol_str::SmolStr;

use super::{DIGEST_PREFIX, Fault, TopologyChange};
use crate::engine::model::budget::{Budget, OverBudget};
use crate::engine::model::yaml;
use crate::engine::schema::Patterns;
use run::Run;
use value::Value;

/// One run may use only this much, so that a runaway template leaves the others computable.
const MOST_STEPS: usize = 4_000_000;
const MOST_BYTES: usize = 8 << 20;
/// The parser recurses for each `else if`.
const MOST_BRANCHES: usize = 256;

/// In a snapshot, this follows a hidden template's digest. The variables that it reads come next.
pub const READS: &str = " reads";

type Result<T> = std::result::Result<T, Fault>;

/// The names that lead to a value. With none, it stands for all variables.
pub type VariablePath = Vec<SmolStr>;

pub struct Program {
    trees: Result<Trees>,
    /// None of them lies within another.
    reads: Vec<VariablePath>,
}

struct Trees {
    main: ListNode,
    defined: HashMap<SmolStr, ListNode>,
}

impl Program {
    /// `budget` holds the program's memory.
    pub fn parse(source: &str, budget: &Budget) -> std::result::Result<Self, OverBudget> {
        let mut survey = Survey::default();
        let trees = match source.strip_prefix(DIGEST_PREFIX) {
            Some(hidden) => {
                let noted = hidden.split_once(READS).map_or(".", |(_, paths)| paths);
                let names = |path: &str| {
                    path.split('.')
                        .filter(|name| !name.is_empty())
                        .map(Into::into)
                        .collect()
                };
                survey.reads.extend(noted.split_whitespace().map(names));
                Err(Fault::Unknown(format!(
                    "has a template that {}",
                    TopologyChange::HIDDEN
                )))
            }
            None => {
                let actions = source.split("{{").skip(1);
                let code: usize = actions
                    .map(|rest| 4 + rest.find("}}").unwrap_or(rest.len()))
                    .sum();
                budget.work(4 * source.len())?;
                budget.hold(2 * source.len() + 64 * code)?;
                // A quoted `}}` makes code look like text, so the tokens get room for the worst case.
                let tokens = budget.share();
                tokens.hold(192 * source.len())?;
                survey.parse(source)
            }
        };
        budget.hold(128 * survey.expressions)?;
        let mut reads = Vec::from_iter(survey.reads);
        reads.dedup_by(|inner, outer| inner.starts_with(outer));
        Ok(Self { trees, reads })
    }

    pub fn reads(&self) -> &[VariablePath] {
        &self.reads
    }

    /// Its output, read as YAML. `inputs` are the values that it reads, each with its path.
    pub fn run(
        &self,
        inputs: &[(&[SmolStr], &Json)],
        patterns: &Patterns,
        budget: &Budget,
    ) -> Result<Json> {
        let budget = budget.capped(MOST_STEPS, MOST_BYTES);
        let output = self.output(inputs, patterns, &budget)?;
        // The parser's messages quote the text, so none is passed on.
        yaml::output(&output, &budget)?
            .ok_or_else(|| Fault::Fails("has a template whose output is not YAML".into()))
    }

    fn output(
        &self,
        inputs: &[(&[SmolStr], &Json)],
        patterns: &Patterns,
        budget: &Budget,
    ) -> Result<String> {
        let trees = self.trees.as_ref().map_err(Fault::clone)?;
        Run::new(trees, patterns, budget).output(Value::from_inputs(inputs, budget)?)
    }
}

/// Finds what a template reads, and the faults that Go finds as it parses and `gotmpl` does not.
#[derive(Default)]
struct Survey {
    reads: BTreeSet<VariablePath>,
    declared: Vec<SmolStr>,
    expressions: usize,
}

#[derive(Clone, Copy, Default)]
struct Scope {
    /// Whether `.` and `$` stand for all the variables. Otherwise they hold something already read.
    dot_is_root: bool,
    dollar_is_root: bool,
    in_range: bool,
}

fn unparsable(line: usize) -> Fault {
    Fault::Fails(format!(
        "has a template that cannot be parsed, at its line {line}"
    ))
}

impl Survey {
    fn parse(&mut self, source: &str) -> Result<Trees> {
        if source.matches("else").count() > MOST_BRANCHES
            || source.matches(":=").count() > 4 * MOST_BRANCHES
        {
            return Err(OverBudget::Cap.into());
        }
        // The parser overlooks an `end` too many or too few. The mark then ends up elsewhere.
        let marked = format!("{source}\0");
        let parsed = Parser::new(&marked, "{{", "}}").and_then(Parser::parse);
        let (mut main, definitions) = parsed.map_err(|error| match error {
            TemplateError::Parse { line: 0, .. } => OverBudget::Cap.into(),
            TemplateError::Parse { line, .. } | TemplateError::Lex { line, .. } => unparsable(line),
            _ => unparsable(1),
        })?;
        match main.nodes.last_mut() {
            Some(Node::Text(last)) if last.text.ends_with('\0') => {
                last.text = last.text[..last.text.len() - 1].into();
            }
            _ => return Err(unparsable(source.lines().count())),
        }
        let root = Scope {
            dot_is_root: true,
            dollar_is_root: true,
            in_range: false,
        };
        self.list(&main, root)?;
        let mut defined = HashMap::default();
        for definition in definitions {
            self.list(&definition.body, Scope::default())?;
            defined.insert(definition.name, definition.body);
        }
        Ok(Trees { main, defined })
    }

    fn list(&mut self, list: &ListNode, scope: Scope) -> Result<()> {
        let outer = self.declared.len();
        for node in &list.nodes {
            match node {
                Node::Action(action) => self.pipe(&action.pipe, scope)?,
                Node::If(branch) | Node::Range(branch) | Node::With(branch) => {
                    let before = self.declared.len();
                    self.pipe(&branch.pipe, scope)?;
                    let inner = Scope {
                        dot_is_root: scope.dot_is_root && matches!(node, Node::If(_)),
                        in_range: scope.in_range || matches!(node, Node::Range(_)),
                        ..scope
                    };
                    self.list(&branch.body, inner)?;
                    branch
                        .else_body
                        .iter()
                        .try_for_each(|body| self.list(body, scope))?;
                    self.declared.truncate(before);
                }
                Node::Template(used) => used
                    .pipe
                    .iter()
                    .try_for_each(|pipe| self.pipe(pipe, scope))?,
                Node::List(list) => self.list(list, scope)?,
                Node::Break(at) | Node::Continue(at) if !scope.in_range => {
                    return Err(unparsable(at.line));
                }
                Node::Text(_) | Node::Define(_) | Node::Break(_) | Node::Continue(_) => {}
            }
        }
        self.declared.truncate(outer);
        Ok(())
    }

    fn pipe(&mut self, pipe: &PipeNode, scope: Scope) -> Result<()> {
        for mut expression in pipe.commands.iter().flat_map(|command| &command.args) {
            self.expressions += 1;
            while let Expr::Chain(_, inner, _) = expression {
                expression = inner;
            }
            match expression {
                Expr::Dot(_) if scope.dot_is_root => self.reads.extend([Vec::new()]),
                Expr::Field(_, path) if scope.dot_is_root => self.reads.extend([path.clone()]),
                Expr::Variable(_, name, path) if name == "$" => {
                    self.reads
                        .extend(scope.dollar_is_root.then(|| path.clone()));
                }
                Expr::Variable(at, name, _) if !self.declared.contains(name) => {
                    return Err(unparsable(at.line));
                }
                Expr::Identifier(_, name) if functions::find(name).is_none() => {
                    return Err(Fault::Fails(format!(
                        "has a template that calls {name}, which Cluster API does not offer"
                    )));
                }
                Expr::Pipe(_, inner) => self.pipe(inner, scope)?,
                _ => {}
            }
        }
        if !pipe.is_assign {
            self.declared.extend(pipe.decl.iter().cloned());
        }
        Ok(())
    }
}

/// Runs `source` on a few variables.
#[cfg(fuzzing)]
pub fn fuzz(source: &str) {
    let data = serde_json::json!({"s": "a b", "n": 3, "l": ["a", 1, {"k": null}], "m": {"a": {"b": true}}});
    let budget = Budget::for_review();
    if let Ok(program) = Program::parse(source, &budget) {
        let _ = program.run(&[(&[], &data)], &Patterns::default(), &budget);
    }
}

/// Go fails here too.
fn failure() -> Fault {
    Fault::Fails("has a template that fails with these variables".into())
}

/// Go has an answer here that this code lacks.
fn unsupported(what: &str) -> Fault {
    Fault::Unknown(format!("uses {what}, which the guard does not compute"))
}
