//! Tests of the whole core. They live in the crate because it has no public interface.

#[path = "../../tests/scenarios/loader.rs"]
mod loader;
mod scenarios;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::change::{Change, User};
use crate::facts::{Facts, ObjectId};
use crate::fleet::Fleet;
use crate::policy::Policy;
use crate::verdict::Decision;
use loader::Request;

fn now() -> Timestamp {
    loader::NOW.parse().unwrap()
}

fn user(name: &str) -> User {
    User {
        username: name.into(),
        groups: Vec::new(),
    }
}

fn facts(object: &Value) -> Option<Facts> {
    Some(Facts::read(
        Policy::defaults().profiles().kind_of(object)?,
        object,
    ))
}

fn fleet<'a>(objects: impl IntoIterator<Item = &'a Value>) -> Fleet {
    let mut fleet = Fleet::default();
    objects
        .into_iter()
        .filter_map(facts)
        .for_each(|facts| fleet.insert(facts));
    fleet
}

/// `None` for a kind that is not guarded.
fn change(request: &Request, name: &str) -> Option<Change> {
    let (Request::Create(object)
    | Request::Update { old: object, .. }
    | Request::Scale { parent: object, .. }
    | Request::Delete(object)) = request;
    let kind = Policy::defaults().profiles().kind_of(object)?;
    Some(match request {
        Request::Create(new) => Change::create(kind, user(name), new),
        Request::Update { old, new } => Change::update(kind, user(name), old, new),
        Request::Scale { parent, replicas } => Change::scale(
            kind,
            user(name),
            ObjectId::of(kind, parent),
            parent,
            &json!({"spec": {"replicas": replicas}}),
        ),
        Request::Delete(old) => Change::delete(kind, user(name), old),
    })
}

/// The verdict and the rules behind it: `deny pool-upgrading`.
fn summary(decision: &Decision) -> String {
    let mut rules: Vec<_> = decision
        .findings
        .iter()
        .map(|finding| finding.rule.id)
        .collect();
    rules.sort_unstable();
    rules.dedup();
    [vec![decision.verdict().as_str()], rules]
        .concat()
        .join(" ")
}
