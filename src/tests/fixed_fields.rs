//! The built-in lists of fixed fields, held against the upstream CRDs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};

use super::user;
use crate::engine::change::{Change, Known, Write};
use crate::engine::profile::{Immutable, KindProfile, Profiles};
use crate::engine::schema::{Schema, Transition};

/// Only the CRDs of a feature set other than the default one have these.
const FEATURE_GATED: [&str; 4] = ["gcp", "shards", "tlsAdherence", "osImageStream"];

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = std::fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().path())
}

/// The definitions of built-in kinds that have a transition rule or a built-in list.
fn definitions() -> Vec<(&'static Arc<KindProfile>, Value)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/crds");
    let folders =
        children(&root).filter(|path| path.is_dir() && !path.ends_with("cluster-api-v1beta1"));
    let read = |file: PathBuf| {
        let (group, resource) = file.file_stem()?.to_str()?.split_once('_')?;
        let kind = Profiles::built_in().resource(group, resource)?;
        let text = std::fs::read_to_string(&file).unwrap();
        let matters = text.contains("oldSelf") || !kind.immutable.is_empty();
        matters.then(|| (kind, serde_saphyr::from_str(&text).unwrap()))
    };
    folders
        .flat_map(|folder| children(&folder))
        .filter_map(read)
        .collect()
}

fn root_schemas(definition: &Value) -> impl Iterator<Item = &Value> {
    let versions = definition["spec"]["versions"].as_array().unwrap().iter();
    versions.map(|version| &version["schema"]["openAPIV3Schema"])
}

/// A value with every field, which differs from those of other `variant`s wherever it can.
fn sample(schema: &Value, variant: usize) -> Value {
    match (schema["enum"].as_array(), schema["type"].as_str()) {
        (Some(choices), _) => choices[variant % choices.len()].clone(),
        (_, Some("object")) => match schema["properties"].as_object() {
            Some(fields) => (fields
                .iter()
                .map(|(name, inner)| (name, sample(inner, variant))))
            .collect(),
            None => json!({"key": sample(&schema["additionalProperties"], variant)}),
        },
        (_, Some("array")) => json!([sample(&schema["items"], variant)]),
        (_, Some("boolean")) => (variant % 2 == 1).into(),
        (_, Some("integer" | "number")) => (variant + 1).into(),
        _ => format!("value-{variant}").into(),
    }
}

/// The fields that transition rules read, each as the names that lead there.
fn subjects(schema: &Value, place: &[String], found: &mut Vec<Vec<String>>) {
    let rules = schema["x-kubernetes-validations"]
        .as_array()
        .into_iter()
        .flatten();
    for rule in rules.filter(|rule| rule["rule"].to_string().contains("oldSelf")) {
        for names in Transition::read(rule).expect("it can be read").subjects {
            let names = names.iter().map(ToString::to_string);
            found.push(place.iter().cloned().chain(names).collect());
        }
    }
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        subjects(field, &[place, std::slice::from_ref(name)].concat(), found);
    }
    let inside = [&schema["items"], &schema["additionalProperties"]];
    for entry in inside.into_iter().filter(|entry| entry.is_object()) {
        let mut unprobed = Vec::new();
        subjects(entry, place, &mut unprobed);
        unprobed.retain(|path| path[0] == "spec");
        assert!(unprobed.is_empty(), "this test does not reach {unprobed:?}");
    }
}

/// Objects that differ only at `place`: one for each value, and one without the field.
fn probes(root: &Value, place: &[String]) -> Vec<Value> {
    let (name, parents) = place.split_last().unwrap();
    let parent = parents
        .iter()
        .fold(root, |parent, name| &parent["properties"][name]);
    let field = &parent["properties"][name];
    let variants = field["enum"].as_array().map_or(2, Vec::len);
    let mut values: Vec<_> = (0..variants)
        .map(|variant| json!({name: sample(field, variant)}))
        .collect();
    let mut required = parent["required"].as_array().into_iter().flatten();
    values.extend((!required.any(|needed| needed == name)).then(|| json!({})));
    let wrap = |mut value: Value| {
        for sibling in parent["required"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
        {
            if sibling != name {
                value[sibling] = sample(&parent["properties"][sibling], 0);
            }
        }
        parents
            .iter()
            .rfold(value, |value, name| json!({name: value}))
    };
    values.into_iter().map(wrap).collect()
}

#[test]
#[ignore = "needs ../shared"]
fn with_no_crd_at_hand_every_edit_that_a_crd_refuses_is_refused() {
    let (mut refused, mut missed) = (0, Vec::new());
    for (kind, definition) in definitions() {
        for ((of, schema), root) in
            Schema::in_definition(&definition).zip(root_schemas(&definition))
        {
            let mut places = Vec::new();
            subjects(root, &[], &mut places);
            for place in places.iter().filter(|place| place[0] == "spec") {
                let mut objects = probes(root, place);
                for object in &mut objects {
                    object["apiVersion"] = of.api_version.clone().into();
                    schema.apply(object);
                }
                for (old, new) in objects
                    .iter()
                    .flat_map(|old| objects.iter().map(move |new| (old, new)))
                {
                    let refuses = |transitions| {
                        let write = Write::Update {
                            old,
                            new: new.clone(),
                        };
                        let change = Change::knowing(
                            Known {
                                transitions,
                                observed: None,
                            },
                            kind,
                            user("operator"),
                            write,
                        );
                        change.fields.iter().any(|field| field.immutable)
                    };
                    let by_crd = !schema.transitions().unwrap().broken(old, new).is_empty();
                    assert!(!by_crd || refuses(schema.transitions()), "{place:?}");
                    refused += usize::from(by_crd);
                    if by_crd && !refuses(None) {
                        let pointer = format!("/{}", place.join("/"));
                        let [old, new] = [old, new].map(|side| json!(side.pointer(&pointer)));
                        missed.push(format!("{} {pointer}: {old} -> {new}", of.kind));
                    }
                }
            }
        }
    }
    assert!(missed.is_empty(), "{}", missed.join("\n"));
    assert!(refused > 150, "only {refused} edits were refused");
}

#[test]
#[ignore = "needs ../shared"]
fn every_fixed_field_is_one_that_its_crd_has() {
    let mut unknown = Vec::new();
    for (kind, definition) in definitions() {
        let samples: Vec<_> = root_schemas(&definition)
            .map(|root| sample(root, 0))
            .collect();
        let paths = kind.immutable.iter().flat_map(Immutable::paths);
        for path in paths.flat_map(|paths| paths.each()) {
            let text = format!("{} {path:?}", kind.kind);
            let is_gated = FEATURE_GATED.iter().any(|name| text.contains(name));
            // Crossplane's namespaced kinds share the lists of its others, but not the older spelling.
            let is_older = kind.group == "eks.aws.m.upbound.io" && text.contains("Each");
            // The CRD leaves Ignition's config free-form.
            let is_ignition = kind.kind == "MachineConfig" && text.contains(r#""config""#);
            if !is_gated
                && !is_older
                && !is_ignition
                && samples
                    .iter()
                    .all(|sampled| path.select(sampled).is_empty())
            {
                unknown.push(text);
            }
        }
    }
    assert!(unknown.is_empty(), "{}", unknown.join("\n"));
}
