//! The rows of all sources in a scratch file, so that only their places are shuffled and memory does not grow with their size.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::path::PathBuf;

use positioned_io::ReadAt;
use serde::de::Error as _;
use serde::{Deserialize, Serialize};

use super::conflicts::Conflicts;
use super::image_column::{ImageColumn, ImageField};
use super::row::{ImageForm, TrainingRow};
use crate::atomic::{self, Out};
use crate::read::JsonItems;
use crate::{Error, Result};

const ROWS_IN_A_BATCH: usize = 512;

/// What became of one file of a mixture.
#[derive(Debug, Default, Serialize)]
pub struct Source {
    /// As the user gave it.
    pub path: PathBuf,
    /// Whether it was taken for IDK data, and not for base data.
    pub is_idk: bool,
    /// Before conflicts were dropped.
    pub rows_read: usize,
    /// Exchanges that answer a question which an IDK source declines.
    pub conflicts_dropped: usize,
    /// With repeats.
    pub rows_written: u64,
    /// In percent.
    pub share: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Framing {
    Lines,
    Array,
}

/// What must be the same in every row.
#[derive(Clone, Copy, PartialEq)]
struct Layout {
    turns_key: &'static str,
    has_typed_parts: bool,
}

struct Spooled {
    start: u64,
    length: u32,
    image: Option<ImageField>,
}

pub struct Spool {
    out: BufWriter<File>,
    rows: Vec<Spooled>,
    framing: Framing,
    layout: Option<Layout>,
    image_form: Option<ImageForm>,
}

impl Spool {
    pub fn new(file: File, framing: Framing) -> Self {
        Self { out: BufWriter::with_capacity(1 << 20, file), rows: Vec::new(), framing, layout: None, image_form: None }
    }

    /// Returns the numbers of the source's rows.
    pub fn add(&mut self, items: &JsonItems, source: &mut Source, conflicts: &Conflicts) -> Result<Range<u32>> {
        let (first, mut text, mut has_typed_parts) = (self.rows.len() as u32, Vec::new(), false);
        items.read(|parser| {
            let row = TrainingRow::deserialize(parser)?;
            let turns = row.turns()?;
            if source.rows_read == 0 {
                has_typed_parts =
                    serde_json::from_str::<serde_json::Value>(turns.value.get())?[0]["content"].is_array();
            }
            self.require_one_format(Layout { turns_key: turns.key, has_typed_parts }, &row)?;
            source.rows_read += 1;
            let remainder = if source.is_idk { None } else { conflicts.drop_from(&row)? };
            source.conflicts_dropped += remainder.as_ref().map_or(0, |remainder| remainder.exchanges_dropped);
            let new_turns = remainder.as_ref().map(|remainder| remainder.turns.as_slice());
            if new_turns.is_some_and(<[_]>::is_empty) {
                return Ok(());
            }
            text.clear();
            let image = row.write(&mut text, new_turns)?;
            self.push(&mut text, image).map_err(|error| {
                serde_json::Error::custom(format!("cannot write the scratch file beside the output: {error}"))
            })
        })?;
        if source.rows_read == 0 {
            return Err(Error::in_file(&source.path, "it holds no rows"));
        }
        Ok(first..self.rows.len() as u32)
    }

    fn require_one_format(&mut self, layout: Layout, row: &TrainingRow) -> serde_json::Result<()> {
        let problem = if *self.layout.get_or_insert(layout) != layout {
            "the rows are not all in one trainer's format; export the IDK data in the base data's format"
        } else if row.image_form().is_some_and(|own| *self.image_form.get_or_insert(own) != own) {
            "some rows give their image as a path beside the turns, and others as an object or inside the turns, which no trainer can load; give all a path under `image` or `images`"
        } else {
            return Ok(());
        };
        Err(serde_json::Error::custom(problem))
    }

    fn push(&mut self, text: &mut [u8], image: Option<ImageField>) -> io::Result<()> {
        if self.framing == Framing::Lines {
            // In JSON a raw line break is only ever white space.
            text.iter_mut().for_each(|byte| *byte = if matches!(*byte, b'\n' | b'\r') { b' ' } else { *byte });
        }
        let start = self.rows.last().map_or(0, |last| last.start + u64::from(last.length));
        self.rows.push(Spooled { start, length: text.len() as u32, image });
        self.out.write_all(text)
    }

    /// The form that can hold the images of all these rows, under the first one's name.
    pub fn image_column(&self, rows: impl Iterator<Item = u32>) -> Option<ImageColumn> {
        rows.filter_map(|row| Some(self.rows[row as usize].image.as_ref()?.column)).reduce(ImageColumn::widened_for)
    }

    /// Reading, writing and the wait for the disk take about as long each, so they go on side by side.
    pub fn copy(self, order: &[u32], column: Option<ImageColumn>, out: &mut Out) -> io::Result<()> {
        let mut reader = Reader { file: self.out.into_inner()?, rows: &self.rows, column, text: Vec::new() };
        let [open, between, close] = match self.framing {
            Framing::Lines => ["", "\n", "\n"],
            Framing::Array => ["[\n", ",\n", "\n]\n"],
        };
        atomic::while_syncing(out, |out| {
            let (mut ready, mut next) = (Vec::from(open), Vec::new());
            for (number, batch) in order.chunks(ROWS_IN_A_BATCH).enumerate() {
                next.clear();
                if number > 0 {
                    next.extend(between.as_bytes());
                }
                let (read, written) = rayon::join(|| reader.read(batch, between, &mut next), || out.write_all(&ready));
                read.and(written)?;
                std::mem::swap(&mut ready, &mut next);
            }
            out.write_all(&ready)?;
            out.write_all(close.as_bytes())
        })
    }
}

struct Reader<'a> {
    file: File,
    rows: &'a [Spooled],
    column: Option<ImageColumn>,
    text: Vec<u8>,
}

impl Reader<'_> {
    fn read(&mut self, batch: &[u32], between: &str, out: &mut Vec<u8>) -> io::Result<()> {
        for (position, row) in batch.iter().map(|&row| &self.rows[row as usize]).enumerate() {
            self.text.resize(row.length as usize, 0);
            self.file.read_exact_at(row.start, &mut self.text)?;
            if position > 0 {
                out.extend(between.as_bytes());
            }
            match self.column {
                Some(column) => column.write_row(&self.text, row.image.as_ref(), out)?,
                None => out.extend(&self.text),
            }
        }
        Ok(())
    }
}
