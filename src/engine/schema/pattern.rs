//! Go's regular expressions, which schemas and templates both use.
//!
//! They run on the one engine whose cost is known beforehand: its states times the text's length.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashMap;
use regex_automata::Input;
use regex_automata::nfa::thompson::{self, pikevm};
use regex_automata::util::captures::Captures;

use crate::engine::model::budget::{Budget, OverBudget};

const MOST_BYTES: usize = 128 << 10;
const MOST_GROUPS: usize = 32;
const MOST_KEPT: usize = 32;

#[derive(Clone, Copy)]
pub enum BadPattern {
    /// Go refuses it too.
    Invalid,
    /// Go may accept it.
    Unsupported,
}

pub type Compiled = Result<Rc<Pattern>, BadPattern>;

pub struct Pattern {
    engine: pikevm::PikeVM,
    scratch: RefCell<pikevm::Cache>,
    /// The cost of one byte of text.
    steps: usize,
    _memory: Budget,
}

/// The patterns that one review has compiled. A fleet's clusters share a few.
#[derive(Default)]
pub struct Patterns(RefCell<HashMap<String, Compiled>>);

impl Patterns {
    pub fn get(&self, source: &str, budget: &Budget) -> Result<Compiled, OverBudget> {
        budget.work(source.len())?;
        let mut kept = self.0.borrow_mut();
        if let Some(known) = kept.get(source) {
            return Ok(known.clone());
        }
        if kept.len() >= MOST_KEPT || budget.is_short_of_memory() {
            kept.clear();
        }
        let compiled = Pattern::compile(source, budget)?;
        kept.insert(source.into(), compiled.clone());
        Ok(compiled)
    }
}

impl Pattern {
    fn compile(source: &str, budget: &Budget) -> Result<Compiled, OverBudget> {
        let marks = ["\\p", "\\P", "\\x", "\\W", "\\D", "\\S", "[:^"];
        let wide_classes = marks.map(|mark| source.matches(mark).count());
        let wide_classes =
            wide_classes.iter().sum::<usize>() + source.chars().filter(|c| !c.is_ascii()).count();
        // Ignoring case visits every character of a class.
        let mut flags = source.split("(?").skip(1);
        let ignores_case = flags.any(|rest| rest.chars().take(5).any(|c| c == 'i'));
        let per_class = if ignores_case { 500_000 } else { 20_000 };
        let repeats = if source.contains('{') { 100_000 } else { 0 };
        budget.work(2_000 + 200 * source.len() + wide_classes * per_class + repeats)?;

        let limit = thompson::Config::new().nfa_size_limit(Some(MOST_BYTES));
        let built = pikevm::Builder::new()
            .thompson(limit)
            .build(&respell(source));
        let engine = match built {
            Ok(engine) => engine,
            Err(error) => {
                let cause = std::error::Error::source(&error).map(ToString::to_string);
                let cause = cause.unwrap_or_default();
                let cause = cause.rsplit("error: ").next().unwrap_or_default();
                let shared = [
                    "unclosed group",
                    "unopened group",
                    "unclosed character",
                    "look-around",
                    "backreferences",
                    "class range",
                ];
                return Ok(Err(
                    match shared.iter().any(|words| cause.contains(words))
                        && !source.contains("\\Q")
                    {
                        true => BadPattern::Invalid,
                        false => BadPattern::Unsupported,
                    },
                ));
            }
        };
        let program = engine.get_nfa();
        let (states, groups) = (program.states().len(), program.group_info().all_group_len());
        if groups > MOST_GROUPS {
            return Ok(Err(BadPattern::Unsupported));
        }
        let memory = budget.share();
        memory.hold(program.memory_usage() + states * groups * 32)?;
        Ok(Ok(Rc::new(Self {
            scratch: engine.create_cache().into(),
            steps: 2 + states * (8 + groups) / 12,
            engine,
            _memory: memory,
        })))
    }

    pub fn steps_per_byte(&self) -> usize {
        self.steps
    }

    pub fn is_match(&self, text: &str, budget: &Budget) -> Result<bool, OverBudget> {
        budget.work(self.steps.saturating_mul(text.len() + 1))?;
        Ok(self.engine.is_match(&mut self.scratch.borrow_mut(), text))
    }

    /// The first `most` matches. Each search may read all the text that is left, and pays for that.
    pub fn find(
        &self,
        text: &str,
        most: usize,
        budget: &Budget,
    ) -> Result<Vec<Captures>, OverBudget> {
        let (mut found, mut from, mut last_end) = (Vec::new(), 0, None);
        while found.len() < most && from <= text.len() {
            budget.work(self.steps.saturating_mul(text.len() - from + 1))?;
            let mut groups = self.engine.create_captures();
            budget.hold(128 + 16 * groups.slots().len())?;
            let rest = Input::new(text).range(from..);
            self.engine
                .search(&mut self.scratch.borrow_mut(), &rest, &mut groups);
            let Some(whole) = groups.get_match() else {
                break;
            };
            from = whole.end() + usize::from(whole.is_empty());
            if last_end.replace(whole.end()) != Some(whole.end()) {
                found.push(groups);
            }
        }
        Ok(found)
    }
}

/// Go's `\w` and its like are ASCII, and its classes neither nest nor intersect.
fn respell(source: &str) -> String {
    let (mut spelled, mut rest, mut in_class) = (String::new(), source, false);
    while let Some(next) = rest.chars().next() {
        let length = match next {
            '\\' => 1 + rest[1..].chars().next().map_or(0, char::len_utf8),
            '[' if in_class && rest.starts_with("[:") => {
                let name = &rest[..rest.floor_char_boundary(12)];
                name.find(":]").map_or(1, |end| end + 2)
            }
            '[' if !in_class => ["[^]", "[]", "["]
                .iter()
                .find(|start| rest.starts_with(*start))
                .map_or(1, |start| start.len()),
            _ => next.len_utf8(),
        };
        let token;
        (token, rest) = rest.split_at(length);
        spelled += match (token, in_class) {
            (r"\d", _) => "[0-9]",
            (r"\D", _) => "[^0-9]",
            (r"\w", _) => "[0-9A-Za-z_]",
            (r"\W", _) => "[^0-9A-Za-z_]",
            (r"\s", _) => r"[\t\n\f\r ]",
            (r"\S", _) => r"[^\t\n\f\r ]",
            (r"\b", false) => r"(?-u:\b)",
            (r"\B", false) => r"(?-u:\B)",
            (r"\<", _) => "<",
            (r"\>", _) => ">",
            ("{", false)
                if !rest.starts_with(|c: char| c.is_ascii_digit())
                    && !spelled.ends_with(['p', 'P', 'x']) =>
            {
                r"\{"
            }
            ("[", true) => r"\[",
            ("&", true) => r"\&",
            ("~", true) => r"\~",
            _ => token,
        };
        in_class = if in_class { token != "]" } else { next == '[' };
    }
    spelled
}
