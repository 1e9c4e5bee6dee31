//! The functions that a template can call: Go's own, and Sprig's as Cluster API offers them.
//!
//! A call pays for the size of its arguments before it runs. A function whose cost can grow faster
//! than that pays for the rest itself, also beforehand.

mod encodings;
mod general;
mod lists;
mod maps;
mod numbers;
mod paths;
mod patterns;
mod semver;
mod text;
mod words;

use std::sync::LazyLock;

use foldhash::HashMap;
use gotmpl::parse::Expr;

use super::run::Run;
use super::value::{ANY, Map, Value, weigh};
use super::{Result, failure, unsupported};
use crate::engine::topology::Fault;
pub use semver::Version;

/// Its names, the number of arguments if that is fixed, and the code.
pub type Function = (&'static str, Option<usize>, fn(Call) -> Result<Value>);

/// These need a clock, a time zone, random numbers or cryptography.
pub const NOT_COMPUTED: &str = "ago durationRound must_date_modify mustDateModify toDate mustToDate \
    unixEpoch randInt shuffle bcrypt htpasswd genPrivateKey derivePassword buildCustomCert genCA \
    genCAWithKey genSelfSignedCert genSelfSignedCertWithKey genSignedCert genSignedCertWithKey \
    encryptAES decryptAES";

/// These look only at the top of their arguments, so a large map costs them no more than a small one.
const SHALLOW: &str = "not len index get hasKey default empty coalesce ternary first last";

pub struct Entry {
    /// `None` for one that is not computed.
    pub function: Option<&'static Function>,
    is_shallow: bool,
}

pub static BY_NAME: LazyLock<HashMap<&str, Entry>> = LazyLock::new(|| {
    let groups = [
        encodings::FUNCTIONS,
        general::FUNCTIONS,
        lists::FUNCTIONS,
        maps::FUNCTIONS,
        numbers::FUNCTIONS,
        paths::FUNCTIONS,
        patterns::FUNCTIONS,
        semver::FUNCTIONS,
        text::FUNCTIONS,
        words::FUNCTIONS,
    ];
    let computed = groups
        .into_iter()
        .flatten()
        .map(|function| (function.0, Some(function)));
    let mut by_name = HashMap::default();
    // `and` and `or` are part of the syntax.
    for (names, function) in computed.chain([(NOT_COMPUTED, None), ("and or", None)]) {
        for name in names.split(' ') {
            let is_shallow = SHALLOW.split(' ').any(|shallow| shallow == name);
            by_name.insert(
                name,
                Entry {
                    function,
                    is_shallow,
                },
            );
        }
    }
    by_name
});

pub fn find(name: &str) -> Option<&'static Entry> {
    BY_NAME.get(name)
}

pub fn call(name: &str, call: Call) -> Result<Value> {
    const STEPS_PER_CALL: usize = 10;
    let (entry, budget) = (find(name).ok_or_else(failure)?, call.run.budget);
    let (_, count, code) = entry.function.ok_or_else(|| unsupported(name))?;
    if count.is_some_and(|count| count != call.values.len()) {
        return Err(failure());
    }
    budget.work(STEPS_PER_CALL)?;
    if entry.is_shallow {
        let keys = call.values.iter().filter_map(Value::as_text);
        budget.work(keys.map(|key| key.len() / 8).sum())?;
        return code(call);
    }
    weigh(call.values, budget)?;
    let result = code(call)?;
    let made = result
        .as_list()
        .filter(|_| !matches!(result, Value::List(_, ANY)));
    budget.hold(
        result.own_bytes()
            + made
                .into_iter()
                .flatten()
                .map(Value::own_bytes)
                .sum::<usize>(),
    )?;
    Ok(result)
}

/// Go converts no argument but a literal number: a number for a text is an error, and so is a
/// float for an integer.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub values: &'a [Value],
    /// The arguments as they are written, without the one that is piped in.
    pub written: &'a [Expr],
    pub run: &'a Run<'a>,
}

impl<'a> Call<'a> {
    fn any(self, at: usize) -> Result<&'a Value> {
        self.values.get(at).ok_or_else(failure)
    }

    fn after(self, at: usize) -> &'a [Value] {
        self.values.get(at + 1..).unwrap_or_default()
    }

    /// The arguments from `first` on, each as `read` gives it.
    fn each<T>(self, first: usize, read: impl Fn(Self, usize) -> Result<T>) -> Result<Vec<T>> {
        (first..self.values.len())
            .map(|at| read(self, at))
            .collect()
    }

    fn text(self, at: usize) -> Result<&'a str> {
        self.any(at)?
            .as_text()
            .ok_or_else(|| self.mismatch(at, "string"))
    }

    fn is_literal(self, at: usize) -> bool {
        matches!(self.written.get(at), Some(Expr::Number(..)))
    }

    fn int(self, at: usize) -> Result<i64> {
        match self.any(at)? {
            Value::Int(number, "int") => Ok(*number),
            Value::Float(number) if self.is_literal(at) && number.fract() == 0.0 => {
                Ok(*number as i64)
            }
            _ => Err(self.mismatch(at, "int")),
        }
    }

    fn float(self, at: usize) -> Result<f64> {
        match self.any(at)? {
            Value::Float(number) => Ok(*number),
            Value::Int(number, _) if self.is_literal(at) => Ok(*number as f64),
            _ => Err(self.mismatch(at, "float64")),
        }
    }

    fn list(self, at: usize) -> Result<&'a [Value]> {
        self.any(at)?
            .as_list()
            .ok_or_else(|| self.mismatch(at, "list"))
    }

    fn map(self, at: usize) -> Result<Map> {
        match self.any(at)? {
            Value::Map(fields, ANY) => Ok(fields.clone()),
            Value::Nil => Ok(Map::default()),
            _ => Err(self.mismatch(at, "map")),
        }
    }

    /// Pays for `count` things of `size` bytes that are about to be made.
    fn reserve(self, count: usize, size: usize) -> Result<()> {
        self.run.budget.work(count)?;
        Ok(self.run.budget.hold(count.saturating_mul(size))?)
    }

    fn mismatch(self, at: usize, expected: &str) -> Fault {
        let got = match &self.values[at] {
            Value::Nil => "nil".into(),
            value => value.type_name(),
        };
        Fault::Fails(format!(
            "has a template that gives {got} to a function that takes {expected}"
        ))
    }
}

fn text(text: impl Into<std::rc::Rc<str>>) -> Result<Value> {
    Ok(Value::text(text))
}

fn flag(flag: bool) -> Result<Value> {
    Ok(Value::Bool(flag))
}

/// A part of `text`. Go would cut a character in two.
fn bytes(text: &str, range: std::ops::Range<usize>) -> Result<&str> {
    text.get(range)
        .ok_or_else(|| unsupported("a cut within a character"))
}
