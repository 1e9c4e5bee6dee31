//! One of a CRD's transition rules: CEL that compares `self` with `oldSelf`.

use std::collections::BTreeSet;
use std::sync::Arc;

use cel::common::ast::{Expr, LiteralValue};
use cel::objects::OptionalValue;
use cel::{IdedExpr, Program};
use serde_json::Value;
use smol_str::SmolStr;

use crate::engine::profile::cel::{CelFailure, compile, execute, to_cel};

/// How a field is spelled in CEL where its name is no identifier.
const ESCAPES: [(&str, &str); 4] = [
    ("__dot__", "."),
    ("__dash__", "-"),
    ("__slash__", "/"),
    ("__underscores__", "__"),
];

#[derive(Debug)]
pub struct Transition {
    program: Program,
    /// `oldSelf` is an optional, and the rule applies where there is no old value too.
    pub takes_absent: bool,
    /// The fields that it reads from `oldSelf`, each as the names that lead there.
    pub subjects: Vec<Vec<SmolStr>>,
    /// The escaped names that it selects.
    escaped: BTreeSet<SmolStr>,
    pub message: Option<SmolStr>,
}

impl Transition {
    /// From an entry of `x-kubernetes-validations`, if that is a transition rule.
    pub fn read(entry: &Value) -> Option<Self> {
        let source = entry["rule"]
            .as_str()
            .filter(|rule| rule.contains("oldSelf"))?;
        let rule = Self::compile(source).filter(|rule| !rule.subjects.is_empty())?;
        Some(Self {
            takes_absent: entry["optionalOldSelf"] == true,
            message: entry["message"].as_str().map(Into::into),
            ..rule
        })
    }

    /// Any rule, whether it reads `oldSelf` or not.
    pub(super) fn compile(source: &str) -> Option<Self> {
        let program = compile(source).ok()?;
        let mut reads = Reads::default();
        reads.walk(program.expression(), Vec::new());
        // `has(oldSelf.a) && oldSelf.a.b == 1` is about `a.b`.
        let is_innermost = |chain: &&Vec<SmolStr>| {
            let mut others = reads.chains.iter();
            !others.any(|other| other.len() > chain.len() && other.starts_with(chain))
        };
        let subjects: Vec<_> = reads.chains.iter().filter(is_innermost).cloned().collect();
        Some(Self {
            takes_absent: false,
            subjects,
            escaped: reads.escaped,
            message: None,
            program,
        })
    }

    pub(super) fn expression(&self) -> &IdedExpr {
        self.program.expression()
    }

    /// Whether the API server would refuse. A rule that cannot be run here, such as one that calls
    /// a function of Kubernetes' own, is left to it.
    pub fn is_broken(&self, old: Value, new: Value) -> bool {
        let convert = |mut value: Value| {
            self.add_escaped_names(&mut value);
            to_cel(&value)
        };
        let old = match (self.takes_absent, old) {
            (false, old) => convert(old),
            (true, Value::Null) => cel::Value::Opaque(Arc::new(OptionalValue::none())),
            (true, old) => cel::Value::Opaque(Arc::new(OptionalValue::of(convert(old)))),
        };
        matches!(
            execute(&self.program, [("oldSelf", old), ("self", convert(new))]),
            Ok(Value::Bool(false)) | Err(CelFailure::AbsentField(_))
        )
    }

    fn add_escaped_names(&self, value: &mut Value) {
        match value {
            _ if self.escaped.is_empty() => {}
            Value::Array(entries) => entries
                .iter_mut()
                .for_each(|entry| self.add_escaped_names(entry)),
            Value::Object(fields) => {
                fields
                    .values_mut()
                    .for_each(|field| self.add_escaped_names(field));
                for name in &self.escaped {
                    if let Some(field) = fields.remove(unescape(name).as_str()) {
                        fields.insert(name.to_string(), field);
                    }
                }
            }
            _ => {}
        }
    }
}

#[derive(Default)]
struct Reads {
    chains: BTreeSet<Vec<SmolStr>>,
    escaped: BTreeSet<SmolStr>,
}

impl Reads {
    /// `chain` holds the names that are selected from `node`, one after the other.
    fn walk(&mut self, node: &IdedExpr, mut chain: Vec<SmolStr>) {
        if let Some((operand, name)) = selection(&node.expr) {
            let plain = unescape(name);
            if plain != name {
                self.escaped.insert(name.into());
            }
            chain.insert(0, plain);
            return self.walk(operand, chain);
        }
        let operands: Vec<&IdedExpr> = match &node.expr {
            Expr::Ident(name) if name == "oldSelf" => {
                self.chains.insert(chain);
                return;
            }
            Expr::Call(call) => call
                .target
                .as_deref()
                .into_iter()
                .chain(&call.args)
                .collect(),
            Expr::Comprehension(each) => vec![&each.iter_range, &each.loop_step],
            Expr::List(list) => list.elements.iter().collect(),
            _ => Vec::new(),
        };
        for operand in operands {
            self.walk(operand, Vec::new());
        }
    }
}

/// `operand.name` or `operand.?name`.
fn selection(expression: &Expr) -> Option<(&IdedExpr, &str)> {
    match expression {
        Expr::Select(select) => Some((&select.operand, &select.field)),
        Expr::Call(call) if call.func_name == "_?._" => match &call.args.get(1)?.expr {
            Expr::Literal(LiteralValue::String(name)) => Some((&call.args[0], name)),
            _ => None,
        },
        _ => None,
    }
}

fn unescape(name: &str) -> SmolStr {
    let reserved_word = name
        .strip_prefix("__")
        .and_then(|rest| rest.strip_suffix("__"));
    let restore = |name: String, (escape, plain): &(&str, &str)| name.replace(escape, plain);
    match reserved_word {
        Some(word) if !word.contains('_') => word.into(),
        _ => ESCAPES.iter().fold(name.to_owned(), restore).into(),
    }
}
