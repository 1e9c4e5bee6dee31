//! Sprig's arithmetic, which takes any value and reads what is no number as 0.

use rust_decimal::{Decimal, RoundingStrategy};

use super::super::print::show;
use super::{Call, Function, Result, Value, failure, text, unsupported};
use crate::engine::model::yaml::scalar;

pub const FUNCTIONS: &[Function] = &[
    ("int", Some(1), |call| Ok(Value::int(integer(call.any(0)?)))),
    ("int64", Some(1), |call| {
        Ok(Value::int64(integer(call.any(0)?)))
    }),
    ("float64", Some(1), |call| {
        Ok(Value::Float(float(call.any(0)?)))
    }),
    ("atoi", Some(1), |call| {
        Ok(Value::int(call.text(0)?.parse().unwrap_or(0)))
    }),
    ("toDecimal", Some(1), |call| {
        Ok(Value::int64(
            i64::from_str_radix(&show(call.any(0)?), 8).unwrap_or(0),
        ))
    }),
    ("add1", Some(1), |call| {
        Ok(Value::int64(integer(call.any(0)?).wrapping_add(1)))
    }),
    ("add", None, |call| {
        Ok(Value::int64(
            call.values.iter().map(integer).fold(0, i64::wrapping_add),
        ))
    }),
    ("sub", Some(2), |call| {
        integers(call, |a, b| Some(a.wrapping_sub(b)))
    }),
    ("mul", None, |call| {
        integers(call, |a, b| Some(a.wrapping_mul(b)))
    }),
    ("div", Some(2), |call| {
        integers(call, |a, b| (b != 0).then(|| a.wrapping_div(b)))
    }),
    ("mod", Some(2), |call| {
        integers(call, |a, b| (b != 0).then(|| a.wrapping_rem(b)))
    }),
    ("max biggest", None, |call| {
        integers(call, |a, b| Some(a.max(b)))
    }),
    ("min", None, |call| integers(call, |a, b| Some(a.min(b)))),
    ("add1f", Some(1), |call| {
        decimals(&Value::int(1), call.values, call, Decimal::checked_add)
    }),
    ("addf", None, |call| {
        decimals(&Value::int(0), call.values, call, Decimal::checked_add)
    }),
    ("subf", None, |call| {
        decimals(call.any(0)?, call.after(0), call, Decimal::checked_sub)
    }),
    ("mulf", None, |call| {
        // A product too small for the type has lost digits that Go keeps.
        let is_exact = |product: &Decimal| {
            product.scale() < Decimal::MAX_SCALE || product.mantissa().abs() > 10i128.pow(20)
        };
        decimals(call.any(0)?, call.after(0), call, |a, b| {
            a.checked_mul(b).filter(is_exact)
        })
    }),
    ("divf", None, |call| {
        if call.after(0).iter().any(|divisor| float(divisor) == 0.0) {
            return Err(failure());
        }
        let rounded = |quotient: Decimal| {
            quotient.round_dp_with_strategy(16, RoundingStrategy::MidpointAwayFromZero)
        };
        decimals(call.any(0)?, call.after(0), call, |a, b| {
            a.checked_div(b).map(rounded)
        })
    }),
    ("maxf", None, |call| {
        Ok(Value::Float(
            call.after(0)
                .iter()
                .map(float)
                .fold(float(call.any(0)?), f64::max),
        ))
    }),
    ("minf", None, |call| {
        Ok(Value::Float(
            call.after(0)
                .iter()
                .map(float)
                .fold(float(call.any(0)?), f64::min),
        ))
    }),
    ("ceil", Some(1), |call| {
        Ok(Value::Float(float(call.any(0)?).ceil()))
    }),
    ("floor", Some(1), |call| {
        Ok(Value::Float(float(call.any(0)?).floor()))
    }),
    ("round", None, |call| {
        let threshold = call.each(2, Call::float)?.first().copied().unwrap_or(0.5);
        let scale = 10f64.powi(call.int(1)?.clamp(-400, 400) as i32);
        let scaled = float(call.any(0)?) * scale;
        let whole = if scaled.fract() >= threshold {
            scaled.ceil()
        } else {
            scaled.floor()
        };
        Ok(Value::Float(whole / scale))
    }),
    ("until", Some(1), |call| {
        sequence(0, call.int(0)?, call.int(0)?.signum(), call)
    }),
    ("untilStep", Some(3), |call| {
        sequence(call.int(0)?, call.int(1)?, call.int(2)?, call)
    }),
    ("seq", None, |call| {
        let (start, step, end) = match call.each(0, Call::int)?[..] {
            [end] => (1, None, end),
            [start, end] => (start, None, end),
            [start, step, end] => (start, Some(step), end),
            _ => return text(""),
        };
        let direction = if end < start { -1 } else { 1 };
        let numbers = sequence(
            start,
            end.wrapping_add(direction),
            step.unwrap_or(direction),
            call,
        )?;
        text(show(&numbers).trim_matches(['[', ']']))
    }),
    ("duration", Some(1), |call| {
        let seconds = match call.any(0)? {
            Value::Int(seconds, "int64") => *seconds,
            value => value
                .as_text()
                .and_then(|text| text.parse().ok())
                .unwrap_or(0),
        };
        seconds
            .checked_mul(1_000_000_000)
            .ok_or_else(|| unsupported("so long a duration"))?;
        let (sign, seconds) = (if seconds < 0 { "-" } else { "" }, seconds.abs());
        text(match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
            (0, 0, seconds) => format!("{sign}{seconds}s"),
            (0, minutes, seconds) => format!("{sign}{minutes}m{seconds}s"),
            (hours, minutes, seconds) => format!("{sign}{hours}h{minutes}m{seconds}s"),
        })
    }),
];

