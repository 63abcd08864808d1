//! What CSV and spreadsheets share: finding the header under any title, and reading cells by it.

use super::column_names::Field;
use super::columns::{Columns, Naming, Target};
use super::row::{Place, Row};
use super::sink::Sink;
use crate::Result;

/// How many rows of title and notes may stand above the header.
pub const HEADER_SEARCH: usize = 100;

pub struct Table<'a> {
    pub names: Vec<String>,
    used: Vec<Use>,
    row: Row<'a>,
}

struct Use {
    position: usize,
    target: Target,
}

impl<'a> Table<'a> {
    /// `None` if these cells are not a header.
    pub fn from_header<'c>(cells: impl Iterator<Item = &'c str>, columns: &'a Columns) -> Option<Self> {
        let names: Vec<String> = cells.map(String::from).collect();
        let uses = |(position, name): (usize, &String)| {
            columns.find(name).into_iter().map(move |target| Use { position, target })
        };
        let mut used: Vec<_> = names.iter().enumerate().flat_map(uses).collect();
        join_unnumbered_answer(&mut used, &names, columns);
        let mut found = used.iter().map(|used| &columns[used.target.slot]);
        let telling = found.clone().find(|column| column.is_telling)?;
        let is_enough = telling.field == Field::Id || telling.naming == Naming::ByUser;
        let is_header = is_enough || found.any(|column| column.field != telling.field);
        is_header.then(|| Self { names, used, row: Row::new(columns) })
    }

    pub fn width(&self) -> usize {
        self.names.len()
    }

    pub fn columns_used(&self) -> usize {
        self.used.len()
    }

    /// The fewest cells that a row can have and still reach each field.
    pub fn least_width(&self) -> usize {
        let of = |field| self.used.iter().filter(move |used| self.row.columns[used.target.slot].field == field);
        let reach = |field| of(field).min_by_key(|used| used.target.slot).map(|used| used.position + 1);
        [Field::Id, Field::Question, Field::Image, Field::Answers].into_iter().filter_map(reach).max().unwrap_or(0)
    }

    pub fn read<'c>(&mut self, cell_at: impl Fn(usize) -> &'c str, place: Place, sink: &mut Sink) -> Result<()> {
        // Files joined with `cat` repeat their header.
        if self.used.iter().all(|used| cell_at(used.position) == self.names[used.position]) {
            return Ok(());
        }
        self.row.clear();
        self.row.place = place;
        for used in &self.used {
            if let Some(cell) = self.row.claim(used.target) {
                cell.push(cell_at(used.position));
            }
        }
        sink.take(&mut self.row)
    }
}

/// `Answer, Answer 2` is one series, as is pandas' `answer, answer.1`.
/// In `answer, answer_1, answer_2` the first is a summary, and is left out.
fn join_unnumbered_answer(used: &mut [Use], names: &[String], columns: &Columns) {
    let is_numbered = |used: &&Use| columns[used.target.slot].naming == Naming::Numbered;
    let is_first = |used: &Use| {
        let name = &names[used.position];
        let digits: String = name.chars().filter(char::is_ascii_digit).collect();
        digits.parse::<u32>().is_ok_and(|number| number <= 1) && !name.contains('.')
    };
    let Some(series) = used.iter().filter(is_numbered).map(|used| used.target).min_by_key(|target| target.slot) else {
        return;
    };
    if !used.iter().filter(is_numbered).any(is_first) {
        let is_its_first = |used: &&mut Use| {
            let column = &columns[used.target.slot];
            column.field == Field::Answers && column.name == columns[series.slot].name
        };
        used.iter_mut().filter(is_its_first).for_each(|used| used.target = series);
    }
}

/// Of rows that are not a header, the one most like it, to show to the user.
pub fn likeliest_header(rows: impl Iterator<Item = Vec<String>>) -> Vec<String> {
    let filled = |cells: &Vec<String>| cells.iter().filter(|cell| !cell.trim().is_empty()).count();
    rows.min_by_key(|cells| std::cmp::Reverse(filled(cells))).unwrap_or_default()
}
