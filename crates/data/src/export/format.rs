//! What a trainer's format provides, and what it is told.

use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::Result;
use crate::atomic::Out;
use crate::dialogue::{Dialogue, Grouping};

pub(super) type WriteRows = fn(&mut Out, &Path, &[Dialogue]) -> io::Result<()>;

/// How the data is to be trained on.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Replies to imitate.
    Supervised,
    /// A chosen and a rejected reply for each exchange.
    Preference,
}

/// How one trainer wants its data.
pub struct Format {
    /// As `--format` takes it.
    pub name: &'static str,
    /// The file to write when the user names a folder.
    pub(super) file_name: &'static str,
    /// Set when the trainer allows only one.
    pub(super) grouping: Option<Grouping>,
    pub(super) write: WriteRows,
    /// Set when the trainer reads preference data.
    pub(super) write_preferences: Option<WriteRows>,
    /// Writes what belongs beside the data, and returns the lines that the user needs next.
    pub(super) finish: fn(&Written, &CardFacts) -> Result<String>,
}

/// Where the data came from, for a data card.
#[derive(Default)]
pub struct CardFacts {
    /// The names of the input files.
    pub sources: Vec<String>,
    /// As the user gave it.
    pub licence: Option<String>,
    /// The model that wrote the replies.
    pub writer: String,
    /// The name of the prompt set.
    pub prompts: String,
    /// The name of the selection rule.
    pub selection: String,
    /// For the lines that set a trainer up.
    pub image_folder: Option<PathBuf>,
}

/// A part of the data.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Split {
    /// All that is not set aside.
    Train,
    /// With `--val-fraction`.
    Validation,
}

impl std::fmt::Display for Split {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(out)
    }
}

/// One file of an export.
#[derive(Debug, Serialize)]
pub struct File {
    /// Which part of the data it has.
    pub split: Split,
    /// Where it was written.
    pub path: PathBuf,
    /// Dialogues, or pairs.
    pub rows: usize,
    /// In all of its rows.
    pub exchanges: usize,
}

/// What an export wrote.
pub struct Written {
    /// The training file, and the validation file if there is one.
    pub files: Vec<File>,
    pub(super) purpose: Purpose,
    /// Exchanges, before those with no rejected reply were left out.
    pub shortened: usize,
    /// Questions for which there is no wrong reply to reject.
    pub unpaired: usize,
    /// The lines that the user needs next.
    pub next: String,
}

impl Written {
    pub(super) fn train(&self) -> &Path {
        &self.files[0].path
    }
}

impl CardFacts {
    pub(super) fn images(&self) -> String {
        self.image_folder.as_ref().map_or("/path/to/images".into(), |folder| folder.display().to_string())
    }
}

/// A string literal that Python and YAML both read.
pub(super) fn quoted(text: impl std::fmt::Display) -> String {
    serde_json::Value::from(text.to_string()).to_string()
}
