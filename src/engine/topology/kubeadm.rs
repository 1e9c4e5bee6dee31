//! What the kubeadm providers' webhooks refuse in a bootstrap config, beyond what its CRD says.

use foldhash::HashSet;
use serde_json::Value;

use super::class::TemplateRef;
use super::items;
use crate::engine::profile::{FieldPath, Step};
use crate::engine::schema::{Misfit, is_digest};

/// The fields that lead to the config in what is made of `template`, if that is kubeadm's.
fn config_in(template: &TemplateRef) -> Option<&'static [&'static str]> {
    match template.generated_kind() {
        "KubeadmConfigTemplate" => Some(&["spec", "template", "spec"]),
        "KubeadmControlPlane" => Some(&["spec", "kubeadmConfigSpec"]),
        _ => None,
    }
}

/// The JSON Pointers of what has to be known to check a write to `path`. With `same_files`, the edit
/// gives no file another path.
pub fn related(template: &TemplateRef, path: &str, same_files: bool) -> Vec<String> {
    let root = match config_in(template).map(<[_]>::len) {
        Some(2) => "/spec/template/spec/kubeadmConfigSpec",
        Some(_) => "/spec/template/spec",
        None => return Vec::new(),
    };
    let field = path
        .strip_prefix(root)
        .and_then(|rest| rest.split('/').nth(1));
    let fields: &[_] = match field {
        Some("files") if same_files => &["format"],
        Some("files") => &["files", "format"],
        Some("users" | "diskSetup" | "bootCommands" | "ignition") => &["format"],
        Some("format") => &["files", "users", "diskSetup", "bootCommands", "ignition"],
        Some("initConfiguration") => &["joinConfiguration/timeouts"],
        Some("joinConfiguration") => &["initConfiguration/timeouts"],
        _ => &[],
    };
    fields
        .iter()
        .map(|field| [root, "/", field].concat())
        .collect()
}

pub fn misfits(template: &TemplateRef, object: &Value) -> Vec<Misfit> {
    let Some(root) = config_in(template) else {
        return Vec::new();
    };
    let config = root.iter().fold(object, |value, name| &value[name]);
    let is_set =
        |value: &Value| !value.is_null() && *value != "" && *value != false && !is_digest(value);
    let any = |list: &Value, test: &dyn Fn(&Value) -> bool| items(list).iter().any(test);
    let both = |list: &str, one: &str, other: &str| {
        any(&config[list], &|entry| {
            is_set(&entry[one]) && is_set(&entry[other])
        })
    };
    let mut paths = HashSet::default();
    let files = items(&config["files"]).iter().map(|file| &file["path"]);
    let has_duplicate = files
        .filter(|path| is_set(path))
        .any(|path| !paths.insert(path));
    let [init, join] = ["initConfiguration", "joinConfiguration"].map(|part| &config[part]);
    let timeouts =
        [init, join].map(|part| &part["timeouts"]["controlPlaneComponentHealthCheckSeconds"]);
    let is_known = [init, join]
        .iter()
        .all(|part| !is_digest(part) && !is_digest(&part["timeouts"]))
        && !timeouts.into_iter().any(is_digest);

    let (is_ignition, disks) = (config["format"] == "ignition", &config["diskSetup"]);
    let unsupported = "has a setting that Ignition does not support";
    let faults = [
        ("files", "has two entries with the same path", has_duplicate),
        (
            "files",
            "has an entry with both content and contentFrom",
            both("files", "content", "contentFrom"),
        ),
        (
            "users",
            "has an entry with both passwd and passwdFrom",
            both("users", "passwd", "passwdFrom"),
        ),
        (
            "joinConfiguration",
            "has another controlPlaneComponentHealthCheckSeconds than initConfiguration",
            template.is_edited_in_place() && is_known && timeouts[0] != timeouts[1],
        ),
        (
            "ignition",
            "needs format: ignition",
            is_set(&config["ignition"]) && !is_ignition && !is_digest(&config["format"]),
        ),
        (
            "bootCommands",
            unsupported,
            is_ignition && is_set(&config["bootCommands"]),
        ),
        (
            "users",
            unsupported,
            is_ignition && any(&config["users"], &|user| user["inactive"] == true),
        ),
        (
            "files",
            unsupported,
            is_ignition
                && any(&config["files"], &|file| {
                    file["encoding"] == "gzip" || file["encoding"] == "gzip+base64"
                }),
        ),
        (
            "diskSetup",
            unsupported,
            is_ignition
                && (any(&disks["partitions"], &|partition| {
                    partition["tableType"] == "mbr"
                }) || any(&disks["filesystems"], &|system| {
                    is_set(&system["replaceFS"]) || is_set(&system["partition"])
                })),
        ),
    ];
    let misfit = |(field, words, _): (&str, &str, bool)| Misfit {
        path: FieldPath(
            root.iter()
                .chain([&field])
                .map(|name| Step::Field((*name).into()))
                .collect(),
        ),
        words: words.into(),
    };
    faults
        .into_iter()
        .filter(|fault| fault.2)
        .map(misfit)
        .collect()
}
