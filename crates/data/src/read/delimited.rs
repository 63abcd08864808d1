//! CSV and TSV, with whichever separator gives the best header.

use csv::StringRecord;

use super::columns::Columns;
use super::row::Place;
use super::sink::Sink;
use super::table::{HEADER_SEARCH, Table, likeliest_header};
use crate::error::fail;
use crate::{Error, Result};

/// The likeliest last, since of equals the last is taken.
const SEPARATORS: &[u8] = b"|\t;,";

type Reader<'a> = csv::Reader<&'a [u8]>;

struct PastHeader<'a, 'c> {
    reader: Reader<'a>,
    table: Table<'c>,
}

pub fn read(text: String, sink: &mut Sink) -> Result<()> {
    let candidates = SEPARATORS.iter().filter_map(|&separator| find_header(&text, separator, sink.columns));
    let Some(PastHeader { mut reader, mut table }) = candidates.max_by_key(|found| found.table.columns_used()) else {
        let first_rows = |&separator| reader(&text, separator).into_records().take(5).flatten();
        let rows = SEPARATORS.iter().flat_map(first_rows).map(|record| record.iter().map(String::from).collect());
        sink.saw_columns(likeliest_header(rows));
        return Err(sink.not_found());
    };
    sink.saw_columns(table.names.clone());
    let mut record = StringRecord::new();
    while reader.read_record(&mut record).map_err(Error::new)? {
        if record.iter().all(|cell| cell.trim().is_empty()) {
            continue;
        }
        let (start, line) = record.position().map_or((0, 0), |at| (at.byte() as usize, at.line() as usize));
        let source = &text.as_bytes()[start..reader.position().byte() as usize];
        // The reader counts from before the line ends that it skipped.
        let skipped =
            source.iter().take_while(|byte| byte.is_ascii_whitespace()).filter(|&&byte| byte == b'\n').count();
        let place = Place::Line((line + skipped) as u32);
        let is_last = start + source.len() == text.len();
        let opens_cell = |at: usize| at == 0 || b",;\t|\n".contains(&source[at - 1]);
        let quotes: Vec<_> = if is_last { memchr::memchr_iter(b'"', source).collect() } else { Vec::new() };
        let open_quote = || quotes.len() % 2 == 1 && quotes.iter().any(|&at| opens_cell(at));
        if is_last && open_quote() && (!text.ends_with(['\n', '\r']) || record.len() < table.width())
            || record.len() < table.least_width()
        {
            fail!("{place}: the row ends too soon; the file is cut off, or a quote is not closed");
        }
        if record.iter().skip(table.width()).any(|cell| !cell.trim().is_empty()) {
            fail!(
                "{place}: the row has more cells than the header's {}; put quotes around text that holds the separator",
                table.width()
            );
        }
        let is_row = |line: &str| table.width() > 2 && line.matches('\t').count() + 1 == table.width();
        if record.iter().any(|cell| cell.contains('\t') && cell.lines().skip(1).any(is_row)) {
            fail!(
                "{place}: a cell opens a quote that takes in the rows below; close the quote, or double it inside quotes"
            );
        }
        table.read(|index| record.get(index).unwrap_or_default(), place, sink)?;
    }
    Ok(())
}

fn reader(text: &str, separator: u8) -> Reader<'_> {
    csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes())
}

fn find_header<'a, 'c>(text: &'a str, separator: u8, columns: &'c Columns) -> Option<PastHeader<'a, 'c>> {
    let mut reader = reader(text, separator);
    let table =
        reader.records().take(HEADER_SEARCH).flatten().find_map(|record| Table::from_header(record.iter(), columns))?;
    Some(PastHeader { reader, table })
}
