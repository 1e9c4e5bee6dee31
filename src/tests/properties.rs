//! What holds whatever the state and the values. The seed is fixed, so a failure repeats.

use std::sync::LazyLock;

use jiff::SignedDuration;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::loader::{self, Request};
use super::{change, fleet, now};
use crate::engine::decide::{decide, inspect};
use crate::engine::policy::PolicySet;

static SCENARIOS: LazyLock<Vec<(Vec<Value>, Request)>> = LazyLock::new(|| {
    loader::all()
        .into_values()
        .flatten()
        .map(|scenario| (scenario.objects(), scenario.request()))
        .collect()
});

fn awkward_text() -> impl Strategy<Value = String> {
    let pieces = [
        "is",
        "this",
        "immutable",
        "Immutable",
        "field",
        " ",
        "  ",
        "\n",
        "\t",
        "\r",
        "\u{1b}[2J",
        "\u{85}",
        "\u{a0}",
        "\u{202e}",
        "\0",
        "'",
        "\"",
        "é",
        "is immutable",
        "immutable field",
    ];
    let piece = prop_oneof![4 => select(pieces.to_vec()).prop_map(String::from), 1 => any::<char>().prop_map(String::from), 1 => Just("long".repeat(60))];
    prop::collection::vec(piece, 0..8).prop_map(|pieces| pieces.concat())
}

/// Puts `text` wherever a message could quote it from.
fn plant(object: &mut Value, text: &str) {
    for condition in object["status"]["conditions"]
        .as_array_mut()
        .into_iter()
        .flatten()
    {
        condition["message"] = text.into();
    }
    if object["kind"] == "Machine" {
        object["metadata"]["name"] = format!("{}{text}", object["metadata"]["name"]).into();
    }
    loader::set(
        object,
        "metadata.annotations",
        &json!({"upgrade-guard.dev/override": text, "upgrade-guard.dev/override-until": text}),
    );
}

fn assert_harmless(text: &str, longest: usize) {
    let spaced: String = text
        .to_lowercase()
        .chars()
        .map(|c| if c.is_whitespace() { ' ' } else { c })
        .collect();
    assert!(
        !spaced.contains("is immutable") && !spaced.contains("immutable field"),
        "Flux would delete on {text:?}"
    );
    assert!(
        !text
            .chars()
            .any(|c| c.is_control() && c != '\n' || c == '\u{202e}'),
        "{text:?}"
    );
    assert!(text.chars().count() <= longest, "{text}");
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_no_op_is_always_allowed(scenario: Index, object: Index, hours in 0..100_i64, user in select(vec!["operator", "system:serviceaccount:flux-system:flux"])) {
        let objects = &scenario.get(&SCENARIOS).0;
        let old = object.get(objects).clone();
        let mut new = old.clone();
        loader::set(&mut new, "metadata", &json!({"resourceVersion": "2", "labels": {"applied-by": "ci"}}));
        new["status"] = Value::Null;
        let change = change(&Request::Update { old, new }, user).unwrap();
        let decision = decide(&change, &fleet(objects), PolicySet::defaults(), now() + SignedDuration::from_hours(hours));
        prop_assert!(decision.findings.is_empty() && decision.warnings().is_empty() && decision.to_read.is_empty());
    }

    #[test]
    fn no_value_makes_a_message_harmful(scenario: Index, text in awkward_text(), key in awkward_text()) {
        let (objects, request) = scenario.get(&SCENARIOS);
        let (mut objects, mut fleet_edit) = (objects.clone(), None);
        objects.iter_mut().for_each(|object| plant(object, &text));
        if let Request::Update { old, new } = request {
            let (mut old, mut new) = (old.clone(), new.clone());
            for object in [&mut old, &mut new] {
                plant(object, &text);
            }
            new["spec"]["template"]["spec"][&key] = text.clone().into();
            fleet_edit = change(&Request::Update { old, new }, &key);
        }
        let fleet = fleet(&objects);
        let decision = decide(&fleet_edit.or_else(|| change(request, &key)).unwrap(), &fleet, PolicySet::defaults(), now());
        assert_harmless(&decision.denial(), 16_000);
        for warning in decision.warnings() {
            assert_harmless(&warning, 256);
            prop_assert!(!warning.contains('\n'));
        }
        for finding in inspect(&fleet, PolicySet::defaults(), now()).into_iter().flat_map(|(_, findings)| findings) {
            assert_harmless(&finding.message(), 16_000);
        }
    }
}
