//! Each link leads to a file that exists, and to a heading in it.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use super::pages;
use crate::support::*;

fn prose(page: &str) -> String {
    page.split("```").step_by(2).collect()
}

/// The anchor that GitHub gives to a heading.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase();
    let is_kept = |c: &char| c.is_alphanumeric() || matches!(c, ' ' | '-' | '_');
    let kept: String = words.chars().filter(is_kept).collect();
    kept.replace(' ', "-")
}

fn leads_somewhere(file: &Path, wanted: Option<&str>) -> bool {
    let Some(wanted) = wanted else {
        return file.exists();
    };
    let page = prose(&fs::read_to_string(file).unwrap_or_default());
    let mut headings = page.lines().filter(|line| line.starts_with('#'));
    headings.any(|heading| anchor(heading) == wanted)
}

fn files_below(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries
            .flat_map(|entry| files_below(entry.unwrap().path()))
            .collect(),
        Err(_) => vec![path],
    }
}

#[test]
fn links_in_the_pages_lead_somewhere() {
    let link = Regex::new(r"\]\(([^)#]*)(?:#([^)]*))?\)").unwrap();
    let (mut followed, mut broken) = (0, Vec::new());
    for (file, page) in pages() {
        for found in link.captures_iter(&prose(&page)) {
            let target = match &found[1] {
                outside if outside.starts_with("https://") => continue,
                "" => file.clone(),
                path => file.parent().unwrap().join(path),
            };
            followed += 1;
            if !leads_somewhere(&target, found.get(2).map(|wanted| wanted.as_str())) {
                broken.push(format!("{}: {}", file.display(), &found[0]));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
    assert!(followed > 100, "only {followed} links were found");
}

#[test]
fn pages_that_the_source_names_exist() {
    let mention = Regex::new(r"(docs/[a-z-]+\.md)(?:#([a-z-]+))?").unwrap();
    let places = [
        "src",
        "manifests",
        "profiles",
        "scripts",
        "examples",
        "action.yml",
    ];
    let (mut followed, mut broken) = (0, Vec::new());
    for file in places.map(repository).into_iter().flat_map(files_below) {
        for found in mention.captures_iter(&fs::read_to_string(&file).unwrap_or_default()) {
            followed += 1;
            let wanted = found.get(2).map(|wanted| wanted.as_str());
            if !leads_somewhere(&repository(&found[1]), wanted) {
                broken.push(format!("{}: {}", file.display(), &found[0]));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
    assert!(followed > 0);
}

#[test]
fn the_readme_lists_every_page() {
    let readme = fs::read_to_string(repository("README.md")).unwrap();
    for (file, _) in pages() {
        if let Ok(name) = file.strip_prefix(repository("docs")) {
            let link = format!("](docs/{})", name.display());
            assert!(readme.contains(&link), "README.md has no {link}");
        }
    }
}
