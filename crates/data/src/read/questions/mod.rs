//! Questions from any number of files: each file is read on its own, then all are joined by id.

mod data_sets;
mod file;
mod join;
mod needs;

use std::path::PathBuf;

use file::{File, Whose};
use foldhash::HashSet;
use join::Joined;
pub use needs::Needs;
use rayon::prelude::*;

use super::column_names::{ColumnNames, Field};
use super::columns::{Columns, Reach};
use super::sink::{FileFacts, require_names};
use crate::image::{Parts, Template};
use crate::question::id_for_image;
use crate::{Question, Result};

/// What the user said about the input.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// Their own names for columns.
    pub columns: ColumnNames,
    /// Makes or replaces each image's path.
    pub image_template: Option<Template>,
    /// More columns to keep, for `Question::other_cells`.
    pub other_columns: Vec<String>,
}

/// All that the input files hold.
pub struct Questions {
    /// In the order of the files that hold their text.
    pub rows: Vec<Question>,
    pub(super) files: Vec<FileFacts>,
}

impl Questions {
    /// Whether any file has this one of `ReadOptions::other_columns`.
    pub fn has_column(&self, name: &str) -> bool {
        self.files.iter().any(|file| file.has_named(Field::Other, name))
    }

    /// The columns of the first few files, for a message.
    pub fn describe_columns(&self) -> String {
        FileFacts::describe_first_few(&self.files)
    }
}

/// Fails if the files together lack something that `needs` names.
pub fn read_questions(paths: &[PathBuf], needs: Needs, options: &ReadOptions) -> Result<Questions> {
    let mut files = read_files(paths, needs, options)?;
    if needs == Needs::Scoring && files.len() > 1 {
        // LLaVA's POPE question file only repeats the labelled questions under other ids.
        files.retain(|file| {
            file.questions.iter().any(|question| question.pope_split.is_none() || !question.answers.is_empty())
        });
    }
    files.sort_by_key(|file| !file.has_text);
    fill_paths_by_header(&mut files);
    // Benchmarks may share ids, and only their images matter.
    let mut joined = if needs == Needs::Holdout { join::concatenate(&mut files) } else { join::by_id(&mut files)? };
    if let Some(template) = &options.image_template {
        apply(template, &mut joined.questions);
    }
    let files: Vec<_> = files.into_iter().map(|file| file.about).collect();
    needs.check(&joined, &files)?;
    if matches!(needs, Needs::Generating | Needs::Scoring) {
        warn_of_repeats(&joined);
    }
    Ok(Questions { rows: joined.questions, files })
}

fn read_files<'a>(paths: &'a [PathBuf], needs: Needs, options: &ReadOptions) -> Result<Vec<File<'a>>> {
    let names = &options.columns;
    let reach = if matches!(needs, Needs::Scoring | Needs::Holdout) { Reach::AnyFile } else { Reach::ThisFile };
    let columns = Columns::questions(names, reach, needs != Needs::Scoring).with_others(&options.other_columns);
    // A file named twice would count each of its votes twice.
    let mut seen = HashSet::default();
    let paths: Vec<_> =
        paths.iter().filter(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.into()))).collect();
    // Collected whole, so that the error reported is the first file's and not the quickest thread's.
    let files: Vec<_> = paths.into_par_iter().map(|path| File::read(path, &columns)).collect();
    let files = files.into_iter().collect::<Result<Vec<_>>>()?;
    let must_be_here = |field: Field| match field {
        Field::Answers | Field::Answerable => matches!(needs, Needs::Generating | Needs::Scoring),
        _ => field.identifies() && reach == Reach::ThisFile,
    };
    require_names(names, must_be_here, files.iter().map(|file| &file.about))?;
    Ok(files)
}

/// Both files of a pair may have the header, and one set of paths is enough.
fn fill_paths_by_header(files: &mut [File]) {
    let with_text = || files.iter().filter(|file| file.has_text);
    let questions_have_paths =
        with_text().count() > 0 && with_text().all(|file| data_sets::paths_by_header(&file.about).is_some());
    for file in files.iter_mut().filter(|file| file.has_text || !questions_have_paths) {
        if let Some(template) = data_sets::paths_by_header(&file.about) {
            file.fill_missing_paths(&template);
        }
    }
}

fn apply(template: &Template, questions: &mut [Question]) {
    let parts: Vec<_> = questions
        .iter()
        .map(|question| Parts {
            id: &question.image_id,
            question_id: id_for_image(&question.id, question.twin_of()),
            path: &question.image,
        })
        .collect();
    let paths = template.paths(&parts);
    for (question, path) in questions.iter_mut().zip(paths) {
        question.image_as_read = path.map(|path| std::mem::replace(&mut question.image, path.into()));
    }
}

/// A sheet with a row for each person may number its rows, and that makes each a question of its own.
fn warn_of_repeats(joined: &Joined) {
    let with_sources = joined.questions.iter().zip(&joined.sources);
    let singles = with_sources.filter(|(question, source)| {
        source.origin.answers == Whose::OnePersons && question.pope_split.is_none() && !question.image.is_empty()
    });
    let mut seen = HashSet::default();
    let repeats = singles.filter(|(question, _)| !seen.insert((&question.image, &question.text))).count();
    if repeats * 4 > joined.questions.len() {
        tracing::warn!(
            "{repeats} of {} rows repeat an image and a question under another id, and are questions of their own; if they are several people's answers to one, give `--column question_id=` to ignore the ids",
            joined.questions.len()
        );
    }
}
