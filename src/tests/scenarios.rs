//! Every scenario's verdict, and a snapshot of every message.

use std::fmt::Write;
use std::sync::Arc;

use super::loader::{Request, Scenario};
use super::{change, fleet, kind_of, loader, now, summary};
use crate::engine::decide::{Decision, Verdict, decide};
use crate::engine::facts::Facts;
use crate::engine::policy::{GuardPolicy, Mode, PolicySet};
use crate::engine::rules::RULES;

fn play(scenario: &Scenario) -> Decision {
    let policies = scenario
        .policy()
        .map(|object| Arc::new(GuardPolicy::read(&object).unwrap()));
    let policy = PolicySet::new(Mode::Enforce, policies.into_iter().collect());
    let change = change(&scenario.request(), &scenario.user())
        .unwrap()
        .dry_run(scenario.dry_run);
    decide(
        &change,
        &fleet(&scenario.objects()),
        &policy,
        scenario.now.unwrap_or_else(now),
    )
}

#[test]
fn each_scenario_gets_its_verdict_and_message() {
    let (mut wrong, mut pages, mut played) = (Vec::new(), Vec::new(), 0);
    // `SCENARIO=WORDS` plays only those with these words in their names, and prints their messages.
    let wanted = std::env::var("SCENARIO").ok();
    for (file, scenarios) in loader::all() {
        let mut page = String::new();
        let is_wanted =
            |scenario: &Scenario| scenario.name.contains(wanted.as_deref().unwrap_or(""));
        for mut scenario in scenarios.into_iter().filter(is_wanted) {
            played += 1;
            let decision = play(&scenario);
            assert_eq!(decision.unreadable, None, "{}", scenario.name);
            scenario.rules.sort();
            let expected = [vec![scenario.verdict], scenario.rules].concat().join(" ");
            if summary(&decision) != expected {
                wrong.push(format!(
                    "{file}: {}: expected {expected}, got {}",
                    scenario.name,
                    summary(&decision)
                ));
            }
            match decision.verdict() {
                Verdict::Allow => {}
                Verdict::Warn => writeln!(
                    page,
                    "# {}\n{}\n",
                    scenario.name,
                    decision.warnings().join("\n")
                )
                .unwrap(),
                Verdict::Deny => {
                    writeln!(page, "# {}\n{}\n", scenario.name, decision.denial()).unwrap()
                }
            }
        }
        assert!(!page.contains("-secret"), "{file} shows a secret");
        pages.push((file, page));
    }
    assert!(played > 0, "no scenario has {wanted:?} in its name");
    for (_, page) in pages.iter().filter(|_| wanted.is_some()) {
        eprint!("{page}");
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    for (file, page) in pages.iter().filter(|_| wanted.is_none()) {
        super::snapshot(file, page);
    }
}

#[test]
fn each_rule_that_judges_edits_has_a_scenario() {
    let covered: Vec<_> = loader::all()
        .into_values()
        .flatten()
        .flat_map(|scenario| scenario.rules)
        .collect();
    let uncovered: Vec<_> = RULES
        .iter()
        .filter(|rule| rule.judge.is_some() && !covered.iter().any(|id| id == rule.id))
        .map(|rule| rule.id)
        .collect();
    assert!(uncovered.is_empty(), "{uncovered:?}");
}

#[test]
fn a_status_that_stands_apart_reads_the_same_with_any_spec() {
    let mut compared = 0;
    for scenario in loader::all().into_values().flatten() {
        let Request::Update { old, mut new } = scenario.request() else {
            continue;
        };
        let Some(stored) = kind_of(&old).map(|kind| Facts::read(kind, &old)) else {
            continue;
        };
        let Some(observed) = stored.observed_apart() else {
            continue;
        };
        assert!(observed.is_of(&old["status"].to_string()));
        new["status"] = old["status"].clone();
        let whole = Facts::read(&stored.kind, &new);
        new["status"].take();
        let apart = Facts::read_with(&stored.kind, &new, Some(observed.clone()));
        assert_eq!(
            format!("{apart:?}"),
            format!("{whole:?}"),
            "{}",
            scenario.name
        );
        compared += 1;
    }
    assert!(compared > 100, "only {compared} scenarios were compared");
}
