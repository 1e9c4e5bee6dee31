//! Columns, as kubectl prints them.

use comfy_table::{Table, presets};

use crate::engine::model::text::printable;

/// One line for the titles and one for each row. Nothing in a cell can break a line or reach the
/// terminal as a command.
pub fn table<'a>(
    titles: impl IntoIterator<Item = &'a str>,
    rows: impl IntoIterator<Item = impl IntoIterator<Item = String>>,
) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(titles);
    for row in rows {
        table.add_row(row.into_iter().map(|cell| printable(&cell).into_owned()));
    }
    for column in table.column_iter_mut() {
        column.set_padding((0, 3));
    }
    table.trim_fmt() + "\n"
}
