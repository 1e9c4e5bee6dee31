//! One run of a template.

use std::cell::RefCell;
use std::slice;

use gotmpl::parse::{BranchNode, CommandNode, Expr, ListNode, Node, Number, PipeNode};
use smol_str::SmolStr;

use super::functions::{self, Call};
use super::print::show;
use super::value::{Map, Value, weigh};
use super::{Result, Trees, failure};
use crate::engine::model::budget::{Budget, OverBudget};
use crate::engine::schema::Patterns;

/// Blocks, parentheses and calls of templates, within each other.
const MOST_NESTING: usize = 300;
const STEPS_PER_EXPRESSION: usize = 4;

pub struct Run<'a> {
    trees: &'a Trees,
    pub patterns: &'a Patterns,
    pub budget: &'a Budget,
    /// The maps that were changed in place. Only through them can a value hold itself.
    pub changed: RefCell<Vec<Map>>,
    variables: Vec<(SmolStr, Value)>,
    output: String,
    nesting: usize,
}

#[derive(PartialEq)]
enum Flow {
    Next,
    Break,
    Continue,
}

impl Drop for Run<'_> {
    fn drop(&mut self) {
        self.changed
            .get_mut()
            .iter()
            .for_each(|map| drop(map.take()));
    }
}

impl<'a> Run<'a> {
    pub fn new(trees: &'a Trees, patterns: &'a Patterns, budget: &'a Budget) -> Self {
        Self {
            trees,
            patterns,
            budget,
            changed: RefCell::default(),
            variables: Vec::new(),
            output: String::with_capacity(128),
            nesting: 0,
        }
    }

    pub fn output(mut self, data: Value) -> Result<String> {
        self.template(&self.trees.main, data)?;
        Ok(std::mem::take(&mut self.output))
    }

