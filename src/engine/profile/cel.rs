//! CEL, for the conditions that a path cannot express.

use std::collections::{BTreeSet, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock};

use cel::common::ast::{Expr, LiteralValue};
use cel::objects::{Key, Map, OptionalValue};
use cel::{Context, Env, IdedExpr, Program};
use serde_json::Value;

// The interpreter has no cost limit, so cost is bounded by the shape of what is accepted.
const LONGEST_EXPRESSION: usize = 1000;
const MOST_LOOPS: usize = 3;

const OLD_SPEC: &str = "oldSpec";
const VARIABLES: [&str; 4] = ["metadata", "spec", "status", OLD_SPEC];
const FUNCTIONS: [&str; 11] = [
    "size",
    "contains",
    "startsWith",
    "endsWith",
    "matches",
    "hasValue",
    "value",
    "orValue",
    "int",
    "double",
    "string",
];

static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| Arc::new(Env::stdlib()));

/// An expression over an object's `metadata`, `spec` and `status`, and the spec before an edit.
#[derive(Debug)]
pub struct Cel {
    program: Program,
    /// Converting only these is several times cheaper than converting the object.
    reads: BTreeSet<Read>,
    /// Most expressions ask about fields that few objects have, and give one result for all others.
    without_them: Result<Value, String>,
}

/// A variable, and the fields that lead to what is read of it. With none, it is read whole. There
/// are several only in a chain such as `.?a[?'b']`, to which it is the same which one is absent.
type Read = (&'static str, Vec<String>);

/// How a parent expression uses its operand.
#[derive(Clone, Copy)]
enum Use<'e> {
    Whole,
    Field(&'e str),
    OptionalField(&'e str, &'e Self),
}

impl Use<'_> {
    fn fields(self) -> Vec<String> {
        match self {
            Self::Whole => Vec::new(),
            Self::OptionalField(name, next @ Self::OptionalField(..)) => {
                [vec![name.into()], next.fields()].concat()
            }
            Self::Field(name) | Self::OptionalField(name, _) => vec![name.into()],
        }
    }
}

impl Cel {
    pub fn compile(source: &str) -> Result<Self, String> {
        if source.len() > LONGEST_EXPRESSION {
            return Err(format!(
                "CEL is too costly: longer than {LONGEST_EXPRESSION} characters"
            ));
        }
        let program = compile(source)?;
        let mut survey = Survey::default();
        survey.walk(program.expression(), Use::Whole)?;
        let mut cel = Self {
            reads: survey.reads,
            without_them: Ok(Value::Null),
            program,
        };
        cel.without_them = cel.run(|_| &Value::Null);
        Ok(cel)
    }

    pub fn evaluate(&self, object: &Value, old: &Value) -> Result<Value, String> {
        let section = |variable: &str| match variable {
            OLD_SPEC => &old["spec"],
            _ => &object[variable],
        };
        let is_absent = |(variable, fields): &Read| {
            let found = fields.iter().try_fold(section(variable), |value, name| {
                (value.is_object() || value.is_null()).then(|| &value[name])
            });
            found.is_some_and(Value::is_null)
        };
        match self.reads.iter().all(is_absent) {
            true => self.without_them.clone(),
            false => self.run(section),
        }
    }

    fn run<'v>(&self, section: impl Fn(&str) -> &'v Value) -> Result<Value, String> {
        let variables = VARIABLES.into_iter().filter_map(|variable| {
            let reads = self.reads.iter().filter(|(name, _)| *name == variable);
            let wanted: Vec<_> = reads.map(|(_, fields)| fields.first()).collect();
            (!wanted.is_empty()).then(|| {
                let fields = section(variable).as_object().into_iter().flatten();
                let fields = fields
                    .filter(|(name, _)| wanted.contains(&None) || wanted.contains(&Some(name)));
                (variable, map_to_cel(fields))
            })
        });
        execute(&self.program, variables).map_err(|failure| failure.to_string())
    }
}

/// Why an expression has no result. The interpreter's own errors quote values, which may be secret.
#[derive(Debug, thiserror::Error)]
pub enum CelFailure {
    #[error("its CEL reads the absent field {0}")]
    AbsentField(String),
    #[error("its CEL met a value of another type than it expects")]
    Other,
}

