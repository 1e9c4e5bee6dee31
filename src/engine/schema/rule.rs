//! A schema's CEL rule on one value. The interpreter has no limit on cost, so the most that a rule
//! can cost is worked out from its shape and the value's, and paid beforehand.

use cel::IdedExpr;
use cel::common::ast::{EntryExpr, Expr, LiteralValue};
use serde_json::Value;

use super::Patterns;
use super::transition::Transition;
use crate::engine::model::budget::{Budget, OverBudget, footprint};

/// Cluster API accepts no longer one.
const LONGEST: usize = 4096;
const STEPS_PER_EXPRESSION: f64 = 15.0;

pub struct CelRule {
    rule: Transition,
    _memory: Budget,
}

impl CelRule {
    /// `None` for one that cannot be run here.
    pub fn compile(source: &str, budget: &Budget) -> Result<Option<Self>, OverBudget> {
        if source.len() > LONGEST {
            return Ok(None);
        }
        let memory = budget.share();
        memory.work(20_000 + 2_000 * source.len())?;
        memory.hold(256 * source.len())?;
        Ok(Transition::compile(source).map(|rule| Self {
            rule,
            _memory: memory,
        }))
    }

    pub fn refuses(
        &self,
        value: &Value,
        patterns: &Patterns,
        budget: &Budget,
    ) -> Result<bool, OverBudget> {
        let mut estimate = Estimate {
            levels: Vec::new(),
            variables: Vec::new(),
            patterns,
            budget,
        };
        estimate.measure(value, 0);
        estimate.variables.push(("self", estimate.level(0)));
        let Some((size, steps)) = estimate.of(self.rule.expression()) else {
            return Ok(false);
        };
        let running = budget.share();
        running.work(steps as usize)?;
        running.hold((size.bytes + 2.0 * estimate.level(0).bytes) as usize)?;
        Ok(self.rule.is_broken(Value::Null, value.clone()))
    }
}

/// The most that a value can have. Floats do not overflow.
#[derive(Clone, Copy, Default)]
struct Size {
    /// In it, or in any list or map within it.
    entries: f64,
    bytes: f64,
    /// How deep in `self` it lies, if it is a part of that.
    depth: Option<usize>,
}

struct Estimate<'a> {
    /// The largest values at each depth of `self`.
    levels: Vec<Size>,
    variables: Vec<(&'a str, Size)>,
    patterns: &'a Patterns,
    budget: &'a Budget,
}

impl<'a> Estimate<'a> {
    /// Returns the entries of the longest list or map in `value`.
    fn measure(&mut self, value: &Value, depth: usize) -> f64 {
        if self.levels.len() == depth {
            self.levels.push(Size {
                depth: Some(depth),
                ..Size::default()
            });
        }
        let fields = value.as_object().into_iter().flatten();
        // A loop over a map gives its keys.
        let longest_key = fields.clone().map(|(key, _)| key.len()).max().unwrap_or(0);
        let inner = value
            .as_array()
            .into_iter()
            .flatten()
            .chain(fields.map(|(_, field)| field));
        let count = inner.clone().count() as f64;
        let entries = inner.fold(count, |most, entry| {
            most.max(self.measure(entry, depth + 1))
        });
        if let Some(below) = self.levels.get_mut(depth + 1) {
            below.bytes = below.bytes.max(longest_key as f64);
        }
        let level = &mut self.levels[depth];
        level.entries = level.entries.max(entries);
        level.bytes = level.bytes.max(footprint(value) as f64);
        entries
    }

    fn level(&self, depth: usize) -> Size {
        self.levels.get(depth).copied().unwrap_or_default()
    }

    fn part_of(&self, whole: Size) -> Size {
        whole.depth.map_or(whole, |depth| self.level(depth + 1))
    }

    /// Its size and its steps, or `None` if it has a pattern whose cost is not known.
    fn of(&mut self, node: &'a IdedExpr) -> Option<(Size, f64)> {
        let (size, steps) = match &node.expr {
            Expr::Ident(name) => {
                let known = self.variables.iter().rfind(|(known, _)| known == name);
                (known.map_or_else(Size::default, |(_, size)| *size), 0.0)
            }
            Expr::Literal(LiteralValue::String(text)) => (
                Size {
                    bytes: text.len() as f64,
                    ..Size::default()
                },
                0.0,
            ),
            Expr::Literal(LiteralValue::Bytes(_)) | Expr::Struct(_) => return None,
            Expr::Literal(_) | Expr::Unspecified => Default::default(),
            Expr::Select(select) => {
                let (whole, steps) = self.of(&select.operand)?;
                (self.part_of(whole), steps)
            }
            Expr::Call(call) => {
                let (size, steps) =
                    self.together(call.target.as_deref().into_iter().chain(&call.args))?;
                match (
                    call.func_name.as_str(),
                    call.args.last().map(|last| &last.expr),
                ) {
                    ("matches", Some(Expr::Literal(LiteralValue::String(source)))) => {
                        // The interpreter compiles it for each call, with Unicode's larger classes.
                        let pattern = self.patterns.get(source, self.budget).ok()?.ok()?;
                        let classes = if source.contains(['\\', '?']) {
                            2_000.0
                        } else {
                            200.0
                        };
                        (
                            Size::default(),
                            steps
                                + 5_000.0
                                + pattern.steps_per_byte() as f64 * (classes + size.bytes),
                        )
                    }
                    ("matches", _) => return None,
                    (
                        "_==_" | "_!=_" | "_<_" | "_<=_" | "_>_" | "_>=_" | "_&&_" | "_||_" | "!_"
                        | "@in" | "size",
                        _,
                    ) => (Size::default(), steps),
                    _ => (size, steps),
                }
            }
            Expr::List(list) => self.together(&list.elements)?,
            Expr::Map(map) => {
                self.together(map.entries.iter().flat_map(|entry| match &entry.expr {
                    EntryExpr::MapEntry(entry) => [&entry.key, &entry.value],
                    EntryExpr::StructField(field) => [&field.value; 2],
                }))?
            }
            Expr::Comprehension(each) => {
                let (range, steps) = self.of(&each.iter_range)?;
                let outer = self.variables.len();
                let names = [&each.iter_var].into_iter().chain(&each.iter_var2);
                let entry = self.part_of(range);
                self.variables
                    .extend(names.map(|name| (name.as_str(), entry)));
                self.variables.push((&each.accu_var, Size::default()));
                let (added, each_time) = self.together([&each.loop_cond, &each.loop_step])?;
                self.variables.truncate(outer);
                let builds_list = matches!(each.accu_init.expr, Expr::List(_) | Expr::Map(_));
                let size = Size {
                    entries: range.entries.max(added.entries),
                    bytes: range.entries * added.bytes,
                    depth: None,
                };
                let size = if builds_list { size } else { Size::default() };
                (
                    size,
                    steps + range.entries * (each_time + size.bytes / 32.0),
                )
            }
        };
        Some((size, steps + STEPS_PER_EXPRESSION))
    }

    /// A value that is made of all these, and the steps to compute and to read them.
    fn together(&mut self, nodes: impl IntoIterator<Item = &'a IdedExpr>) -> Option<(Size, f64)> {
        nodes
            .into_iter()
            .try_fold((Size::default(), 0.0), |(sum, total), node| {
                let (size, steps) = self.of(node)?;
                let sum = Size {
                    entries: sum.entries + size.entries.max(1.0),
                    bytes: sum.bytes + size.bytes + 32.0,
                    depth: None,
                };
                Some((sum, total + steps + size.bytes / 16.0))
            })
    }
}
