//! The work and memory that one review may spend on what users wrote: templates, schemas, values.
//!
//! Work is counted in steps of about ten nanoseconds, so that the same input always gets the same
//! answer. Whatever can cost more than its arguments' size pays before it runs.

use std::cell::Cell;
use std::rc::Rc;

use serde_json::Value;

const STEPS: usize = 30_000_000;
const BYTES: usize = 32 << 20;
/// Allocating, filling and freeing this much takes a step.
const BYTES_PER_STEP: usize = 32;

/// Which limit was reached.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OverBudget {
    Review,
    /// The limit of a share that [`Budget::capped`] made.
    Cap,
}

/// A share in a review's budget. The memory that it holds is given back when it is dropped.
pub struct Budget {
    review: Rc<Allowance>,
    cap: Allowance,
    held: Cell<usize>,
}

struct Allowance {
    steps: Cell<usize>,
    bytes: Cell<usize>,
}

impl Allowance {
    fn new(steps: usize, bytes: usize) -> Self {
        Self {
            steps: steps.into(),
            bytes: bytes.into(),
        }
    }
}

impl Budget {
    pub fn for_review() -> Self {
        Self::of(STEPS, BYTES)
    }

    /// For what no tenant has written.
    pub fn unlimited() -> Self {
        Self::of(usize::MAX, usize::MAX)
    }

    fn of(steps: usize, bytes: usize) -> Self {
        Self {
            review: Allowance::new(steps, bytes).into(),
            cap: Allowance::new(usize::MAX, usize::MAX),
            held: 0.into(),
        }
    }

    pub fn share(&self) -> Self {
        self.capped(usize::MAX, usize::MAX)
    }

    /// A share that may use only this much of what is left.
    pub fn capped(&self, steps: usize, bytes: usize) -> Self {
        Self {
            review: self.review.clone(),
            cap: Allowance::new(steps, bytes),
            held: 0.into(),
        }
    }

    /// Adds to the review's work, so that a larger fleet gets more.
    pub fn grant(&self, steps: usize) {
        self.review.steps.update(|left| left + steps);
    }

    pub fn work(&self, steps: usize) -> Result<(), OverBudget> {
        take(&self.cap.steps, &self.review.steps, steps)
    }

    /// Pays for allocating `bytes`, and counts them until this share is dropped.
    pub fn hold(&self, bytes: usize) -> Result<(), OverBudget> {
        self.work(bytes / BYTES_PER_STEP)?;
        take(&self.cap.bytes, &self.review.bytes, bytes)?;
        self.held.update(|held| held + bytes);
        Ok(())
    }

    /// Pays for a copy of `value`, and makes it.
    pub fn copy(&self, value: &Value) -> Result<Value, OverBudget> {
        self.hold(footprint(value)).map(|()| value.clone())
    }

    /// Pays for hashing or comparing `value`.
    pub fn read(&self, value: &Value) -> Result<(), OverBudget> {
        self.work(1 + footprint(value) / BYTES_PER_STEP)
    }

    /// Whether remembered results should go, to leave room for new ones.
    pub fn is_short_of_memory(&self) -> bool {
        self.review.bytes.get() < BYTES * 3 / 4
    }
}

fn take(cap: &Cell<usize>, review: &Cell<usize>, amount: usize) -> Result<(), OverBudget> {
    let in_cap = cap.get().checked_sub(amount).ok_or(OverBudget::Cap)?;
    review.set(review.get().checked_sub(amount).ok_or(OverBudget::Review)?);
    cap.set(in_cap);
    Ok(())
}

impl Drop for Budget {
    fn drop(&mut self) {
        self.review.bytes.update(|left| left + self.held.get());
    }
}

/// A map's smallest allocation, which has room for eleven fields.
pub const MAP_BYTES: usize = 640;
/// One value in a list that has grown by doubling.
pub const ENTRY_BYTES: usize = 2 * size_of::<Value>();

/// About how many bytes `value` takes.
pub fn footprint(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len() + 16,
        Value::Array(entries) => entries
            .iter()
            .map(|entry| ENTRY_BYTES + footprint(entry))
            .sum(),
        Value::Object(fields) => {
            let sizes = fields
                .iter()
                .map(|(key, field)| key.len() + footprint(field));
            // The nodes of a map that was filled in order are half empty.
            MAP_BYTES * fields.len().div_ceil(6) + sizes.sum::<usize>()
        }
        _ => 0,
    }
}

/// The most that the values in a JSON or YAML text can take, but for aliases.
pub fn footprint_of_text(text: &str) -> usize {
    let cost = |byte| match byte {
        b':' | b'?' | b'{' => MAP_BYTES,
        b'[' | b'-' => 2 * ENTRY_BYTES,
        b',' => ENTRY_BYTES + 48,
        _ => 2,
    };
    text.bytes().map(cost).sum()
}
