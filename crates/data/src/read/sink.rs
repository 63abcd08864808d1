//! Where a format hands its rows, and what is learned of a file on the way.

use std::path::{Path, PathBuf};

use idkgen_abstain::text::simplify;

use super::column_names::{ColumnNames, Field};
use super::columns::{Columns, Naming};
use super::nested;
use super::row::{OnRow, Row};
use crate::error::{excerpt, fail};
use crate::{Error, Result};

/// What a file holds besides its rows.
#[derive(Default)]
pub struct FileFacts {
    /// From VQAv2's header, as is the next.
    pub(super) data_type: String,
    pub(super) data_subtype: String,
    path: PathBuf,
    /// For messages.
    column_names: Vec<String>,
    /// Which of the user's names it has.
    found: Vec<(Field, String)>,
}

impl FileFacts {
    pub(super) fn new(path: &Path) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    pub(super) fn has_named(&self, field: Field, name: &str) -> bool {
        self.found.iter().any(|(found, own)| *found == field && own == name)
            || self.column_names.iter().any(|own| own == name)
    }

    pub(super) fn has_unknown_columns(&self, columns: &Columns) -> bool {
        self.column_names.iter().any(|name| !name.trim().is_empty() && columns.find(name).is_empty())
    }

    /// A recognised name as this file spells it.
    pub(super) fn spelling<'a>(&'a self, name: &'a str) -> &'a str {
        self.column_names.iter().find(|own| simplify(own) == name).map_or(name, |own| own.trim())
    }

    pub(super) fn describe_columns(&self) -> String {
        format!("{} has {}", self.path.display(), self.listed())
    }

    pub(super) fn describe_first_few<'a>(files: impl IntoIterator<Item = &'a Self>) -> String {
        files.into_iter().take(3).map(Self::describe_columns).collect::<Vec<_>>().join("; ")
    }

    fn listed(&self) -> String {
        let names = self.column_names.iter().filter(|name| !name.trim().is_empty());
        let names: Vec<_> = names.take(60).map(|name| excerpt(name).escape_debug().to_string()).collect();
        format!("the columns: {}", names.join(", "))
    }
}

/// Fails unless each name that the user gave for such a field is in at least one of the files.
pub(super) fn require_names<'a>(
    names: &ColumnNames,
    is_checked: impl Fn(Field) -> bool,
    files: impl Iterator<Item = &'a FileFacts> + Clone,
) -> Result<()> {
    let is_missing = |&(field, name): &(Field, &str)| {
        is_checked(field) && !name.is_empty() && !files.clone().any(|file| file.has_named(field, name))
    };
    let Some((field, name)) = names.iter().find(is_missing) else { return Ok(()) };
    fail!(
        "there is no column {name:?} for `{field}`; {}. Mend --column, or [columns] in the config",
        FileFacts::describe_first_few(files)
    )
}

pub struct Sink<'a> {
    pub columns: &'a Columns,
    pub about: &'a mut FileFacts,
    pub on_row: OnRow<'a>,
}

impl Sink<'_> {
    pub fn has_seen_columns(&self) -> bool {
        !self.about.column_names.is_empty()
    }

    pub fn saw_columns(&mut self, names: Vec<String>) {
        self.about.column_names = names;
    }

    pub fn take(&mut self, row: &mut Row) -> Result<()> {
        let (place, Self { columns, about, on_row }) = (row.place, self);
        let mut take_one = |row: &Row| {
            let filled = row.filled().iter().map(|&slot| &columns[slot]);
            for column in filled.filter(|column| column.naming == Naming::ByUser || column.field == Field::Other) {
                if !about.has_named(column.field, &column.name) {
                    about.found.push((column.field, column.name.clone()));
                }
            }
            if row.is_blank() { Ok(()) } else { on_row(row) }
        };
        nested::unfold(row, &mut take_one).map_err(|error| error.at(place))
    }

    /// For a file in which the needed columns were not found.
    pub fn not_found(&self) -> Error {
        let named =
            self.columns.all().iter().filter(|column| column.naming == Naming::ByUser && column.field != Field::Holder);
        let named: Vec<_> = named.map(|column| format!("{}={:?}", column.field, column.name)).collect();
        let given = if named.is_empty() { String::new() } else { format!(", looking for {}", named.join(", ")) };
        let example =
            if self.columns.are_for_predictions() { "prediction=NAME" } else { "question=NAME --column answers=NAME" };
        Error::new(format!(
            "found no row with {}{given}; it has {}. Name yours with `--column {example}`, or under [columns] in the config",
            self.columns.wanted,
            self.about.listed()
        ))
    }
}
