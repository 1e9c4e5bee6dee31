//! The cases of `tests/cases`, each judged as `check` judges it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::cli::check_json;

#[derive(Deserialize)]
pub struct Case {
    pub id: String,
    why: String,
    pub now: String,
    user: Option<String>,
    pub state: Vec<Value>,
    crds: Option<String>,
    pub edits: Option<Vec<Value>>,
    deletes: Option<Vec<Value>>,
    expect: Option<String>,
    #[serde(default)]
    names: Vec<String>,
    #[serde(default)]
    hides: Vec<String>,
    #[serde(default)]
    replaced: BTreeMap<String, u64>,
    #[serde(default)]
    broken: BTreeSet<String>,
}

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The cases of one file whose ids start with one of the comma-separated prefixes in `CASES`.
pub fn read(name: &str) -> impl Iterator<Item = Case> + use<> {
    let file = File::open(repository(&format!("tests/cases/{name}.jsonl.gz"))).unwrap();
    let prefixes = std::env::var("CASES").unwrap_or_default();
    let lines = BufReader::new(GzDecoder::new(file)).lines();
    lines
        .map(|line| serde_json::from_str::<Case>(&line.unwrap()).unwrap())
        .filter(move |case| prefixes.split(',').any(|start| case.id.starts_with(start)))
}

/// Writes `objects` to a file in `folder`, and returns its path.
pub fn save(folder: &Path, name: &str, objects: &[Value]) -> String {
    let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
    let path = folder.join(name);
    fs::write(&path, list.to_string()).unwrap();
    path.display().to_string()
}

pub fn each(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl Case {
    async fn check(&self) -> Result<Value, String> {
        let folder = tempfile::tempdir().unwrap();
        let user = self.user.as_deref().unwrap_or("alice");
        let mut words = vec![format!("--now={}", self.now), format!("--as={user}")];
        let lists = [
            ("state", Some(&self.state)),
            ("filename", self.edits.as_ref()),
            ("delete", self.deletes.as_ref()),
        ];
        for (flag, objects) in lists {
            let path = objects.map(|objects| save(folder.path(), flag, objects));
            words.extend(path.map(|path| format!("--{flag}={path}")));
        }
        if let Some(name) = &self.crds {
            let files = fs::read_dir(repository("../shared/crds").join(name)).unwrap();
            let flags = files.map(|file| format!("--state={}", file.unwrap().path().display()));
            words.extend(flags.filter(|flag| flag.contains("kubeadm")));
        }
        let answer = check_json(&words).await;
        answer.map_err(|error| format!("{error:#}"))
    }

    fn verdict_fault(&self, expected: &str, results: &[Value]) -> Option<String> {
        let is_given = |verdict: &&str| results.iter().any(|result| result["verdict"] == *verdict);
        let verdict = ["deny", "warn"].into_iter().find(is_given);
        let verdict = verdict.unwrap_or("allow");
        let fits = match expected {
            "not-deny" => verdict != "deny",
            "not-silent" => verdict != "allow",
            _ => verdict == expected,
        };
        if !fits {
            return Some(format!("{verdict}, expected {expected}"));
        }
        let findings = results.iter().flat_map(|result| each(&result["findings"]));
        let messages: String = findings.map(|finding| text(&finding["message"])).collect();
        let is_missing = |name: &&String| verdict != "allow" && !messages.contains(*name);
        if let Some(name) = self.names.iter().find(is_missing) {
            return Some(format!("the message lacks {name}"));
        }
        let output = json!(results).to_string();
        let shown = self.hides.iter().find(|secret| output.contains(*secret));
        shown.map(|secret| format!("the answer shows {secret}"))
    }

    fn plan_fault(&self, results: &[Value]) -> Option<String> {
        if results.is_empty() {
            return Some("there is no plan".into());
        }
        let (mut broken, mut replaced) = (BTreeSet::new(), BTreeMap::new());
        for entry in results.iter().flat_map(|result| each(&result["impact"])) {
            let [kind, namespace, name] =
                ["kind", "namespace", "name"].map(|key| text(&entry["object"][key]));
            let id = format!("{kind}/{namespace}/{name}");
            match text(&entry["effect"]) {
                "break" => drop(broken.insert(name.to_owned())),
                // The recordings had no provider that replaces a MachinePool's machines.
                _ if kind == "MachinePool" => {}
                "replace" => drop(replaced.insert(id, entry["machines"].as_u64().unwrap())),
                effect => return Some(format!("{effect} for {id}")),
            }
        }
        if broken != self.broken {
            return Some(format!("breaks {broken:?}, expected {:?}", self.broken));
        }
        (replaced != self.replaced)
            .then(|| format!("replaces {replaced:?}, expected {:?}", self.replaced))
    }
}

async fn judge(cases: impl Iterator<Item = Case>) {
    let known_wrong = fs::read_to_string(repository("tests/cases/known-wrong.txt")).unwrap();
    let is_picked = std::env::var_os("CASES").is_some();
    let (mut surprises, mut judged) = (Vec::new(), 0);
    for case in cases {
        let answer = case.check().await;
        let fault = match (&answer, &case.expect) {
            (Err(error), _) => Some(error.clone()),
            (Ok(answer), Some(expected)) => case.verdict_fault(expected, each(&answer["results"])),
            (Ok(answer), None) => case.plan_fault(each(&answer["results"])),
        };
        let Case { id, why, .. } = &case;
        if is_picked {
            let outcome = fault.as_deref().unwrap_or("right");
            eprintln!("{id}: {outcome}\n{why}\n{:#}", answer.unwrap_or_default());
        }
        match (fault, known_wrong.lines().any(|line| line == id)) {
            (Some(fault), false) => surprises.push(format!("wrong: {id}: {fault}")),
            (None, true) => surprises.push(format!("right: {id}: take it out of known-wrong.txt")),
            _ => {}
        }
        judged += 1;
    }
    assert!(judged > 0 || is_picked, "no case was read");
    assert!(surprises.is_empty(), "\n{}", surprises.join("\n"));
}

macro_rules! files {
    ($($name:ident),*) => {$(
        #[tokio::test]
        async fn $name() {
            let cases = read(&stringify!($name).replace('_', "-"));
            judge(cases.filter(|case| case.crds.is_none())).await;
        }
    )*};
}

files!(
    cluster_api,
    effects,
    hypershift,
    openshift,
    reports,
    templates,
    upstream
);

#[tokio::test]
#[ignore = "needs ../shared"]
async fn templates_with_upstream_crds() {
    judge(read("templates").filter(|case| case.crds.is_some())).await;
}
