//! Dialogues in the formats that trainers read. A format is one file that gives a `Format`, listed in `FORMATS`.

mod chats;
mod drafts;
mod english;
mod format;
mod lavis;
mod llava;
mod messages;
mod parquet;
mod rejections;
mod sharegpt;
mod swift;

use std::path::Path;

use foldhash::HashSet;

use self::drafts::Draft;
use self::english::English;
pub use self::format::{CardFacts, File, Format, Purpose, Split, Written};
use self::rejections::Rejections;
use crate::Record;
use crate::atomic::{self, Staged};
use crate::dialogue::{self, Exchange, Grouping, ID_PREFIX};
use crate::error::fail;
use crate::image::ImageName;
use crate::read::IdList;
use crate::{Result, files, stable_hash};

/// Every format, in the order in which help lists them.
pub const FORMATS: [&Format; 6] =
    [&llava::FORMAT, &sharegpt::FORMAT, &messages::FORMAT, &swift::FORMAT, &lavis::FORMAT, &parquet::FORMAT];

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

/// Replaces its files together, or none of them.
pub fn export(rows: &[Record], format: &Format, path: &Path, options: &Options, about: &CardFacts) -> Result<Written> {
    let path = if path.is_dir() || path.extension().is_none() && !atomic::is_poured(path) {
        path.join(format.file_name)
    } else {
        path.into()
    };
    refuse_markup(rows)?;
    let (write, grouping) = match (options.purpose, format.write_preferences) {
        (Purpose::Supervised, _) => (format.write, format.grouping.unwrap_or(options.grouping)),
        (Purpose::Preference, Some(write)) => (write, Grouping::Exchange),
        (Purpose::Preference, None) => fail!(
            "the format {} has no preference data; use messages for TRL, sharegpt for LLaMA-Factory or swift for ms-swift",
            format.name
        ),
    };
    let Drafted { drafts, shortened, unpaired } = draft(rows, options)?;
    let Splits { train, validation } = split(&drafts, options)?;
    let mut written = Written { files: Vec::new(), purpose: options.purpose, shortened, unpaired, next: String::new() };
    let validation_path = path.with_extension(format!("val.{}", path.extension().unwrap_or_default().display()));
    if options.validation > 0.0 && atomic::is_poured(&path) {
        fail!("a pipe cannot take a validation file beside it; name a file with -o");
    }
    let stale_validation = Some(validation_path.clone()).filter(|path| validation.is_empty() && path.is_file());
    stale_validation.iter().try_for_each(|path| files::may_write(path))?;
    let stale_validation = stale_validation.filter(|path| is_earlier_export(path, rows));
    let mut staged = Vec::new();
    for (split, path, exchanges) in [(Split::Train, path, train), (Split::Validation, validation_path, validation)] {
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

fn refuse_markup(rows: &[Record]) -> Result<()> {
    for row in rows {
        if let Some(markup) = row.exchanges().find_map(|exchange| exchange.trainer_markup()) {
            fail!(
                "question {} holds {markup:?} or an empty answer, which breaks trainers; remove that row",
                row.question_id
            );
        }
    }
    Ok(())
}

struct Drafted<'a> {
    drafts: Vec<Draft<'a>>,
    shortened: usize,
    unpaired: usize,
}

fn draft<'a>(rows: &'a [Record], options: &Options) -> Result<Drafted<'a>> {
    let mut drafted = Drafted { drafts: Draft::all(rows), shortened: 0, unpaired: 0 };
    if options.short == 0.0 && options.purpose == Purpose::Supervised {
        return Ok(drafted);
    }
    let english = English::new()?;
    if options.short > 0.0 {
        drafted.shortened = drafts::shorten(&mut drafted.drafts, options.short, &english.reader);
    }
    if options.purpose == Purpose::Preference {
        Rejections::new(rows, &english.reader, english.is_language_of(rows)).add_to(&mut drafted.drafts);
        if drafted.drafts.is_empty() {
            fail!(
                "no row has a wrong reply to reject; generate with --twins or --predictions, or with counter-examples"
            );
        }
        drafted.unpaired = rows.len() - drafted.drafts.chunk_by(|a, b| a.row.question_id == b.row.question_id).count();
    }
    Ok(drafted)
}

struct Splits<'a> {
    train: Vec<Exchange<'a>>,
    validation: Vec<Exchange<'a>>,
}

/// By image, so that none is in both.
fn split<'a>(drafts: &'a [Draft], options: &Options) -> Result<Splits<'a>> {
    let salt = format!("split {}", options.seed);
    let is_validation = |exchange: &Exchange| {
        (stable_hash(&salt, ImageName::new(exchange.image, "").key()) as f64) < options.validation * u64::MAX as f64
    };
    let (validation, train): (Vec<_>, Vec<_>) = drafts.iter().map(Draft::exchange).partition(is_validation);
    if train.is_empty() || validation.is_empty() && options.validation > 0.0 {
        fail!(
            "{} exchanges are too few for this export; generate more, or change --val-fraction",
            train.len() + validation.len()
        );
    }
    Ok(Splits { train, validation })
}

/// Whether every row of the file has one of our dialogue ids or, as for LAVIS, the id of one of these questions.
fn is_earlier_export(path: &Path, rows: &[Record]) -> bool {
    let (mut list, own): (_, HashSet<_>) = (IdList::default(), rows.iter().map(|row| &*row.question_id).collect());
    let ids = if list.add_file(path).is_ok() { list.ids(|_| true) } else { return false };
    let is_ours = |id: &&str| id.starts_with(ID_PREFIX) || own.contains(id);
    !ids.is_empty() && ids.iter().all(is_ours)
}
