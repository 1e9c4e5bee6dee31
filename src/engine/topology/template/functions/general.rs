//! Go's own functions, and Sprig's that take any value.

use std::cmp::Ordering;

use super::super::print::{show, sprint, sprintf};
use super::{Call, Function, Result, Value, failure, flag, text};

pub const FUNCTIONS: &[Function] = &[
    ("not empty", Some(1), |call| flag(!call.any(0)?.is_true())),
    ("len", Some(1), |call| {
        Ok(Value::int(call.any(0)?.length().ok_or_else(failure)? as i64))
    }),
    ("index", None, |call| {
        let start = Some(call.any(0)?).filter(|start| **start != Value::Nil);
        call.after(0)
            .iter()
            .try_fold(start.ok_or_else(failure)?.clone(), index)
    }),
    ("eq", None, |call| {
        call.any(1)?;
        for other in call.after(0) {
            if is_equal(call.any(0)?, other)? {
                return flag(true);
            }
        }
        flag(false)
    }),
    ("ne", Some(2), |call| {
        flag(!is_equal(call.any(0)?, call.any(1)?)?)
    }),
    ("lt", Some(2), |call| flag(order(call)?.is_lt())),
    ("le", Some(2), |call| flag(order(call)?.is_le())),
    ("gt", Some(2), |call| flag(order(call)?.is_gt())),
    ("ge", Some(2), |call| flag(order(call)?.is_ge())),
    ("print", None, |call| text(sprint(call.values))),
    ("println", None, |call| {
        text(call.values.iter().map(show).collect::<Vec<_>>().join(" ") + "\n")
    }),
    ("printf", None, |call| {
        text(sprintf(call.text(0)?, call.after(0), call.run.budget)?)
    }),
    ("html", None, |call| {
        text(gotmpl::html_escape(&as_printed(call)))
    }),
    ("js", None, |call| {
        text(gotmpl::js_escape(&as_printed(call)))
    }),
    ("urlquery", None, |call| {
        text(gotmpl::url_encode(&as_printed(call)))
    }),
    // No variable holds a function to call.
    ("fail call", None, |_| Err(failure())),
    ("hello", Some(0), |_| text("Hello!")),
    ("toString", Some(1), |call| text(show(call.any(0)?))),
    ("default", None, |call| {
        let given = call.values.get(1).filter(|given| given.is_true());
        Ok(given.unwrap_or(call.any(0)?).clone())
    }),
    ("coalesce", None, |call| {
        let found = call.values.iter().find(|value| value.is_true());
        Ok(found.cloned().unwrap_or(Value::Nil))
    }),
    ("all", None, |call| {
        flag(call.values.iter().all(Value::is_true))
    }),
    ("any", None, |call| {
        flag(call.values.iter().any(Value::is_true))
    }),
    ("ternary", Some(3), |call| match call.any(2)? {
        Value::Bool(first) => call.any(usize::from(!first)).cloned(),
        _ => Err(call.mismatch(2, "bool")),
    }),
    ("deepEqual", Some(2), |call| {
        flag(call.any(0)? == call.any(1)?)
    }),
    ("deepCopy mustDeepCopy", Some(1), |call| {
        match call.any(0)? {
            Value::Nil => Err(failure()),
            value => deep_copy(value, call),
        }
    }),
    ("kindOf", Some(1), |call| text(call.any(0)?.kind())),
    ("kindIs", Some(2), |call| {
        flag(call.text(0)? == call.any(1)?.kind())
    }),
    ("typeOf", Some(1), |call| text(call.any(0)?.type_name())),
    ("typeIs", Some(2), |call| {
        flag(call.text(0)? == call.any(1)?.type_name())
    }),
    ("typeIsLike", Some(2), |call| {
        let (wanted, name) = (call.text(0)?, call.any(1)?.type_name());
        flag(name == wanted || name.strip_prefix('*') == Some(wanted))
    }),
];

fn index(value: Value, key: &Value) -> Result<Value> {
    let found = match (&value, key) {
        (Value::Map(fields, entries), Value::Text(key)) => {
            let absent = if *entries == "string" {
                Value::text("")
            } else {
                Value::Nil
            };
            Some(fields.borrow().get(&**key).cloned().unwrap_or(absent))
        }
        (Value::Text(text), Value::Int(at, _)) => {
            let byte = text.as_bytes().get(*at as usize);
            byte.map(|byte| Value::Int((*byte).into(), "uint8"))
        }
        (_, Value::Int(at, _)) => value
            .as_list()
            .and_then(|entries| entries.get(*at as usize).cloned()),
        _ => None,
    };
    found.ok_or_else(failure)
}

fn is_equal(left: &Value, right: &Value) -> Result<bool> {
    match (left, right) {
        (Value::Nil, other) | (other, Value::Nil) => {
            Ok(matches!(other, Value::Nil | Value::List(None, _)))
        }
        (Value::Bool(left), Value::Bool(right)) => Ok(left == right),
        (Value::Version(left), Value::Version(right)) => Ok(std::rc::Rc::ptr_eq(left, right)),
        _ => compare(left, right).map(Ordering::is_eq),
    }
}

fn order(call: Call) -> Result<Ordering> {
    compare(call.any(0)?, call.any(1)?)
}

fn compare(left: &Value, right: &Value) -> Result<Ordering> {
    match (left, right) {
        (Value::Int(left, _), Value::Int(right, _)) => Ok(left.cmp(right)),
        // Go takes "greater" to be "neither less nor equal".
        (Value::Float(left), Value::Float(right)) => {
            Ok(left.partial_cmp(right).unwrap_or(Ordering::Greater))
        }
        (Value::Text(left), Value::Text(right)) => Ok(left.cmp(right)),
        _ => Err(failure()),
    }
}

/// The arguments as an action would print them.
fn as_printed(call: Call) -> String {
    let printable = |value: &Value| match value {
        Value::Nil => Value::text("<no value>"),
        _ => value.clone(),
    };
    sprint(&call.values.iter().map(printable).collect::<Vec<_>>())
}

fn deep_copy(value: &Value, call: Call) -> Result<Value> {
    match value {
        Value::List(Some(entries), name) => {
            call.reserve(1, value.own_bytes())?;
            let copies = entries.iter().map(|entry| deep_copy(entry, call));
            Ok(Value::List(Some(copies.collect::<Result<_>>()?), name))
        }
        Value::Map(fields, name) => {
            call.reserve(1, value.own_bytes())?;
            let copy =
                |(key, field): (&smol_str::SmolStr, _)| Ok((key.clone(), deep_copy(field, call)?));
            Ok(Value::map(
                fields
                    .borrow()
                    .iter()
                    .map(copy)
                    .collect::<Result<Vec<_>>>()?,
                name,
            ))
        }
        _ => Ok(value.clone()),
    }
}
