//! Columns of text for a terminal.

use console::{Alignment, measure_text_width, pad_str, style};

use crate::text::{contrast, one_line, shorten};

const WIDEST_CELL: usize = 60;

/// Someone else's text, made fit for a cell.
pub fn cell(text: impl AsRef<str>) -> String {
    shorten(&one_line(text.as_ref()), WIDEST_CELL).into_owned()
}

/// Two values as cells that show where they differ.
pub fn contrasted_cells(a: impl AsRef<str>, b: impl AsRef<str>) -> [String; 2] {
    contrast(&one_line(a.as_ref()), &one_line(b.as_ref()), WIDEST_CELL)
}

/// Cells may be styled, and must be printable already.
pub fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let heading = headings.iter().map(|heading| style(heading).dim().to_string()).collect();
    let rows: Vec<Vec<String>> = [heading].into_iter().chain(rows).collect();
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| measure_text_width(cell)).max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..headings.len()).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells: Vec<_> =
            row.iter().zip(&widths).map(|(cell, &width)| pad_str(cell, width, Alignment::Left, None)).collect();
        format!("  {}\n", cells.join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}
