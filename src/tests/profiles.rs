//! A profile either works or says what is wrong, and the published schema describes it.

use serde_json::{Value, json};

use crate::engine::facts::Facts;
use crate::engine::policy::GuardPolicy;
use crate::engine::profile::{KindProfile, Profiles, read_at};

fn profile(keys: Value) -> Value {
    let mut kind = json!({"group": "example.com", "kind": "Pool", "role": "pool"});
    json_patch::merge(&mut kind, &keys);
    json!({"name": "own", "kinds": [kind]})
}

fn policy(profile: Value) -> Value {
    json!({"apiVersion": GuardPolicy::API_VERSION, "metadata": {"name": "own"}, "spec": {"profiles": [profile]}})
}

#[test]
fn a_fault_is_refused_with_its_place_and_does_not_keep_a_stored_policy_from_loading() {
    let signal = |source: &str| profile(json!({"signals": {"upgrading": source}}));
    let rollout = |path: &str| profile(json!({"edits": {"rollout": ["spec.a", path]}}));
    let controller = |name: &str| json!({"name": "own", "controllers": [name]});
    let (upgrading, second) = ("kinds[0].signals.upgrading", "kinds[0].edits.rollout[1]");
    for (profile, place, cause) in [
        (
            profile(json!({"resource": "pool"})),
            "kinds[0].resource",
            "such as pools",
        ),
        (
            profile(json!({"resource": "pools.example.com"})),
            "kinds[0].resource",
            "such as pools",
        ),
        (
            signal(r#"status.conditions[?(@.type=="Busy")].status"#),
            upgrading,
            "[field=value",
        ),
        (
            signal("status.conditions[type==Busy].status"),
            upgrading,
            "[field=value",
        ),
        (
            signal("status.conditions[type!=Busy].status"),
            upgrading,
            "[field=value",
        ),
        (
            signal("status.conditions[type='Busy'].status"),
            upgrading,
            "[field=value",
        ),
        (
            signal("status.nodes[state.phase=Busy]"),
            upgrading,
            "[field=value",
        ),
        (
            signal("status.conditions[type=Busy]"),
            upgrading,
            "status=True",
        ),
        (signal("staus.busy"), upgrading, "must start with"),
        (rollout("status.image"), second, "under spec"),
        (rollout(r#"metadata.labels["a"]"#), second, "under spec"),
        (rollout("spec.pools[role=worker].image"), second, "by name"),
        (
            profile(json!({"signals": {"node": "status.node"}})),
            "kinds[0].signals.node",
            "read for machine",
        ),
        (
            profile(json!({"role": "template", "edits": {"version": "spec.v"}})),
            "kinds[0].edits.version",
            "ignores it",
        ),
        (
            controller("system:serviceaccount:team-*"),
            "controllers[0]",
            "whole namespace",
        ),
        (
            controller("system:serviceaccount:team/robot"),
            "controllers[0]",
            "NAMESPACE:NAME",
        ),
    ] {
        let object = policy(profile);
        let refusal = GuardPolicy::read(&object).unwrap_err();
        assert_eq!(refusal.field, format!("spec.profiles[0].{place}"));
        assert!(refusal.cause.contains(cause), "{refusal}");
        assert_eq!(GuardPolicy::read_stored(&object).unwrap().faults, [refusal]);
    }
}

#[test]
fn a_signal_holds_only_where_its_value_says_so() {
    let status = json!({"none": 0, "two": 2, "nodes": [{"name": "a", "pending": 0}], "conditions": [
        {"type": "Off", "status": "False"}, {"type": "Unsure", "status": "Unknown"}, {"type": "On", "status": "True"},
    ]});
    let those = |name| json!({"cel": format!("status.conditions.filter(c, c.type == '{name}')")});
    for (source, expected) in [
        (json!("status.conditions[type=Off].status"), false),
        (json!("status.conditions[type=Unsure].status"), false),
        (json!("status.conditions[type=On].status"), true),
        (json!("status.none"), false),
        (json!(r#"status["none"]"#), false),
        (json!("status.two"), true),
        (json!("status.nodes[pending=0]"), true),
        (json!("status.nodes[pending=1]"), false),
        (those("On"), true),
        (those("Absent"), false),
    ] {
        let written = profile(json!({"signals": {"upgrading": source, "failure": source}}));
        let (profiles, faults) = Profiles::read("profile", &written).unwrap();
        assert_eq!(faults, []);
        let facts = Facts::read(&profiles.kinds()[0], &json!({"status": status}));
        let group = facts.machine_group().unwrap();
        assert_eq!(
            (group.upgrading, group.failure.is_some()),
            (expected, expected),
            "{source}"
        );
    }
}

#[test]
fn a_plural_that_is_left_out_is_the_usual_one() {
    for (kind, plural) in [
        ("NodeClass", "nodeclasses"),
        ("NodePolicy", "nodepolicies"),
        ("Gateway", "gateways"),
    ] {
        let (profiles, _) = Profiles::read("profile", &profile(json!({"kind": kind}))).unwrap();
        assert_eq!(profiles.kinds()[0].resource, plural);
    }
}

/// Asks the reader which keys it takes at each place that the schema describes.
#[test]
fn the_published_schema_has_exactly_the_keys_that_are_read() {
    fn visit(all: &Value, schema: &Value, wrap: &dyn Fn(Value) -> Value) {
        let name = schema["$ref"]
            .as_str()
            .and_then(|reference| reference.strip_prefix("#/$defs/"));
        let schema = name.map_or(schema, |name| &all["$defs"][name]);
        if let Some(items) = schema.get("items") {
            visit(all, items, &|entry| wrap(json!([entry])));
        }
        let Some(properties) = schema["properties"].as_object() else {
            return;
        };
        let refusal = read_at::<KindProfile>("kind", &wrap(json!({"?": 1}))).unwrap_err();
        let mut read: Vec<_> = refusal.cause.split('`').skip(3).step_by(2).collect();
        read.sort_unstable();
        let described: Vec<_> = properties.keys().filter(|key| *key != "extends").collect();
        assert_eq!(
            described, read,
            "profiles/schema.json, at {}",
            refusal.field
        );
        for (key, property) in properties {
            visit(all, property, &|value| wrap(json!({key: value})));
        }
    }
    let all: Value = serde_json::from_str(include_str!("../../profiles/schema.json")).unwrap();
    visit(&all, &all["$defs"]["kind"], &|kind| kind);
}