pub fn compile(source: &str) -> Result<Program, String> {
    catch_unwind(|| ENV.compile(source))
        .map_err(|_| "CEL does not compile")?
        .map_err(|failure| match failure.errors.first() {
            Some(error) => format!(
                "CEL does not compile: column {}: {}",
                error.pos.1, error.msg
            ),
            None => "CEL does not compile".into(),
        })
}

pub fn execute(
    program: &Program,
    variables: impl IntoIterator<Item = (&'static str, cel::Value)>,
) -> Result<Value, CelFailure> {
    let mut context = Context::with_env(ENV.clone());
    for (name, value) in variables {
        context.add_variable_from_value(name, value);
    }
    match catch_unwind(AssertUnwindSafe(|| program.execute(&context))) {
        Ok(Ok(value)) => Ok(from_cel(&value)),
        Ok(Err(cel::ExecutionError::NoSuchKey(key))) => {
            Err(CelFailure::AbsentField(key.to_string()))
        }
        _ => Err(CelFailure::Other),
    }
}

#[derive(Default)]
struct Survey {
    reads: BTreeSet<Read>,
    loops: usize,
    /// The names that the enclosing loop binds.
    bound: Vec<String>,
}

impl Survey {
    fn walk(&mut self, node: &IdedExpr, used: Use) -> Result<(), String> {
        match &node.expr {
            Expr::Ident(name) if self.bound.contains(name) => {}
            Expr::Ident(name) => {
                let variable = VARIABLES.iter().find(|known| *known == name);
                let variable = variable.ok_or_else(|| {
                    format!("CEL names {name}, but only metadata, spec, status and oldSpec exist")
                })?;
                self.reads.insert((variable, used.fields()));
            }
            Expr::Select(select) => self.walk(&select.operand, Use::Field(&select.field))?,
            Expr::Call(call) => {
                let name = call.func_name.as_str();
                if name.starts_with(char::is_alphabetic) && !FUNCTIONS.contains(&name) {
                    return Err(format!(
                        "CEL calls {name}, which is not one of {}",
                        FUNCTIONS.join(", ")
                    ));
                }
                match (name, call.args.as_slice()) {
                    (
                        "_?._" | "_[?_]",
                        [
                            operand,
                            IdedExpr {
                                expr: Expr::Literal(LiteralValue::String(field)),
                                ..
                            },
                        ],
                    ) => self.walk(operand, Use::OptionalField(field, &used))?,
                    (_, args) => call
                        .target
                        .as_deref()
                        .into_iter()
                        .chain(args)
                        .try_for_each(|arg| self.walk(arg, Use::Whole))?,
                }
            }
            Expr::Comprehension(each) => {
                self.loops += 1;
                if !self.bound.is_empty() || self.loops > MOST_LOOPS {
                    return Err(format!(
                        "CEL is too costly: at most {MOST_LOOPS} loops, and none inside another"
                    ));
                }
                self.walk(&each.iter_range, Use::Whole)?;
                self.bound = [&each.iter_var, &each.accu_var]
                    .into_iter()
                    .chain(&each.iter_var2)
                    .cloned()
                    .collect();
                [
                    &each.accu_init,
                    &each.loop_cond,
                    &each.loop_step,
                    &each.result,
                ]
                .into_iter()
                .try_for_each(|part| self.walk(part, Use::Whole))?;
                self.bound.clear();
            }
            Expr::List(list) => list
                .elements
                .iter()
                .try_for_each(|element| self.walk(element, Use::Whole))?,
            Expr::Map(map) if map.entries.is_empty() => {}
            Expr::Map(_) | Expr::Struct(_) => return Err("CEL may build no map but {}".into()),
            Expr::Literal(_) | Expr::Unspecified => {}
        }
        Ok(())
    }
}

fn map_to_cel<'v>(fields: impl Iterator<Item = (&'v String, &'v Value)>) -> cel::Value {
    let present = fields.filter(|(_, value)| !value.is_null());
    let map: HashMap<_, _> = present
        .map(|(name, value)| (Key::String(Arc::new(name.clone())), to_cel(value)))
        .collect();
    cel::Value::Map(Map { map: Arc::new(map) })
}

