//! Joins the files under `profiles/` into one JSON list. A new platform then needs no Rust, and a
//! command does not spend its start on reading YAML.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;
use walkdir::WalkDir;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=profiles");
    let mut paths: Vec<PathBuf> = Vec::new();
    for entry in WalkDir::new("profiles") {
        paths.push(entry?.into_path());
    }
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "yaml"));
    paths.sort();
    let mut profiles = Vec::new();
    for path in paths {
        let profile = serde_saphyr::from_str::<Value>(&fs::read_to_string(&path)?);
        profiles.push(profile.map_err(|error| format!("{}: {error}", path.display()))?);
    }
    let file = Path::new(&env::var("OUT_DIR")?).join("profiles.json");
    Ok(fs::write(file, Value::from(profiles).to_string())?)
}
