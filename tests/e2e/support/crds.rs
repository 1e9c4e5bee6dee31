//! The platforms' CRDs: those of `tests/crds`, or with `UPGRADE_GUARD_CRDS=upstream` the real ones.

use std::process::Command;

use serde_json::Value;

use super::{Kubectl, Run, repository, shared, until};

const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/// A Cluster API generation. An API server holds one, as there is no conversion webhook.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generation {
    V1beta1,
    V1beta2,
}

impl Generation {
    pub fn version(self) -> &'static str {
        match self {
            Self::V1beta1 => "v1beta1",
            Self::V1beta2 => "v1beta2",
        }
    }

    fn upstream_folders(self) -> &'static [&'static str] {
        match self {
            Self::V1beta1 => &[
                "cluster-api-v1beta1",
                "cluster-api",
                "openshift",
                "other",
                "more",
            ],
            Self::V1beta2 => &["cluster-api", "openshift", "other", "more"],
        }
    }
}

fn upstream_wanted() -> bool {
    match std::env::var("UPGRADE_GUARD_CRDS").as_deref() {
        Ok("upstream") => true,
        Ok("") | Err(_) => false,
        Ok(other) => panic!("UPGRADE_GUARD_CRDS is {other:?}; set it to upstream or leave it out"),
    }
}

impl Kubectl {
    /// Installs the CRDs whose names (`nodepools.karpenter.sh`) contain `part`, and waits for them.
    pub fn install_crds(&self, generation: Generation, part: &str) {
        let mut render = Command::new(repository("tests/crds/render"));
        let rendered = render.arg(generation.version()).run().ok();
        let mut upstream = Vec::new();
        let mut paths = Vec::new();
        for line in rendered.lines() {
            let crd: Value = serde_json::from_str(line).unwrap();
            let name = crd["metadata"]["name"].as_str().unwrap();
            if !name.contains(part) {
                continue;
            }
            paths.push(format!("{CRDS}/{name}"));
            let (plural, group) = name.split_once('.').unwrap();
            let folders = generation.upstream_folders().iter();
            let mut files = folders
                .filter(|_| upstream_wanted())
                .map(|folder| shared(&format!("crds/{folder}/")))
                .map(|folder| folder.join(format!("{group}_{plural}.yaml")));
            match files.find(|file| file.exists()) {
                Some(file) => upstream.push(format!("--filename={}", file.display())),
                None => drop(self.request("POST", CRDS, &crd).ok()),
            }
        }
        assert!(!paths.is_empty(), "tests/crds/kinds has no {part}");
        if !upstream.is_empty() {
            let mut create = self.command();
            create.args(["create", "--validate=false"]).args(upstream);
            create.run().ok();
        }
        for path in paths {
            until(&path, || {
                let crd = self.request("GET", &path, &Value::Null).ok();
                let mut conditions = crd["status"]["conditions"].as_array().into_iter().flatten();
                conditions.any(|condition| {
                    condition["type"] == "Established" && condition["status"] == "True"
                })
            });
        }
    }

    /// `kubectl wait` fails at once on a CRD that has no conditions yet, so it is tried again.
    pub fn await_crds(&self) {
        until("every CRD to be established", || {
            self.kubectl("wait --for=condition=Established crd --all")
                .succeeded()
        });
    }
}
