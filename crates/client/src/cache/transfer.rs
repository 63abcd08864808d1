//! Moving replies between caches, and to and from JSON Lines.

use std::io::{self, BufRead, Write};

use serde::{Deserialize, Serialize};

use super::error::{CacheError, Result};
use super::record::{Record, Replies, Reply};
use super::{Archive, Cache};
use crate::prompt::Key;

/// Of an export's lines, which is apart from the format of a cache's folder.
const EXPORT_FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Line {
    format: u64,
    key: Key,
    replies: Vec<Reply>,
}

impl Archive {
    /// Writes one line for each prompt, and returns how many.
    pub fn export(&mut self, out: &mut impl Write) -> io::Result<usize> {
        let mut count = 0;
        for prompt in self.prompts() {
            let Replies { key, replies } = prompt.map_err(io::Error::other)?;
            serde_json::to_writer(&mut *out, &Line { format: EXPORT_FORMAT, key, replies })?;
            out.write_all(b"\n")?;
            count += 1;
        }
        Ok(count)
    }
}

impl Cache {
    /// Adds the replies that this cache lacks, after its own, and the other's open batches. Returns how many replies.
    pub fn merge(&mut self, other: &mut Archive) -> Result<usize> {
        self.add_all(other.records())
    }

    /// Adds the replies of an export that this cache lacks, and returns how many.
    pub fn import(&mut self, export: impl BufRead) -> Result<usize> {
        let is_blank = |line: &io::Result<String>| line.as_ref().is_ok_and(|line| line.trim().is_empty());
        let read = |(number, line): (usize, io::Result<String>)| {
            let line = line.and_then(|line| Ok(serde_json::from_str::<Line>(&line)?));
            match line.map_err(|error| CacheError::NotAnExport(number, error))? {
                Line { format: EXPORT_FORMAT, key, replies } => Ok(Record::Prompt(Replies { key, replies })),
                _ => Err(CacheError::NewerExport(number)),
            }
        };
        self.add_all((1..).zip(export.lines()).filter(|(_, line)| !is_blank(line)).map(read))
    }

    fn add_all(&mut self, records: impl Iterator<Item = Result<Record>>) -> Result<usize> {
        let mut added = 0;
        for record in records {
            added += self.add(record?)?.new_replies;
        }
        self.sync().map(|()| added)
    }
}