/// The crate's own conversion makes counts unsigned, on which `replicas + 1` fails.
pub fn to_cel(value: &Value) -> cel::Value {
    match value {
        Value::Null => cel::Value::Null,
        Value::Bool(flag) => cel::Value::Bool(*flag),
        Value::Number(number) => number.as_i64().map_or_else(
            || cel::Value::Float(number.as_f64().unwrap_or_default()),
            cel::Value::Int,
        ),
        Value::String(text) => cel::Value::String(Arc::new(text.clone())),
        Value::Array(entries) => cel::Value::List(Arc::new(entries.iter().map(to_cel).collect())),
        Value::Object(fields) => map_to_cel(fields.iter()),
    }
}

fn from_cel(value: &cel::Value) -> Value {
    match value {
        cel::Value::Bool(flag) => (*flag).into(),
        cel::Value::Int(number) => (*number).into(),
        cel::Value::UInt(number) => (*number).into(),
        cel::Value::String(text) => text.as_str().into(),
        cel::Value::Float(number) => (*number).into(),
        cel::Value::List(entries) => entries.iter().map(from_cel).collect(),
        cel::Value::Map(fields) => {
            let named = |(key, value): (&Key, _)| match key {
                Key::String(name) => Some((name.to_string(), from_cel(value))),
                _ => None,
            };
            Value::Object(fields.map.iter().filter_map(named).collect())
        }
        other => <&OptionalValue>::try_from(other)
            .ok()
            .and_then(OptionalValue::value)
            .map_or(Value::Null, from_cel),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn expressions_see_the_fields_that_they_read() {
        let object = json!({"spec": {"replicas": 2, "other": 1}, "status": {"nodes": ["a", "b"]}});
        for (source, expected) in [
            ("spec.replicas + 1", json!(3)),
            (
                "spec.?replicas.orValue(0) == size(status.nodes)",
                json!(true),
            ),
            ("size(spec)", json!(2)),
            ("spec.replicas - oldSpec.replicas", json!(1)),
            ("has(metadata.name)", json!(false)),
            ("status.nodes.exists(n, n == 'b')", json!(true)),
            ("status.nodes.filter(n, n == 'b')", json!(["b"])),
            ("spec.?other", json!(1)),
            ("spec.?absent", json!(null)),
        ] {
            assert_eq!(
                Cel::compile(source)
                    .unwrap()
                    .evaluate(&object, &json!({"spec": {"replicas": 1}})),
                Ok(expected),
                "{source}"
            );
        }
    }

    #[test]
    fn the_result_for_absent_fields_is_the_one_that_running_gives() {
        let specs = json!([null, {}, {"a": {}}, {"a": null}, {"a": {"b": null}}, {"a": {"b": 1}},
            {"a": {"c": 1}}, {"a": "text"}, {"a": [1]}, {"a": {"b": {}}}, {"a": {"b": {"c": 2}}}]);
        for source in [
            "spec.?a[?'b'].orValue(0)",
            "spec[?'a'].?b.?c.hasValue()",
            "spec.a.?b.orValue(0)",
            "spec.?a.b.orValue(0)",
            "has(spec.a) && has(spec.a.b)",
            "spec.?a.orValue({}).?b.orValue(0)",
            "size(spec)",
        ] {
            let cel = Cel::compile(source).unwrap();
            for spec in specs.as_array().unwrap() {
                let given = cel.evaluate(&json!({"spec": spec}), &Value::Null);
                let right = cel.run(|_| spec);
                assert_eq!(given, right, "{source} on {spec}");
            }
        }
    }

    #[test]
    fn costly_or_misspelled_expressions_are_refused() {
        for (source, cause) in [
            ("spec.a ==", "does not compile"),
            ("sepc.a", "names sepc"),
            ("spec.a.sort()", "calls sort"),
            ("spec.a.all(x, spec.a.all(y, x == y))", "too costly"),
            (
                "['a'].map(x, x + x).map(x, x + x).map(x, x + x).map(x, x + x)",
                "too costly",
            ),
        ] {
            assert!(
                Cel::compile(source).unwrap_err().contains(cause),
                "{source}"
            );
        }
    }
}
