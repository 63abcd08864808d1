//! Moving replies between caches, and to and from JSON Lines.

use std::io::{self, BufRead, Write};

use serde::{Deserialize, Serialize};

use super::folder::FORMAT;
use super::{Cache, HexKey, Reply};
use crate::{Error, Result};

#[derive(Serialize, Deserialize)]
struct Line {
    format: u64,
    key: HexKey,
    replies: Vec<Reply>,
}

impl Cache {
    /// Adds the replies that this cache lacks, after its own, and returns how many.
    pub fn merge(&self, other: &Cache) -> Result<usize> {
        for entry in other.all_asked() {
            let (custom_id, asked) = entry?;
            self.record_asked(&custom_id, &asked)?;
        }
        self.append_all(other.entries())
    }

    /// Writes one line for each prompt, and returns how many.
    pub fn export(&self, out: &mut impl Write) -> io::Result<usize> {
        self.entries().try_fold(0, |count, entry| {
            let (key, replies) = entry.map_err(io::Error::other)?;
            serde_json::to_writer(&mut *out, &Line { format: FORMAT, key, replies })?;
            out.write_all(b"\n").map(|()| count + 1)
        })
    }

    /// Adds the replies of an export that this cache lacks, and returns how many.
    pub fn import(&self, source: impl BufRead) -> Result<usize> {
        let lines =
            (1..).zip(source.lines()).filter(|(_, line)| !line.as_ref().is_ok_and(|line| line.trim().is_empty()));
        self.append_all(lines.map(
            |(number, line)| match line.and_then(|line| Ok(serde_json::from_str::<Line>(&line)?)) {
                Ok(line) if line.format == FORMAT => Ok((line.key, line.replies)),
                Ok(line) => Err(Error::Cache(format!(
                    "line {number} has format version {}; upgrade this program to read it",
                    line.format
                ))),
                Err(error) => Err(Error::Cache(format!(
                    "line {number} is not a line of a cache export ({error}); the lines before it were imported"
                ))),
            },
        ))
    }

    fn append_all(&self, mut entries: impl Iterator<Item = Result<(HexKey, Vec<Reply>)>>) -> Result<usize> {
        let added = entries.try_fold(0, |added, entry| {
            let (key, replies) = entry?;
            Ok(added + self.append(&key.0, replies)?.1)
        });
        self.flush().and(added)
    }
}
