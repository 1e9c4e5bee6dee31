//! How much of Cluster API's recorded traffic the shipped rules and `matchConditions` send to the
//! guard. They are evaluated here by the `cel` crate; `stopped` runs them in the API server.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::sync::Arc;

use cel::{Context, Env, Program};
use flate2::read::GzDecoder;
use serde_json::Value;

use crate::support::{kustomize, repository};

const RECORDINGS: [&str; 4] = [
    "topology-upgrade",
    "template-rotation",
    "standalone-deployment",
    "deletion-mid-upgrade",
];

struct Entry {
    webhook: Value,
    conditions: Vec<Program>,
}

impl Entry {
    fn is_called(&self, env: &Arc<Env>, request: &Value) -> bool {
        let has =
            |list: &Value, item: &str| list.as_array().unwrap().iter().any(|listed| listed == item);
        let text = |pointer| request.pointer(pointer).and_then(Value::as_str);
        let suffix = text("/subResource").map_or(String::new(), |name| format!("/{name}"));
        let matches = |rule: &Value| {
            let lists = |resource| has(&rule["resources"], &format!("{resource}{suffix}"));
            has(&rule["operations"], text("/operation").unwrap())
                && has(&rule["apiGroups"], text("/resource/group").unwrap())
                && (lists(text("/resource/resource").unwrap()) || lists("*"))
        };
        if !self.webhook["rules"]
            .as_array()
            .unwrap()
            .iter()
            .any(matches)
        {
            return false;
        }
        let mut request = request.clone();
        let mut context = Context::with_env(env.clone());
        for name in ["object", "oldObject"] {
            context.add_variable(name, request[name].take()).unwrap();
        }
        context.add_variable("request", request).unwrap();
        let holds = |condition: &Program| condition.execute(&context).unwrap() == true.into();
        // Every one is run, as an error in any would refuse the request.
        let results: Vec<_> = self.conditions.iter().map(holds).collect();
        !results.contains(&false)
    }
}

fn entries(env: &Env) -> Vec<Entry> {
    let shipped = kustomize("manifests");
    let webhooks = shipped
        .iter()
        .filter_map(|object| object["webhooks"].as_array());
    let entry = |webhook: &Value| {
        let conditions = webhook["matchConditions"].as_array().into_iter().flatten();
        let compile = |condition: &Value| {
            env.compile(condition["expression"].as_str().unwrap())
                .unwrap()
        };
        Entry {
            webhook: webhook.clone(),
            conditions: conditions.map(compile).collect(),
        }
    };
    webhooks.flatten().map(entry).collect()
}

fn requests() -> impl Iterator<Item = Value> {
    let lines = RECORDINGS.into_iter().flat_map(|name| {
        let file = File::open(repository(&format!("tests/traces/{name}.jsonl.gz"))).unwrap();
        BufReader::new(GzDecoder::new(file))
            .lines()
            .map(Result::unwrap)
    });
    lines
        .filter(|line| line.contains("AdmissionReview"))
        .map(|line| {
            let mut line: Value = serde_json::from_str(&line).unwrap();
            let mut request = line["review"]["request"].take();
            // No condition reads these, and converting them is most of the work.
            for object in ["object", "oldObject"] {
                for part in ["metadata/managedFields", "status"] {
                    request
                        .pointer_mut(&format!("/{object}/{part}"))
                        .map(Value::take);
                }
            }
            request
        })
}

#[derive(Debug, Default)]
struct Tally {
    writes: usize,
    calling: usize,
    failing_closed: usize,
}

#[test]
fn controllers_do_not_depend_on_the_guard() {
    let env = Arc::new(Env::stdlib());
    let entries = entries(&env);
    let mut tallies = BTreeMap::<_, Tally>::new();
    let mut count = |writer, request: &Value| {
        let called = entries
            .iter()
            .filter(|entry| entry.is_called(&env, request));
        let called: Vec<_> = called.map(|entry| &entry.webhook).collect();
        let validating = called
            .iter()
            .filter(|webhook| webhook["name"] != "immutable.upgrade-guard.dev");
        assert!(validating.count() <= 1, "judged twice: {request}");
        let tally = tallies.entry(writer).or_default();
        tally.writes += 1;
        tally.calling += usize::from(!called.is_empty());
        tally.failing_closed += usize::from(
            called
                .iter()
                .any(|webhook| webhook["failurePolicy"] == "Fail"),
        );
    };
    for mut request in requests() {
        let user = request["userInfo"]["username"].as_str().unwrap();
        if user.starts_with("system:") {
            count("controllers", &request);
            request["userInfo"]["username"] = "system:serviceaccount:platform:manager".into();
            count("renamed controllers", &request);
        } else {
            count("the person", &request);
        }
    }
    eprintln!("{tallies:#?}");
    assert!(tallies["controllers"].writes > 5000);
    assert_eq!(tallies["controllers"].calling, 0);
    assert_eq!(tallies["renamed controllers"].failing_closed, 0);
    assert!(tallies["the person"].failing_closed > 0);
}
