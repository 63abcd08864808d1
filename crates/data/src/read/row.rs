//! The row that every format is read into.

use std::fmt;

use idkgen_abstain::Answers;
use idkgen_abstain::text::push_clean;

use super::columns::{Column, Field};

const FIELDS: usize = Field::Nested as usize + 1;

#[derive(Default)]
pub struct Cell {
    /// One value, or with `is_list` each item followed by `Answers::END`.
    pub text: String,
    pub is_list: bool,
    /// `None` when the row has no such column. An empty or null cell still has one.
    pub column: Option<Column>,
}

impl Cell {
    pub fn push_item(&mut self, item: &str) {
        self.is_list = true;
        push_clean(&mut self.text, item);
        self.text.push(Answers::END);
    }

    /// Takes a value that is not in a list.
    pub fn push_value(&mut self, value: &str) {
        match self.column {
            Some(column) if column.numbered && value.trim().is_empty() => {}
            Some(column) if column.numbered => self.push_item(value),
            // One answer a line, as Alt+Enter makes them.
            Some(column)
                if column.field == Field::Answers
                    && value.trim().contains('\n')
                    && !value.trim().starts_with(['[', '(']) =>
            {
                value.lines().filter(|line| !line.trim().is_empty()).for_each(|line| self.push_item(line));
            }
            // Scores are of the text as the model wrote it, and a prompt's lines tell its parts.
            Some(column) if matches!(column.field, Field::Prediction | Field::Prompt) => self.text.push_str(value),
            Some(column) if matches!(column.field, Field::Id | Field::Image) => self.text.push_str(value.trim()),
            Some(column) if column.field == Field::ImageId => {
                self.text.push_str(idkgen_abstain::text::whole_number(value.trim()))
            }
            _ => push_clean(&mut self.text, value),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Place {
    Line(u32),
    Row(u32),
    Item { line: u32, item: u32 },
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Line(line) => write!(out, "line {line}"),
            Self::Row(row) => write!(out, "row {row}"),
            Self::Item { line, item } => write!(out, "line {line}, item {item}"),
        }
    }
}

/// Readers refill one row for a whole file, so that reading allocates only what is kept.
pub struct Row {
    cells: [Cell; FIELDS],
    pub place: Place,
}

impl Row {
    pub fn new() -> Self {
        Self { cells: Default::default(), place: Place::Row(0) }
    }

    pub fn clear(&mut self) {
        for cell in &mut self.cells {
            cell.text.clear();
            (cell.is_list, cell.column) = (false, None);
        }
    }

    /// The cell to fill from this column, unless a better column has filled it.
    pub fn claim(&mut self, column: Column) -> Option<&mut Cell> {
        let cell = &mut self.cells[column.field as usize];
        match cell.column {
            Some(held) if held.numbered && column.numbered && held.rank == column.rank => return Some(cell),
            Some(held) if held.rank <= column.rank => return None,
            _ => cell.text.clear(),
        }
        (cell.is_list, cell.column) = (false, Some(column));
        Some(cell)
    }

    pub fn cell(&self, field: Field) -> &Cell {
        &self.cells[field as usize]
    }

    pub fn has(&self, field: Field) -> bool {
        self.cell(field).column.is_some()
    }

    /// The name of the column that filled this field; empty for the user's own names.
    pub fn source(&self, field: Field) -> &'static str {
        self.cell(field).column.map_or("", |column| column.name)
    }

    /// The value, or the first item of a list.
    pub fn text(&self, field: Field) -> &str {
        let cell = self.cell(field);
        if cell.is_list { cell.text.split(Answers::END).next().unwrap_or_default() } else { &cell.text }
    }

    pub fn is_blank(&self) -> bool {
        self.cells.iter().all(|cell| cell.text.is_empty())
    }
}
