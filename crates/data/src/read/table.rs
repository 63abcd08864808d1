//! What CSV and spreadsheets share: finding the header under any title, and reading cells by it.

use super::OnRow;
use super::columns::{Column, Columns, Field};
use super::row::{Place, Row};
use crate::Result;

/// How many rows of title and notes may stand above the header.
pub const HEADER_SEARCH: usize = 100;

pub struct Table {
    names: Vec<String>,
    used: Vec<(usize, Column)>,
    row: Row,
}

impl Table {
    /// `None` if these cells are not a header.
    pub fn from_header<'a>(cells: impl Iterator<Item = &'a str>, columns: &Columns) -> Option<Self> {
        let names: Vec<String> = cells.map(String::from).collect();
        let found = names.iter().enumerate().filter_map(|(index, name)| Some((index, columns.find(name.as_bytes())?)));
        let mut found: Vec<_> = found.collect();
        join_unnumbered_answers(&mut found, &names);
        let is_best =
            |column: &Column| !found.iter().any(|(_, other)| other.field == column.field && other.rank < column.rank);
        let used: Vec<_> = found.iter().copied().filter(|(_, column)| is_best(column)).collect();
        let telling = used.iter().find(|(_, column)| columns.is_telling(*column))?.1.field;
        let is_header = telling == Field::Id || used.iter().any(|(_, column)| column.field != telling);
        is_header.then(|| Self { names, used, row: Row::new() })
    }

    pub fn width(&self) -> usize {
        self.names.len()
    }

    pub fn columns_used(&self) -> usize {
        self.used.len()
    }

    /// The fewest cells that a row can have and still reach each field.
    pub fn least_width(&self) -> usize {
        let first_of = |field| self.used.iter().find(|(_, column)| column.field == field).map(|(index, _)| index + 1);
        [Field::Id, Field::Question, Field::Image, Field::Answers].into_iter().filter_map(first_of).max().unwrap_or(0)
    }

    pub fn read<'a>(&mut self, cell_at: impl Fn(usize) -> &'a str, place: Place, on_row: OnRow) -> Result<()> {
        // Files joined with `cat` repeat their header.
        if self.used.iter().all(|&(index, _)| cell_at(index) == self.names[index]) {
            return Ok(());
        }
        self.row.clear();
        self.row.place = place;
        for &(index, column) in &self.used {
            if let Some(cell) = self.row.claim(column) {
                cell.push_value(cell_at(index));
            }
        }
        if self.row.is_blank() { Ok(()) } else { on_row(&self.row).map_err(|error| error.at(place)) }
    }
}

/// `answer, answer, answer` and `Answer, Answer 2` are one series, as is pandas' `answer, answer.1`.
/// In `answer, answer_1, answer_2` the first is a summary, and is left out.
fn join_unnumbered_answers(found: &mut [(usize, Column)], names: &[String]) {
    let answers = || found.iter().filter(|(_, column)| column.field == Field::Answers);
    let is_first = |name: &str| {
        let digits: String = name.chars().filter(char::is_ascii_digit).collect();
        digits.parse::<u32>().is_ok_and(|number| number <= 1) && !name.contains('.')
    };
    let Some(&(_, best)) = answers().min_by_key(|(_, column)| column.rank) else { return };
    let in_series = |column: &Column| column.field == Field::Answers && column.name == best.name;
    if answers().filter(|(_, column)| in_series(column)).count() > 1
        && !answers().any(|(index, _)| is_first(&names[*index]))
    {
        for (_, column) in found.iter_mut().filter(|(_, column)| in_series(column)) {
            *column = Column { numbered: true, ..best };
        }
    }
}
