//! Reads a cache of format 1: a sled database, a count in `seal.json`, and `batches.json`. It writes nothing.

use std::collections::HashSet;
use std::fs;
use std::io::{self, BufRead, BufReader};

use serde::Deserialize;

use super::folder::Folder;
use super::index::{self, RawEntry};
use super::record::{BatchLine, BatchRecord, Record, Replies, Wanted};
use crate::prompt::Key;

#[derive(Default, Deserialize)]
struct Seal {
    entries: usize,
}

#[derive(Deserialize)]
struct Asked {
    prompts: Vec<Wanted>,
}

/// Hands every record that can be read to `found`. If some cannot, returns what is wrong.
pub fn read(folder: &Folder, mut found: impl FnMut(&Record) -> io::Result<()>) -> io::Result<Option<String>> {
    let (mut prompts, mut is_whole) = (0, true);
    let was_read = index::read_copy(&folder.first_format_database(), &["replies", "asked"], |entry| {
        let record = decode(&entry);
        is_whole &= record.is_some();
        prompts += usize::from(matches!(record, Some(Record::Prompt(_))));
        record.map_or(Ok(()), |record| found(&record))
    })?;

    let batches = match fs::read(folder.0.join("batches.json")) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        bytes => serde_json::from_slice::<Vec<BatchRecord>>(&bytes?),
    };
    let Ok(batches) = batches else { return Ok(Some("its record of open batches cannot be read".into())) };
    batches.into_iter().try_for_each(|batch| found(&Record::Batch(batch)))?;

    let seal = fs::read(folder.0.join("seal.json")).unwrap_or_default();
    let expected = serde_json::from_slice::<Seal>(&seal).unwrap_or_default().entries.max(lists_in_the_file(folder)?);
    Ok(match prompts < expected {
        true => Some(format!("{prompts} of at least {expected} entries can be read")),
        false => (!was_read || !is_whole).then(|| format!("it cannot be read past {prompts} entries")),
    })
}

fn decode(entry: &RawEntry) -> Option<Record> {
    if entry.tree == "replies" {
        let (key, replies) = (Key(entry.key.try_into().ok()?), serde_json::from_slice(entry.value).ok()?);
        return Some(Record::Prompt(Replies { key, replies }));
    }
    let Asked { prompts } = serde_json::from_slice(entry.value).ok()?;
    Some(Record::Line(BatchLine { custom_id: str::from_utf8(entry.key).ok()?.into(), prompts }))
}

/// After a kill the seal's count is out of date, and sled says nothing of what it drops. But values are stored as
/// plain JSON, and each prompt's list starts with an id of its own.
fn lists_in_the_file(folder: &Folder) -> io::Result<usize> {
    let file = match fs::File::open(folder.first_format_database().join("db")) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(0),
        file => file?,
    };
    let mut ids = HashSet::new();
    for piece in BufReader::new(file).split(b'[') {
        ids.extend(piece?.strip_prefix(br#"{"id":""#).and_then(<[u8]>::first_chunk::<16>).copied());
    }
    Ok(ids.len())
}
