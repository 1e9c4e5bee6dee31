//! What one run of a template may spend. A step is an expression, or 16 bytes of a value.

use std::cell::Cell;
use std::fmt;

use gotmpl::{Result, TemplateError, Value};

const MOST_STEPS: usize = 200_000;
const BYTES_PER_STEP: usize = 16;
/// Values are walked and dropped by recursion.
const MOST_DEPTH: usize = 64;

thread_local! {
    /// A template's functions are given their arguments and nothing else.
    static LEFT: Cell<usize> = const { Cell::new(0) };
}

/// A template's output, which is paid for as it is written.
pub struct PaidText(pub String);

impl fmt::Write for PaidText {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        spend_bytes(text.len()).map_err(|_| fmt::Error)?;
        self.0.push_str(text);
        Ok(())
    }
}

pub fn start() -> PaidText {
    LEFT.set(MOST_STEPS);
    PaidText(String::new())
}

pub fn spend(steps: usize) -> Result<()> {
    LEFT.set(
        LEFT.get()
            .checked_sub(steps)
            .ok_or(TemplateError::RangeIterLimit)?,
    );
    Ok(())
}

pub fn spend_bytes(bytes: usize) -> Result<()> {
    spend(bytes.div_ceil(BYTES_PER_STEP))
}

/// Pays for all of `value`, so that nothing can be built that is too large to walk.
pub fn spend_on(value: &Value, depth: usize) -> Result<()> {
    match value {
        _ if depth > MOST_DEPTH => return Err(TemplateError::RecursionLimit),
        Value::String(text) => spend_bytes(text.len())?,
        Value::List(items) => items.iter().try_for_each(|it| spend_on(it, depth + 1))?,
        Value::Map(fields) => fields.iter().try_for_each(|(key, it)| {
            spend_bytes(key.len()).and_then(|()| spend_on(it, depth + 1))
        })?,
        _ => {}
    }
    spend(1)
}
