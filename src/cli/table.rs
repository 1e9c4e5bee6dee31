//! Columns, as kubectl prints them.

use crate::engine::model::text::printable;

const GAP: usize = 3;

/// One line for the titles and one for each row. Nothing in a cell can break a line or reach the
/// terminal as a command.
pub fn table<const N: usize>(
    titles: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let rows = std::iter::once(titles.map(str::to_owned)).chain(rows);
    let rows: Vec<_> = rows
        .map(|row| row.map(|cell| printable(&cell).into_owned()))
        .collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0));
    let mut text = String::new();
    for row in &rows {
        let mut padding = 0;
        for (cell, width) in row.iter().zip(widths) {
            text.extend(std::iter::repeat_n(' ', padding));
            text.push_str(cell);
            padding = width - cell.chars().count() + GAP;
        }
        text.push('\n');
    }
    text
}
