//! The first step: the questions, and the files that say which of them to leave out or change.

use std::path::PathBuf;

use anyhow::Result;
use idkgen_data::Question;
use idkgen_data::read::{self, IdList, Needs, ReadOptions};
use idkgen_data::select::{self, Review};

use crate::prompts::PromptSet;
use crate::settings::config::Config;
use crate::settings::flags::{InputFlags, SelectFlags};

pub struct Input {
    pub paths: Vec<PathBuf>,
    pub questions: Vec<Question>,
    /// One for each question.
    pub held_out: Vec<bool>,
    pub excluded: IdList,
    pub review: Review,
}

pub fn read(input: &InputFlags, flags: &SelectFlags, config: &Config, set: &PromptSet) -> Result<Input> {
    let (mut excluded, mut review) = (IdList::default(), Review::default());
    flags.exclude.iter().try_for_each(|path| excluded.add_file(path))?;
    flags.review.iter().try_for_each(|path| review.add_file(path))?;
    let options = config.read_options(input.image_template.as_deref())?;
    let mut benchmark = Vec::new();
    if !flags.holdout.is_empty() {
        let as_they_are = ReadOptions { image_template: None, ..options.clone() };
        benchmark = read::read_questions(&flags.holdout, Needs::Holdout, &as_they_are)?.rows;
    }
    let options = ReadOptions { other_columns: set.columns.names.clone(), ..options };
    let questions = read::read_questions(&input.inputs, Needs::Generating, &options)?;
    set.columns.require_in(&questions)?;
    let held_out = select::held_out(&questions.rows, &benchmark)?;
    Ok(Input { paths: input.inputs.clone(), questions: questions.rows, held_out, excluded, review })
}
