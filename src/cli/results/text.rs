//! Findings for a person: the headline, the lines that it is about, then the details.

use super::Judged;
use crate::cli::terminal::{Palette, Tone};
use crate::engine::findings::Finding;
use crate::engine::model::text::{printable, shorten};
use crate::files::Place;

const MOST_PLACES: usize = 5;
/// Minified JSON puts a field at any column.
const DEEPEST_INDENT: usize = 40;
const LONGEST_LINE: usize = 160;

/// Each finding, followed by an empty line.
pub fn text(results: &[Judged], palette: Palette) -> String {
    let findings = results.iter().flat_map(Judged::placed);
    findings
        .map(|(finding, places)| block(finding, places, palette))
        .collect()
}

fn block(finding: &Finding, places: &[Place], palette: Palette) -> String {
    let tone = if finding.denies() {
        Tone::Bad
    } else {
        Tone::Caution
    };
    let (headline, details) = (finding.headline(), finding.body());
    let action = palette.paint(tone, format_args!("{}:", finding.action.as_str()));
    let headline = palette.paint(Tone::Strong, headline);
    let places = places.iter().take(MOST_PLACES);
    let snippets: String = places.map(|place| snippet(place, tone, palette)).collect();
    format!("{action} {headline}{snippets}{details}\n\n")
}

/// Only the field is shown: the rest of its line may hold a secret.
fn snippet(place: &Place, tone: Tone, palette: Palette) -> String {
    let faint = |text: &str| palette.paint(Tone::Faint, text);
    let location = format!("\n  {} {}", faint("-->"), printable(&place.to_string()));
    if place.text.is_empty() {
        return location;
    }
    let field = printable(&place.text);
    let field = shorten(&field, LONGEST_LINE);
    let number = format!("{:>3}", place.line);
    let indent = " ".repeat((place.column - 1).min(DEEPEST_INDENT));
    let carets = palette.paint(tone, "^".repeat(field.chars().count()));
    let blank = " ".repeat(number.len());
    let (numbered, blank) = (faint(&format!("{number} |")), faint(&format!("{blank} |")));
    format!("{location}\n  {numbered} {indent}{field}\n  {blank} {indent}{carets}")
}
