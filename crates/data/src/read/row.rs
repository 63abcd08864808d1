//! The row that every format is read into: a cell for each column that means something, with its text as it stood.

use std::fmt;

use super::column_names::Field;
use super::columns::{Column, Columns, Naming, Slot, Target};

pub type OnRow<'a> = &'a mut dyn FnMut(&Row) -> crate::Result<()>;

#[derive(Clone, Default)]
pub struct Cell {
    text: String,
    /// Where each value ends in `text`.
    ends: Vec<usize>,
    /// Whether the file's format held a list here, and not just text that may spell one.
    pub is_list: bool,
    is_filled: bool,
    is_exact: bool,
}

impl Cell {
    pub fn push(&mut self, value: &str) {
        self.text.push_str(value);
        self.ends.push(self.text.len());
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn truncate(&mut self, values: usize) {
        self.ends.truncate(values);
        self.text.truncate(self.ends.last().copied().unwrap_or(0));
    }

    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.ends.iter().scan(0, |start, &end| Some(&self.text[std::mem::replace(start, end)..end]))
    }

    pub fn first(&self) -> &str {
        self.values().next().unwrap_or_default()
    }

    fn clear(&mut self) {
        self.truncate(0);
        (self.is_list, self.is_filled) = (false, false);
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
#[derive(Clone)]
pub struct Row<'a> {
    pub columns: &'a Columns,
    cells: Vec<Cell>,
    /// In order. An empty or null cell counts.
    filled: Vec<Slot>,
    preferred: [Option<Slot>; Field::COUNT],
    pub place: Place,
}

impl<'a> Row<'a> {
    pub fn new(columns: &'a Columns) -> Self {
        let cells = vec![Cell::default(); columns.all().len()];
        Self { columns, cells, filled: Vec::new(), preferred: [None; Field::COUNT], place: Place::Row(0) }
    }

    pub fn clear(&mut self) {
        self.filled.drain(..).for_each(|slot| self.cells[slot].clear());
        self.preferred = [None; Field::COUNT];
    }

    /// Makes the row as it would be with no such column.
    pub fn remove(&mut self, slot: Slot) {
        let field = self.columns[slot].field;
        self.cells[slot].clear();
        self.filled.retain(|&filled| filled != slot);
        let next_best = self.slots(field).next();
        self.preferred[field as usize] = next_best;
    }

    /// The cell for a column's value, unless another column has a better right to it. Only answers add up.
    pub fn claim(&mut self, target: Target) -> Option<&mut Cell> {
        let (field, cell) = (self.columns[target.slot].field, &mut self.cells[target.slot]);
        let is_users = self.columns[target.slot].naming == Naming::ByUser;
        if !cell.is_filled {
            self.filled.insert(self.filled.partition_point(|&slot| slot < target.slot), target.slot);
            let preferred = &mut self.preferred[field as usize];
            *preferred = Some(preferred.map_or(target.slot, |slot| slot.min(target.slot)));
        } else if is_users && target.is_exact && !cell.is_exact {
            cell.clear();
        } else if field == Field::Answers && (!is_users || target.is_exact == cell.is_exact) {
            return Some(cell);
        } else {
            return None;
        }
        (cell.is_filled, cell.is_exact) = (true, target.is_exact);
        Some(cell)
    }

    pub fn filled(&self) -> &[Slot] {
        &self.filled
    }

    /// The columns that the row has for this field, the preferred one first.
    pub fn slots(&self, field: Field) -> impl Iterator<Item = Slot> + Clone {
        self.filled.iter().copied().filter(move |&slot| self.columns[slot].field == field)
    }

    pub fn has(&self, field: Field) -> bool {
        self.preferred[field as usize].is_some()
    }

    pub fn column(&self, field: Field) -> Option<&'a Column> {
        self.preferred[field as usize].map(|slot| &self.columns[slot])
    }

    pub fn cell(&self, field: Field) -> Option<&Cell> {
        self.preferred[field as usize].map(|slot| &self.cells[slot])
    }

    pub fn is_from(&self, field: Field, name: &str) -> bool {
        self.column(field).is_some_and(|column| column.name == name)
    }

    /// The value, or the first item of a list, trimmed.
    pub fn text(&self, field: Field) -> &str {
        self.cell(field).map_or("", |cell| cell.first().trim())
    }

    /// The image's path. A cell that holds the image itself has none.
    pub fn image(&self) -> &str {
        let mut values = self.slots(Field::Image).map(|slot| self.cells[slot].first().trim());
        values.find(|value| !value.is_empty() && !is_image_data(value)).unwrap_or_default()
    }

    pub fn is_telling(&self) -> bool {
        self.filled.iter().any(|&slot| self.columns[slot].is_telling)
    }

    pub fn is_blank(&self) -> bool {
        let says_nothing =
            |slot: Slot| self.columns[slot].field == Field::Other || self.cells[slot].text.trim().is_empty();
        self.filled.iter().copied().all(says_nothing)
    }
}

impl std::ops::Index<Slot> for Row<'_> {
    type Output = Cell;

    fn index(&self, slot: Slot) -> &Cell {
        &self.cells[slot]
    }
}

/// Base64, a data URL, or the bytes of a Hugging Face image as pandas prints them.
fn is_image_data(cell: &str) -> bool {
    const LONGEST_FILE_NAME: usize = 255;
    // JPEG, PNG, GIF and WebP.
    const BASE64_OPENINGS: [&str; 4] = ["/9j/", "iVBORw0KGg", "R0lGOD", "UklGR"];
    let may_be_base64 = cell.len() > LONGEST_FILE_NAME || BASE64_OPENINGS.iter().any(|start| cell.starts_with(start));
    may_be_base64 && !cell.contains('.')
        || ["data:image", "{'bytes':", "b'"].iter().any(|start| cell.starts_with(start))
}
