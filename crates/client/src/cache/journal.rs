//! The file that a cache is rebuilt from: JSON Lines, each a record with its checksum, only ever appended to.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::ops::Range;
use std::path::Path;

use super::record::Record;

/// A string in JSON has its quotation marks escaped, so this shows where a record starts even if line ends are lost.
const START: &[u8] = br#"{"crc32":""#;
const BEFORE_RECORD: &[u8] = br#"","record":"#;
const CHECKSUM_DIGITS: usize = 8;

pub struct Journal(File);

impl Journal {
    pub fn open(path: &Path) -> io::Result<Self> {
        File::options().create(true).append(true).open(path).map(Self)
    }

    /// One write with no buffer, so that a kill cannot lose what this has returned from.
    pub fn append(&mut self, record: &[u8]) -> io::Result<()> {
        self.0.write_all(&line(record))
    }

    pub fn sync(&self) -> io::Result<()> {
        self.0.sync_data()
    }
}

pub fn line(record: &[u8]) -> Vec<u8> {
    [START, checksum(record).as_bytes(), BEFORE_RECORD, record, b"}\n"].concat()
}

/// Hands each whole record to `found`, with the bytes of the file that hold it. Returns how many bytes are damaged.
pub fn scan(file: &File, mut found: impl FnMut(Record, Range<u64>)) -> io::Result<u64> {
    let (mut reader, finder) = (BufReader::with_capacity(1 << 18, file), memchr::memmem::Finder::new(START));
    let (mut line, mut line_start, mut damaged) = (Vec::new(), 0, 0);
    while reader.read_until(b'\n', &mut line)? > 0 {
        let mut starts = finder.find_iter(&line).peekable();
        let mut good = 0;
        while let Some(start) = starts.next() {
            let piece = &line[start..starts.peek().copied().unwrap_or(line.len())];
            if let Some(Framed { record, within }) = read(piece) {
                let offset = line_start + start as u64;
                found(record, offset + within.start as u64..offset + within.end as u64);
                good += piece.len();
            }
        }
        damaged += (line.len() - good) as u64;
        line_start += line.len() as u64;
        line.clear();
    }
    Ok(damaged)
}

struct Framed {
    record: Record,
    /// Where it lies in its piece of the line.
    within: Range<usize>,
}

/// The record that `piece` starts with. Whatever follows the record does not matter.
fn read(piece: &[u8]) -> Option<Framed> {
    let (stated, rest) = piece.strip_prefix(START)?.split_at_checked(CHECKSUM_DIGITS)?;
    let json = rest.strip_prefix(BEFORE_RECORD)?;
    let mut values = serde_json::Deserializer::from_slice(json).into_iter::<Record>();
    let record = values.next()?.ok()?;
    let (start, length) = (piece.len() - json.len(), values.byte_offset());
    (checksum(&json[..length]).as_bytes() == stated).then_some(Framed { record, within: start..start + length })
}

fn checksum(record: &[u8]) -> String {
    format!("{:0CHECKSUM_DIGITS$x}", crc32fast::hash(record))
}
