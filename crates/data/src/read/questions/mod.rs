//! Questions from any number of files: each file is read on its own, then all are joined by id.

mod file;
mod join;

use std::path::PathBuf;

use rayon::prelude::*;

use super::columns::{ColumnNames, Columns};
use crate::image::Template;
use crate::{Question, Result};

/// What every question must have for the job at hand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Needs {
    /// Text, answers and an image path.
    Generating,
    /// Text and an image path.
    Predicting,
    /// Answers, in the form that the data set scores against.
    Scoring,
    /// Only which image it is about.
    Holdout,
}

#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    pub columns: ColumnNames,
    pub image_template: Option<Template>,
}

/// The questions in the order of the files that hold their text.
pub fn read_questions(paths: &[PathBuf], needs: Needs, options: &ReadOptions) -> Result<Vec<Question>> {
    let columns = Columns::questions(&options.columns, needs != Needs::Scoring);
    let read = |path| file::File::read(path, &columns, needs, options.image_template.as_ref());
    // A file named twice would count each of its votes twice.
    let mut seen = std::collections::HashSet::new();
    let paths: Vec<_> =
        paths.iter().filter(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.into()))).collect();
    // Collected whole, so that the error reported is the first file's and not the quickest thread's.
    let files: Vec<_> = paths.into_par_iter().map(PathBuf::as_path).map(read).collect();
    join::join(files.into_iter().collect::<Result<_>>()?, needs)
}
