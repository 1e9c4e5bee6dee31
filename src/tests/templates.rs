//! Every built-in template kind, edited and deleted while an upgrading pool names it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::loader::{self, Request};
use super::{change, edit, fleet, now, summary};
use crate::engine::change::Change;
use crate::engine::decide::decide;
use crate::engine::policy::PolicySet;
use crate::engine::profile::Role;

/// One field that its provider refuses to change, and one that it lets change, where it has such.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TemplateRow {
    fixed: Option<String>,
    free: Option<String>,
}

#[test]
fn each_template_kind_is_refused_where_it_is_fixed_and_guarded_while_it_is_in_use() {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scenarios/templates/kinds.yaml");
    let groups: BTreeMap<String, BTreeMap<String, TemplateRow>> = loader::read(&file);
    let policy = PolicySet::defaults();
    let mut untried: Vec<_> = policy.profiles().kinds().iter().collect();
    // The others' users follow an edit at once, and have scenarios of their own.
    untried.retain(|kind| kind.role == Role::Template && !kind.effects.followed);
    for (group, (kind, row)) in groups
        .iter()
        .flat_map(|(group, rows)| rows.iter().map(move |row| (group, row)))
    {
        let mut template = json!({"apiVersion": format!("{group}/v1"), "kind": kind, "metadata": {"name": "t", "namespace": "edge"}});
        for path in row.fixed.iter().chain(&row.free) {
            loader::set(&mut template, path, &json!("old"));
        }
        let profile = policy.profiles().kind_of(&template).expect(kind);
        untried.retain(|kind| !Arc::ptr_eq(kind, profile));

        let unused = loader::state(&[
            "standalone",
            "standalone-workers-behind",
            "standalone-workers-upgrading",
        ]);
        let mut in_use = unused.clone();
        let pool = loader::position(&in_use, "MachineDeployment/workers");
        let reference = json!({"apiGroup": group, "kind": kind, "name": "t"});
        loader::set(
            &mut in_use[pool],
            "spec.template.spec.infrastructureRef",
            &reference,
        );
        let verdicts = |change: &Change| {
            let judge = |objects: &Vec<Value>| {
                decide(
                    change,
                    &fleet(objects.iter().chain([&template])),
                    policy,
                    now(),
                )
            };
            [&unused, &in_use].map(|objects| summary(&judge(objects)))
        };
        let guarded = ["allow", "deny template-in-use"];
        if let Some(path) = &row.fixed {
            assert_eq!(
                verdicts(&edit(&template, path, json!("new"))),
                ["deny immutable-change"; 2],
                "{kind}"
            );
        }
        if let Some(path) = &row.free {
            assert_eq!(
                verdicts(&edit(&template, path, json!("new"))),
                guarded,
                "{kind}"
            );
        }
        let deletion = change(&Request::Delete(template.clone()), "operator").unwrap();
        assert_eq!(verdicts(&deletion), guarded, "{kind}");
    }
    // The scenarios of deletions cover the kinds that hold machines.
    untried.retain(|kind| kind.effects.takes_machines.is_none());
    let untried: Vec<_> = untried
        .iter()
        .map(|kind| (&kind.kind, &kind.group))
        .collect();
    assert!(
        untried.is_empty(),
        "{} has no row for {untried:?}",
        file.display()
    );
}
