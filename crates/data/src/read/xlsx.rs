//! Excel workbooks: every sheet that has a header.

use std::io::Cursor;

use bytes::Bytes;
use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};

use super::row::Place;
use super::sink::Sink;
use super::table::{HEADER_SEARCH, Table, likeliest_header};
use crate::{Error, Result};

const MAX_COLUMNS: u32 = 16_384;

pub fn read(bytes: Bytes, sink: &mut Sink) -> Result<()> {
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    let sheets = workbook.sheets_metadata().to_vec();
    let mut found = false;
    for sheet in
        sheets.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible)
    {
        found |= read_sheet(&mut workbook, &sheet.name, sink)
            .map_err(|error| error.at(format!("sheet {:?}", sheet.name)))?;
    }
    if found { Ok(()) } else { Err(sink.not_found()) }
}

/// Goes cell by cell: a whole range would be allocated up to its farthest cell.
fn read_sheet(workbook: &mut Xlsx<Cursor<Bytes>>, name: &str, sink: &mut Sink) -> Result<bool> {
    let mut reader = workbook.worksheet_cells_reader(name).map_err(damaged)?;
    let (mut table, mut cells, mut row, mut searched) = (None::<Table>, Vec::<String>::new(), 0, Vec::new());
    while searched.len() < HEADER_SEARCH {
        let cell = reader.next_cell().map_err(damaged)?;
        if cell.as_ref().is_none_or(|cell| cell.get_position().0 != row) {
            match &mut table {
                Some(table) => {
                    table.read(|index| cells.get(index).map_or("", String::as_str), Place::Row(row + 1), sink)?
                }
                None => {
                    table = Table::from_header(cells.iter().map(String::as_str), sink.columns);
                    searched.extend(table.is_none().then(|| cells.clone()));
                }
            }
            cells.clear();
        }
        let Some(cell) = cell else { break };
        let column;
        (row, column) = cell.get_position();
        if column < MAX_COLUMNS {
            cells.resize(cells.len().max(column as usize + 1), String::new());
            cells[column as usize] = text(cell.get_value());
        }
    }
    match &table {
        Some(table) => sink.saw_columns(table.names.clone()),
        None if !sink.has_seen_columns() => sink.saw_columns(likeliest_header(searched.into_iter())),
        None => {}
    }
    Ok(table.is_some())
}

fn text(cell: &DataRef) -> String {
    match cell {
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number.to_string(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::SharedString(text) => (*text).into(),
        DataRef::Bool(value) => (if *value { "yes" } else { "no" }).into(),
        // Excel turns a typed "4:30" into a fraction of a day.
        DataRef::DateTime(moment) => match moment.to_ymd_hms_milli() {
            (_, _, _, hour, minute, ..) if moment.as_f64() < 1.0 => format!("{hour}:{minute:02}"),
            (year, month, day, ..) => format!("{year}-{month:02}-{day:02}"),
        },
        DataRef::Error(_) | DataRef::Empty => String::new(),
    }
}

fn damaged(error: calamine::XlsxError) -> Error {
    Error::new(format!("the workbook is damaged ({error}); save it again"))
}
