//! What holds whatever the state and the values. The seed is fixed, so a failure repeats.

use std::sync::LazyLock;

use jiff::{SignedDuration, Timestamp};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::loader::{self, Request};
use super::{change, edit, facts, fleet, now};
use crate::engine::decide::{Verdict, decide, inspect};
use crate::engine::fleet::View;
use crate::engine::policy::PolicySet;
use crate::engine::rollout::Activity;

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

    #[test]
    fn from_every_state_allowed_edits_lead_to_settled(groups in prop::array::uniform3(any::<Part>()), paused: bool) {
        let mut world = World { groups, paused, now: now() };
        for _ in 0..40 {
            if world.is_settled() {
                return Ok(());
            }
            // The controllers do what they can, a person what the guard allows, and else time passes.
            if !world.reconcile() && !world.mend() {
                world.now += SignedDuration::from_mins(61);
            }
        }
        prop_assert!(false, "stuck: {:?}", world);
    }
}

/// A control plane or a pool of two machines, in any condition.
#[derive(Clone, Copy, Debug)]
struct Part {
    asked: u8,
    machines: [u8; 2],
    broken_template: bool,
    on_delete: bool,
    paused: bool,
}

impl Arbitrary for Part {
    type Parameters = ();
    type Strategy = BoxedStrategy<Self>;

    fn arbitrary_with((): ()) -> Self::Strategy {
        let minor = || 30..36_u8;
        let part =
            |(asked, machines, [broken_template, on_delete, paused]): (_, _, [bool; 3])| Self {
                asked,
                machines,
                broken_template,
                on_delete,
                paused,
            };
        (minor(), [minor(), minor()], any::<[bool; 3]>())
            .prop_map(part)
            .boxed()
    }
}

/// The control plane and the two pools of the `standalone` state.
#[derive(Clone, Debug)]
struct World {
    groups: [Part; 3],
    paused: bool,
    now: Timestamp,
}

const GROUPS: [(&str, &str, &[&str]); 3] = [
    ("KubeadmControlPlane/edge", "spec.", &["Machine/edge-a"]),
    (
        "MachineDeployment/workers",
        "spec.template.spec.",
        &["Machine/workers-a", "Machine/workers-b"],
    ),
    (
        "MachineDeployment/gpu",
        "spec.template.spec.",
        &["Machine/gpu-a", "Machine/gpu-b"],
    ),
];

fn version(minor: u8) -> Value {
    format!("v1.{minor}.0").into()
}

impl World {
    fn objects(&self) -> Vec<Value> {
        static STATE: LazyLock<Vec<Value>> = LazyLock::new(|| loader::state(&["standalone"]));
        let mut objects = STATE.clone();
        let mut set = |target: &str, path: &str, value: Value| {
            let at = loader::position(&objects, target);
            loader::set(&mut objects[at], path, &value);
        };
        set("Cluster/edge", "spec.paused", self.paused.into());
        set(
            GROUPS[0].0,
            "status.version",
            version(self.groups[0].machines[0]),
        );
        for (part, (target, spec, machines)) in self.groups.iter().zip(GROUPS) {
            set(target, &format!("{spec}version"), version(part.asked));
            set(
                target,
                "spec.rollout.strategy.type",
                json!(if part.on_delete {
                    "OnDelete"
                } else {
                    "RollingUpdate"
                }),
            );
            set(
                target,
                "metadata.annotations",
                json!({"cluster.x-k8s.io/paused": part.paused.then_some("")}),
            );
            let rolling = part
                .machines
                .iter()
                .take(machines.len())
                .any(|minor| *minor != part.asked);
            set(
                target,
                "status.conditions",
                json!([{"type": "RollingOut", "status": if rolling { "True" } else { "False" }, "lastTransitionTime": loader::NOW}]),
            );
            for (machine, minor) in machines.iter().zip(part.machines) {
                set(machine, "spec.version", version(minor));
                set(machine, "status.nodeInfo.kubeletVersion", version(minor));
            }
        }
        objects
    }

    fn is_settled(&self) -> bool {
        let objects = self.objects();
        let (fleet, cluster) = (fleet(&objects), facts(&objects[0]).unwrap());
        View::new(&fleet, PolicySet::defaults(), self.now)
            .state(&cluster)
            .activity
            == Activity::Settled
    }

    /// Finishes one rollout, if any can run.
    fn reconcile(&mut self) -> bool {
        let control_plane = self.groups[0];
        for (at, part) in self.groups.iter_mut().enumerate() {
            let has_its_turn = at == 0
                || control_plane.machines == [control_plane.asked; 2]
                    && part.asked <= control_plane.asked;
            if has_its_turn
                && !(self.paused || part.paused || part.on_delete || part.broken_template)
                && part.machines != [part.asked; 2]
            {
                part.machines = [part.asked; 2];
                return true;
            }
        }
        false
    }

    /// Makes the first helpful edit that the guard does not deny.
    fn mend(&mut self) -> bool {
        let objects = self.objects();
        let (fleet, now, ceiling) = (fleet(&objects), self.now, self.groups[0].asked);
        let allowed = |target: &str, path: &str, value| {
            decide(
                &edit(&objects[loader::position(&objects, target)], path, value),
                &fleet,
                PolicySet::defaults(),
                now,
            )
            .verdict()
                != Verdict::Deny
        };
        if self.paused && allowed("Cluster/edge", "spec.paused", false.into()) {
            self.paused = false;
            return true;
        }
        self.groups
            .iter_mut()
            .zip(GROUPS)
            .any(|(part, (target, spec, _))| {
                let template = if spec == "spec." {
                    "spec.machineTemplate.spec."
                } else {
                    spec
                };
                if part.paused && allowed(target, "metadata.annotations", Value::Null) {
                    part.paused = false;
                } else if part.on_delete
                    && allowed(target, "spec.rollout.strategy.type", json!("RollingUpdate"))
                {
                    part.on_delete = false;
                } else if part.broken_template
                    && allowed(
                        target,
                        &format!("{template}infrastructureRef.name"),
                        json!("fixed"),
                    )
                {
                    part.broken_template = false;
                } else if part.asked > ceiling
                    && allowed(target, &format!("{spec}version"), version(ceiling))
                {
                    part.asked = ceiling;
                } else {
                    return false;
                }
                true
            })
    }
}
