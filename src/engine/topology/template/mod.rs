//! Go templates as Cluster API runs them. They are users' programs, so each run has a budget.

mod budget;
mod collections;
mod format;
mod functions;
mod semver;
mod strings;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::sync::Arc;

use gotmpl::parse::{ActionNode, CommandNode, Expr, ListNode, Node, Parser, PipeNode, Pos};
use gotmpl::{Template, TemplateError};
use serde_json::Value;

use super::variables::Visible;
use super::{DIGEST_PREFIX, Fault};
pub use strings::regex;

/// No template can define this name, or call the functions that [`prepare`] adds.
const MAIN: &str = "\0";

pub struct Program {
    template: Result<Template, Fault>,
    /// The paths of the variables that it reads. An empty one stands for all.
    reads: BTreeSet<String>,
}

impl Program {
    pub fn parse(source: &str) -> Self {
        if let Some(hidden) = source.strip_prefix(DIGEST_PREFIX) {
            return Self {
                template: Err(Fault::Unknown(
                    "has a template that the snapshot hides".into(),
                )),
                reads: match hidden.split_once(READS) {
                    Some((_, paths)) => paths.split_whitespace().map(|it| it[1..].into()).collect(),
                    None => [String::new()].into(),
                },
            };
        }
        let mut reads = BTreeSet::new();
        let trees = Parser::new(source, "{{", "}}").and_then(Parser::parse);
        let template = trees.map_err(fault).map(|(mut main, defined)| {
            prepare(
                &mut main,
                Roots {
                    dot: true,
                    dollar: true,
                },
                &mut reads,
            );
            let template = functions::template().add_parse_tree(MAIN, main);
            defined.into_iter().fold(template, |template, mut it| {
                prepare(&mut it.body, Roots::default(), &mut reads);
                template.add_parse_tree(&it.name, it.body)
            })
        });
        Self { template, reads }
    }

    pub fn reads(&self) -> Vec<&str> {
        self.reads.iter().map(String::as_str).collect()
    }

    /// Its output, read as YAML.
    pub fn run(&self, visible: &Visible) -> Result<Value, Fault> {
        let is_read = |name: &&str| {
            self.reads
                .iter()
                .any(|path| path.is_empty() || path.split('.').next() == Some(name))
        };
        let read = visible.names().into_iter().filter(is_read);
        let data =
            read.filter_map(|name| Some((name.into(), format::from_json(visible.get(name)?))));
        let output = self.output(&gotmpl::Value::Map(Arc::new(data.collect())))?;
        format::from_yaml(&output)
    }

    fn output(&self, data: &gotmpl::Value) -> Result<String, Fault> {
        let template = self.template.as_ref().map_err(Fault::clone)?;
        let mut output = budget::start();
        template
            .execute_template_fmt(&mut output, MAIN, data)
            .map_err(fault)?;
        Ok(output.0)
    }
}

/// In a snapshot, this follows a hidden template's digest. The variables that it reads come next.
pub const READS: &str = " reads";

/// The crate's own messages may quote values.
fn fault(error: TemplateError) -> Fault {
    match error {
        TemplateError::Parse { line, .. } | TemplateError::Lex { line, .. } => Fault::Fails(
            format!("has a template that cannot be parsed, at its line {line}"),
        ),
        TemplateError::UndefinedFunction(name) => {
            Fault::Unknown(format!("uses {name}, which the guard does not compute"))
        }
        TemplateError::Exec(message) if message.contains("non-function") => {
            Fault::Unknown("calls a method, which the guard does not compute".into())
        }
        TemplateError::RecursionLimit | TemplateError::RangeIterLimit | TemplateError::Write => {
            Fault::Unknown(
                "has a template that passes the guard's limits on steps, depth or output".into(),
            )
        }
        TemplateError::TypeMismatch { expected, got } => Fault::Fails(format!(
            "has a template that gives {got} to a function that takes {expected}"
        )),
        _ => Fault::Fails("has a template that fails with these variables".into()),
    }
}

/// Whether `.` and `$` stand for all the variables. Otherwise they hold something already read.
#[derive(Clone, Copy, Default)]
struct Roots {
    dot: bool,
    dollar: bool,
}

/// Notes what `list` reads, makes it pay for its steps, and makes it print as Go does.
fn prepare(list: &mut ListNode, roots: Roots, reads: &mut BTreeSet<String>) {
    let mut steps = 1;
    for node in &mut list.nodes {
        let keeps_dot = matches!(node, Node::If(_));
        match node {
            Node::Action(action) => {
                steps += note(&action.pipe, roots, reads);
                if action.pipe.decl.is_empty() {
                    action.pipe.commands.push(call(functions::SHOW, None));
                }
            }
            Node::If(branch) | Node::Range(branch) | Node::With(branch) => {
                steps += note(&branch.pipe, roots, reads);
                let inner = Roots {
                    dot: roots.dot && keeps_dot,
                    ..roots
                };
                prepare(&mut branch.body, inner, reads);
                branch
                    .else_body
                    .iter_mut()
                    .for_each(|it| prepare(it, roots, reads));
            }
            Node::Template(used) => {
                let nothing = || pipe(call(functions::NOTHING, None));
                steps += note(used.pipe.get_or_insert_with(nothing), roots, reads);
            }
            Node::List(list) => prepare(list, roots, reads),
            Node::Text(_) | Node::Define(_) | Node::Break(_) | Node::Continue(_) => {}
        }
    }
    let pay = pipe(call(functions::SPEND, Some(steps)));
    list.nodes.insert(
        0,
        Node::Action(ActionNode {
            pos: list.pos,
            pipe: pay,
        }),
    );
}

/// Notes what `pipe` reads, and returns how many steps it takes.
fn note(pipe: &PipeNode, roots: Roots, reads: &mut BTreeSet<String>) -> i64 {
    let mut steps = 0;
    for mut expression in pipe.commands.iter().flat_map(|it| &it.args) {
        while let Expr::Chain(_, inner, _) = expression {
            expression = inner;
        }
        steps += 1;
        match expression {
            Expr::Dot(_) if roots.dot => reads.extend([String::new()]),
            Expr::Field(_, path) if roots.dot => reads.extend([path.join(".")]),
            Expr::Variable(_, name, path) if roots.dollar && name == "$" => {
                reads.extend([path.join(".")])
            }
            Expr::Pipe(_, inner) => steps += note(inner, roots, reads),
            _ => {}
        }
    }
    steps
}

fn call(function: &str, argument: Option<i64>) -> CommandNode {
    let pos = Pos::new(0, 0);
    let argument = argument.map(|it| Expr::Number(pos, gotmpl::parse::Number::Int(it)));
    let args = [Expr::Identifier(pos, function.into())]
        .into_iter()
        .chain(argument);
    CommandNode {
        pos,
        args: args.collect(),
    }
}

fn pipe(command: CommandNode) -> PipeNode {
    PipeNode {
        pos: command.pos,
        decl: Vec::new(),
        commands: vec![command],
        is_assign: false,
    }
}