/// A text may have a base, as in `010` or `0x10`, and loses its decimals.
pub fn integer(value: &Value) -> i64 {
    match value {
        Value::Bool(flag) => i64::from(*flag),
        Value::Int(number, _) => *number,
        Value::Float(number) => *number as i64,
        Value::Text(text) => {
            let is_decimal = |digits: &str| digits.bytes().all(|digit| digit.is_ascii_digit());
            let parts = text.split_once('.');
            let whole = parts.filter(|(whole, decimals)| {
                is_decimal(whole.trim_start_matches(['+', '-'])) && is_decimal(decimals)
            });
            let number = scalar::integer(whole.map_or(text, |(whole, _)| whole));
            number.and_then(|number| number.as_i64()).unwrap_or(0)
        }
        _ => 0,
    }
}

fn float(value: &Value) -> f64 {
    match value {
        Value::Float(number) => *number,
        Value::Text(text) => text.parse().unwrap_or(0.0),
        _ => integer(value) as f64,
    }
}

fn integers(call: Call, combine: fn(i64, i64) -> Option<i64>) -> Result<Value> {
    let result = call
        .after(0)
        .iter()
        .map(integer)
        .try_fold(integer(call.any(0)?), combine);
    result.map(Value::int64).ok_or_else(failure)
}

/// Sprig computes in decimal, so that 0.1 and 0.2 make 0.3.
fn decimals(
    first: &Value,
    rest: &[Value],
    call: Call,
    combine: impl Fn(Decimal, Decimal) -> Option<Decimal>,
) -> Result<Value> {
    call.run.budget.work(100 * call.values.len())?;
    let read = |value| Decimal::from_str_exact(&float(value).to_string()).ok();
    let result = read(first).and_then(|first| {
        rest.iter()
            .try_fold(first, |sum, next| combine(sum, read(next)?))
    });
    let result = result.and_then(|result| result.normalize().to_string().parse().ok());
    result
        .map(Value::Float)
        .ok_or_else(|| unsupported("arithmetic on more than 28 digits"))
}

fn sequence(start: i64, stop: i64, step: i64, call: Call) -> Result<Value> {
    let count = match (stop.cmp(&start) as i64) == step.signum() && step != 0 {
        true => stop.abs_diff(start).div_ceil(step.unsigned_abs()) as usize,
        false => 0,
    };
    call.reserve(count, 2 * size_of::<Value>())?;
    let numbers = (0..count as i64).map(|at| Value::int(start.wrapping_add(at.wrapping_mul(step))));
    Ok(Value::List(Some(numbers.collect()), "int"))
}