    fn template(&mut self, body: &ListNode, dot: Value) -> Result<()> {
        let outer = std::mem::replace(&mut self.variables, vec![("$".into(), dot.clone())]);
        self.list(body, &dot)?;
        self.variables = outer;
        Ok(())
    }

    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.budget.work(STEPS_PER_EXPRESSION)?;
        if self.nesting == MOST_NESTING {
            return Err(OverBudget::Cap.into());
        }
        self.nesting += 1;
        let result = inner(self);
        self.nesting -= 1;
        result
    }

    fn list(&mut self, list: &ListNode, dot: &Value) -> Result<Flow> {
        self.nested(|run| {
            for node in &list.nodes {
                let flow = run.node(node, dot)?;
                if flow != Flow::Next {
                    return Ok(flow);
                }
            }
            Ok(Flow::Next)
        })
    }

    fn node(&mut self, node: &Node, dot: &Value) -> Result<Flow> {
        match node {
            Node::Text(text) => self.write(&text.text)?,
            Node::Action(action) => self.action(&action.pipe, dot)?,
            Node::If(branch) | Node::With(branch) => {
                let outer = self.variables.len();
                let value = self.pipe(&branch.pipe, dot)?;
                let inner = if matches!(node, Node::If(_)) {
                    dot
                } else {
                    &value
                };
                let flow = match &branch.else_body {
                    _ if value.is_true() => self.list(&branch.body, inner),
                    Some(otherwise) => self.list(otherwise, dot),
                    None => Ok(Flow::Next),
                };
                self.variables.truncate(outer);
                return flow;
            }
            Node::Range(branch) => return self.range(branch, dot),
            Node::Template(used) => {
                let given = used.pipe.as_ref().map(|pipe| self.pipe(pipe, dot));
                self.budget.work(used.name.len())?;
                let body = self.trees.defined.get(&used.name).ok_or_else(failure)?;
                self.template(body, given.unwrap_or(Ok(Value::Nil))?)?;
            }
            Node::List(list) => return self.list(list, dot),
            Node::Define(_) => {}
            Node::Break(_) => return Ok(Flow::Break),
            Node::Continue(_) => return Ok(Flow::Continue),
        }
        Ok(Flow::Next)
    }

    fn action(&mut self, pipe: &PipeNode, dot: &Value) -> Result<()> {
        match self.pipe(pipe, dot)? {
            _ if !pipe.decl.is_empty() => Ok(()),
            Value::Nil => self.write("<no value>"),
            Value::Text(text) => self.write(&text),
            value => {
                weigh(slice::from_ref(&value), self.budget)?;
                self.write(&show(&value))
            }
        }
    }

    fn write(&mut self, text: &str) -> Result<()> {
        self.budget.hold(32 + 2 * text.len())?;
        self.output += text;
        Ok(())
    }

    fn range(&mut self, branch: &BranchNode, dot: &Value) -> Result<Flow> {
        let outer = self.variables.len();
        let (value, names) = (self.pipe(&branch.pipe, dot)?, &branch.pipe.decl);
        let entries: Box<dyn Iterator<Item = (Value, Value)>> = match &value {
            Value::Nil => Box::new(std::iter::empty()),
            Value::Int(count, name) if names.len() < 2 => {
                Box::new((0..*count).map(|at| (Value::Nil, Value::Int(at, name))))
            }
            Value::Map(fields, _) => {
                self.budget.hold(value.own_bytes())?;
                let fields = fields.borrow().clone().into_iter();
                Box::new(fields.map(|(key, field)| (Value::Text(key.as_str().into()), field)))
            }
            _ => Box::new(
                (0..)
                    .map(Value::int)
                    .zip(value.as_list().ok_or_else(failure)?.iter().cloned()),
            ),
        };
        let (declared, mut is_empty) = (self.variables.len(), true);
        for (key, entry) in entries {
            is_empty = false;
            self.budget.hold(key.length().unwrap_or(0))?;
            for (name, value) in names.iter().rev().zip([entry.clone(), key]) {
                *self.variable(name)? = value;
            }
            let flow = self.list(&branch.body, &entry)?;
            self.variables.truncate(declared);
            if flow == Flow::Break {
                break;
            }
        }
        let otherwise = branch.else_body.as_ref().filter(|_| is_empty);
        let flow = otherwise.map_or(Ok(Flow::Next), |body| self.list(body, dot));
        self.variables.truncate(outer);
        flow
    }

    fn variable(&mut self, name: &str) -> Result<&mut Value> {
        self.budget
            .work((1 + name.len() / 32) * self.variables.len())?;
        let found = self.variables.iter_mut().rfind(|(known, _)| known == name);
        found.map(|(_, value)| value).ok_or_else(failure)
    }

    fn pipe(&mut self, pipe: &PipeNode, dot: &Value) -> Result<Value> {
        let mut piped = None;
        for command in &pipe.commands {
            piped = Some(self.nested(|run| run.command(command, dot, piped.take()))?);
        }
        let value = piped.unwrap_or(Value::Nil);
        for name in &pipe.decl {
            match pipe.is_assign {
                true => *self.variable(name)? = value.clone(),
                false => self.variables.push((name.clone(), value.clone())),
            }
        }
        Ok(value)
    }

    fn command(
        &mut self,
        command: &CommandNode,
        dot: &Value,
        piped: Option<Value>,
    ) -> Result<Value> {
        match command.args.split_first() {
            None | Some((Expr::Nil(_), _)) => Err(failure()),
            Some((first, arguments)) => self.expression(first, dot, arguments, piped),
        }
    }

    /// Only a function or a method takes `arguments` and what is `piped` into it.
    fn expression(
        &mut self,
        expression: &Expr,
        dot: &Value,
        arguments: &[Expr],
        piped: Option<Value>,
    ) -> Result<Value> {
        self.budget.work(STEPS_PER_EXPRESSION)?;
        let (mut value, path): (_, &[SmolStr]) = match expression {
            Expr::Identifier(_, name) if name == "and" || name == "or" => {
                return self.first_that_is(name == "or", arguments, dot, piped);
            }
            Expr::Identifier(_, name) => {
                let values = self.arguments(arguments, dot, piped)?;
                return functions::call(
                    name,
                    Call {
                        values: &values,
                        written: arguments,
                        run: self,
                    },
                );
            }
            Expr::Dot(_) => (dot.clone(), &[]),
            Expr::Field(_, path) => (dot.clone(), path),
            Expr::Variable(_, name, path) => (self.variable(name)?.clone(), path),
            Expr::Chain(_, inner, path) => (self.expression(inner, dot, &[], None)?, path),
            Expr::Pipe(_, pipe) => (self.pipe(pipe, dot)?, &[]),
            Expr::String(_, text) => {
                self.budget.hold(text.len())?;
                (Value::text(&**text), &[])
            }
            Expr::Number(_, Number::Int(number)) => (Value::int(*number), &[]),
            Expr::Number(_, Number::Float(number)) => (Value::Float(*number), &[]),
            Expr::Number(_, Number::Uint(_)) => return Err(failure()),
            Expr::Bool(_, flag) => (Value::Bool(*flag), &[]),
            Expr::Nil(_) => (Value::Nil, &[]),
        };
        for (at, name) in path.iter().enumerate() {
            self.budget.work(STEPS_PER_EXPRESSION + name.len())?;
            let is_last = at + 1 == path.len();
            value = match &value {
                // What is absent has absent fields, but a null has none.
                Value::Nil => return Ok(Value::Nil),
                Value::Map(fields, _) => match fields.borrow().get(name) {
                    Some(Value::Nil) if !is_last => return Err(failure()),
                    found => found.cloned().unwrap_or(Value::Nil),
                },
                Value::Version(version) if is_last => {
                    let values = self.arguments(arguments, dot, piped)?;
                    return version.method(name, &values, self.budget);
                }
                Value::Version(version) => version.method(name, &[], self.budget)?,
                _ => return Err(failure()),
            };
        }
        match arguments.is_empty() && piped.is_none() {
            true => Ok(value),
            false => Err(failure()),
        }
    }

    fn arguments(
        &mut self,
        arguments: &[Expr],
        dot: &Value,
        piped: Option<Value>,
    ) -> Result<Vec<Value>> {
        let written = arguments
            .iter()
            .map(|argument| self.expression(argument, dot, &[], None));
        written.chain(piped.map(Ok)).collect()
    }

    /// `and` and `or` evaluate no more than they must.
    fn first_that_is(
        &mut self,
        wanted: bool,
        arguments: &[Expr],
        dot: &Value,
        piped: Option<Value>,
    ) -> Result<Value> {
        let mut last = None;
        for argument in arguments {
            let value = self.expression(argument, dot, &[], None)?;
            if value.is_true() == wanted {
                return Ok(value);
            }
            last = Some(value);
        }
        piped.or(last).ok_or_else(failure)
    }
}
