//! The benchmark: `cargo bench`, or `cargo bench -- reviews classes stages files git growth idle dry-runs memory churn=30` for some parts.
//!
//! Every figure is set beside another from the same run, and every timed answer is checked.
//! It reads `/proc`, so it needs Linux.
#![allow(clippy::print_stdout)]

mod class_edits;
mod dry_runs;
mod files;
mod fleet;
mod floor;
mod git;
mod growth;
mod idle;
mod load;
mod memory;
mod reviews;
mod starts;
// The test bed has much that only the tests use.
#[allow(dead_code, unused_imports)]
#[path = "../../tests/e2e/support/mod.rs"]
mod support;
mod usage;

fn main() {
    let arguments: Vec<_> = std::env::args()
        .skip(1)
        .filter(|argument| argument != "--bench")
        .collect();
    if let [floor, port, folder] = arguments.as_slice()
        && floor == "floor"
    {
        return floor::serve(port.parse().unwrap(), folder.as_ref());
    }
    let wanted =
        |part: &str| arguments.is_empty() || arguments.iter().any(|argument| argument == part);
    let churn = arguments
        .iter()
        .find_map(|argument| argument.strip_prefix("churn="))
        .map(|minutes| minutes.parse().expect("minutes"));
    println!("| Measure | Figure | Beside | Result | Target | |\n|---|---|---|---|---|---|");
    if wanted("reviews") {
        reviews::run();
    }
    let certificate = floor::certificate();
    let thousand = || reviews::serve(1000, &[], &certificate);
    if wanted("classes") {
        class_edits::run(&certificate, &thousand());
    }
    if wanted("stages") {
        starts::run(&certificate, &thousand());
        starts::under_stages(&certificate);
    }
    if wanted("files") {
        files::run();
    }
    if wanted("git") {
        git::run();
    }
    if wanted("growth") {
        growth::run();
    }
    if wanted("idle") {
        idle::run();
    }
    if wanted("dry-runs") {
        dry_runs::run();
    }
    if wanted("memory") || churn.is_some() {
        memory::run(churn.unwrap_or(2));
    }
}

/// One line of the table, for a figure that is set beside another.
fn ratio(
    measure: &str,
    unit: &str,
    figure: f64,
    (beside, other): (&str, f64),
    at_most: Option<f64>,
) {
    let ratio = figure / other;
    let (target, met) = at_most.map_or((String::new(), ""), |limit| {
        (format!("{limit}×"), judged(ratio <= limit))
    });
    println!(
        "| {measure} | {} {unit} | {beside}: {} {unit} | {ratio:.2}× | {target} | {met} |",
        round(figure),
        round(other)
    );
}

/// One line of the table, for a figure with a limit of its own.
fn amount(measure: &str, unit: &str, figure: f64, at_most: f64) {
    println!(
        "| {measure} | {} {unit} | | | {at_most} {unit} | {} |",
        round(figure),
        judged(figure <= at_most)
    );
}

fn judged(met: bool) -> &'static str {
    if met { "met" } else { "**missed**" }
}

fn round(figure: f64) -> String {
    format!(
        "{figure:.*}",
        if figure < 10.0 {
            2
        } else {
            usize::from(figure < 100.0)
        }
    )
}

fn quantile(mut figures: Vec<f64>, share: f64) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[((figures.len() - 1) as f64 * share).round() as usize]
}

fn median(figures: Vec<f64>) -> f64 {
    quantile(figures, 0.5)
}
