//! Tests of the whole core. They live in the crate because it has no public interface.

mod cases;
mod fixed_fields;
mod impact;
mod layers;
#[path = "../../tests/scenarios/loader.rs"]
mod loader;
mod parity;
mod policies;
mod profiles;
mod properties;
mod recordings;
mod scans;
mod scenarios;
mod secrets;
mod sequences;
mod simulator;
mod slots;
mod states;
mod templates;
mod ways_out;

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::engine::change::{Change, Write};
use crate::engine::decide::Decision;
use crate::engine::facts::Facts;
use crate::engine::fleet::Fleet;
use crate::engine::model::{ObjectId, User};
use crate::engine::policy::PolicySet;
use crate::engine::profile::{KindProfile, Profiles};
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
    Some(Facts::read(kind_of(object)?, object))
}

fn kind_of(object: &Value) -> Option<&'static Arc<KindProfile>> {
    let guarded = PolicySet::defaults().profiles().kind_of(object);
    guarded.or(Profiles::containers().kind_of(object))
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
    let kind = kind_of(object)?;
    let scale;
    let write = match request {
        Request::Create(new) => Write::Create(new.clone()),
        Request::Update { old, new } => Write::Update {
            old,
            new: new.clone(),
        },
        Request::Scale { parent, replicas } => {
            scale = json!({"spec": {"replicas": replicas}});
            Write::Scale {
                id: ObjectId::of(kind, parent),
                old: parent,
                new: &scale,
            }
        }
        Request::Delete(old) => Write::Delete(old),
    };
    Some(Change::new(kind, user(name), write))
}

/// A person's edit of one field.
fn edit(old: &Value, path: &str, value: Value) -> Change {
    let mut new = old.clone();
    loader::set(&mut new, path, &value);
    change(
        &Request::Update {
            old: old.clone(),
            new,
        },
        "operator",
    )
    .unwrap()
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

/// Compares `text` with its file in `tests/scenarios/messages`.
fn snapshot(name: &str, text: &str) {
    insta::with_settings!({snapshot_path => "../../tests/scenarios/messages", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(name, text);
    });
}
