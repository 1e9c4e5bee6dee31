//! Findings as the workflow commands that GitHub Actions turns into annotations.

use super::Judged;
use crate::engine::findings::Finding;
use crate::engine::model::text::printable;
use crate::files::Place;

pub fn github(results: &[Judged]) -> String {
    results
        .iter()
        .flat_map(Judged::placed)
        .map(annotation)
        .collect()
}

fn annotation((finding, places): (&Finding, &[Place])) -> String {
    let level = if finding.denies() { "error" } else { "warning" };
    let location = places.first().and_then(|place| {
        let (file, line, column) = place.in_repository()?;
        let file = escape(&printable(&file));
        let file = file.replace(':', "%3A").replace(',', "%2C");
        Some(format!("file={file},line={line},col={column},"))
    });
    let (location, rule) = (location.unwrap_or_default(), finding.rule.id);
    format!(
        "::{level} {location}title={rule}::{}\n",
        escape(&finding.message())
    )
}

fn escape(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}
