//! Dialogues in the formats that trainers read. A format is one file that gives a `Format`, listed in `FORMATS`.

mod chats;
mod drafts;
mod english;
mod lavis;
mod llava;
mod messages;
mod parquet;
mod sharegpt;
mod swift;

use std::io;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use serde::Serialize;

use self::drafts::{Draft, Rejections};
use self::english::English;
use crate::Record;
use crate::atomic::{self, Out, Staged};
use crate::dialogue::{self, Dialogue, Exchange, Grouping, ID_PREFIX};
use crate::error::fail;
use crate::image::ImageName;
use crate::read::IdList;
use crate::{Result, files, stable_hash};

/// Every format, in the order in which help lists them.
pub const FORMATS: [&Format; 6] =
    [&llava::FORMAT, &sharegpt::FORMAT, &messages::FORMAT, &swift::FORMAT, &lavis::FORMAT, &parquet::FORMAT];

type WriteRows = fn(&mut Out, &Path, &[Dialogue]) -> io::Result<()>;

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
    file_name: &'static str,
    /// Set when the trainer allows only one.
    grouping: Option<Grouping>,
    write: WriteRows,
    /// Set when the trainer reads preference data.
    write_preferences: Option<WriteRows>,
    /// Writes what belongs beside the data, and returns the lines that the user needs next.
    finish: fn(&Written, &About) -> Result<String>,
}

/// What to export.
pub struct Options {
    /// Whether the rows have rejected replies.
    pub purpose: Purpose,
    /// The share of exchanges that ask for a single word.
    pub short: f64,
    /// Unless the format or the purpose allows only one.
    pub grouping: Grouping,
    /// The share of images that go to a validation file.
    pub validation: f64,
    /// For the validation split.
    pub seed: u64,
}

/// Where the data came from, for a data card.
#[derive(Default)]
pub struct About {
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

/// One file of an export.
#[derive(Debug, Serialize)]
pub struct File {
    /// `train` or `validation`.
    pub split: &'static str,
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
    purpose: Purpose,
    /// Exchanges, before those with no rejected reply were left out.
    pub shortened: usize,
    /// Questions for which there is no wrong reply to reject.
    pub unpaired: usize,
    /// The lines that the user needs next.
    pub next: String,
}

impl Written {
    fn train(&self) -> &Path {
        &self.files[0].path
    }
}

impl About {
    fn images(&self) -> String {
        self.image_folder.as_ref().map_or("/path/to/images".into(), |folder| folder.display().to_string())
    }
}

/// Replaces its files together, or none of them.
pub fn export(rows: &[Record], format: &Format, path: &Path, options: &Options, about: &About) -> Result<Written> {
    let path = if path.is_dir() || path.extension().is_none() && !atomic::is_poured(path) {
        path.join(format.file_name)
    } else {
        path.into()
    };
    if let Some((row, markup)) =
        rows.iter().find_map(|row| Some((row, row.exchanges().find_map(|exchange| exchange.trainer_markup())?)))
    {
        fail!(
            "question {} holds {markup:?} or an empty answer, which breaks trainers; remove that row",
            row.question_id
        );
    }
    let (write, grouping) = match (options.purpose, format.write_preferences) {
        (Purpose::Supervised, _) => (format.write, format.grouping.unwrap_or(options.grouping)),
        (Purpose::Preference, Some(write)) => (write, Grouping::Exchange),
        (Purpose::Preference, None) => fail!(
            "the format {} has no preference data; use messages for TRL, sharegpt for LLaMA-Factory or swift for ms-swift",
            format.name
        ),
    };
    let english = (options.short > 0.0 || options.purpose == Purpose::Preference).then(English::new).transpose()?;
    let (mut drafts, mut written) = (
        Draft::all(rows),
        Written { files: Vec::new(), purpose: options.purpose, shortened: 0, unpaired: 0, next: String::new() },
    );
    if let Some(english) = &english {
        if options.short > 0.0 {
            written.shortened = drafts::shorten(&mut drafts, options.short, &english.reader);
        }
        if options.purpose == Purpose::Preference {
            Rejections::new(rows, &english.reader, english.is_language_of(rows)).add_to(&mut drafts);
            written.unpaired =
                rows.len() - drafts.chunk_by(|a, b| a.exchange().question_id == b.exchange().question_id).count();
            if drafts.is_empty() {
                fail!(
                    "no row has a wrong reply to reject; generate with --twins or --predictions, or with counter-examples"
                );
            }
        }
    }
    let purpose = format!("split {}", options.seed);
    let is_validation = |exchange: &Exchange| {
        (stable_hash(&purpose, ImageName::new(exchange.image, "").key()) as f64) < options.validation * u64::MAX as f64
    };
    let (validation, train): (Vec<_>, Vec<_>) = drafts.iter().map(Draft::exchange).partition(is_validation);
    if train.is_empty() || validation.is_empty() && options.validation > 0.0 {
        fail!(
            "{} exchanges are too few for this export; generate more, or change --val-fraction",
            train.len() + validation.len()
        );
    }
    let validation_path = path.with_extension(format!("val.{}", path.extension().unwrap_or_default().display()));
    if options.validation > 0.0 && atomic::is_poured(&path) {
        fail!("a pipe cannot take a validation file beside it; name a file with -o");
    }
    let stale_validation = Some(validation_path.clone()).filter(|path| validation.is_empty() && path.is_file());
    stale_validation.iter().try_for_each(|path| files::may_write(path))?;
    let stale_validation = stale_validation.filter(|path| is_earlier_export(path, rows));
    let mut staged = Vec::new();
    for (split, path, exchanges) in [("train", path, train), ("validation", validation_path, validation)] {
        let count = exchanges.len();
        let dialogues = dialogue::assemble(exchanges, grouping);
        if count > 0 {
            staged.push(Staged::write(&path, |out| write(out, &path, &dialogues))?);
            written.files.push(File { split, path, rows: dialogues.len(), exchanges: count });
        }
    }
    Staged::commit_all(staged)?;
    let mut next = String::new();
    if let Some(path) = stale_validation {
        std::fs::remove_file(&path).map_err(|error| atomic::cannot_write(&path, error))?;
        next = format!("Removed {} of an earlier export, which would overlap the training file.\n", path.display());
    }
    if !atomic::is_poured(written.train()) {
        next += &(format.finish)(&written, about)?;
    }
    Ok(Written { next, ..written })
}

/// Whether every row of the file has one of our dialogue ids or, as for LAVIS, the id of one of these questions.
fn is_earlier_export(path: &Path, rows: &[Record]) -> bool {
    let (mut list, own): (_, HashSet<_>) = (IdList::default(), rows.iter().map(|row| &*row.question_id).collect());
    let ids = if list.add_file(path).is_ok() { list.ids(|_| true) } else { return false };
    let is_ours = |id: &&str| id.starts_with(ID_PREFIX) || own.contains(id);
    !ids.is_empty() && ids.iter().all(is_ours)
}

/// A string literal that Python and YAML both read.
fn quoted(text: impl std::fmt::Display) -> String {
    serde_json::Value::from(text.to_string()).to_string()
}
