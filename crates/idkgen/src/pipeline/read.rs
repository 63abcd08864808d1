//! The first step: the questions, and all that says which of them to add to, leave out or change.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use idkgen_abstain::things::Things;
use idkgen_data::Question;
use idkgen_data::read::{self, IdList, Needs, Predictions, ReadOptions};
use idkgen_data::select::{self, Review};
use idkgen_eval::Readers;

use crate::prompts::PromptSet;
use crate::settings::config::Config;
use crate::settings::flags::{InputFlags, SelectFlags};
use crate::settings::things_in_force;

const NEAR_SHARE: f64 = 0.4;

pub struct Input {
    pub paths: Vec<PathBuf>,
    pub questions: Vec<Question>,
    /// One for each question.
    pub held_out: Vec<bool>,
    pub excluded: IdList,
    pub review: Review,
    pub twins: Option<TwinRequest>,
    pub predictions: Option<ModelAnswers>,
}

pub struct TwinRequest {
    pub count: usize,
    pub near_share: f64,
    pub things: Things,
}

pub struct ModelAnswers {
    pub path: PathBuf,
    pub file: Predictions,
    pub max_unsure: f64,
    pub readers: Readers,
}

impl TwinRequest {
    fn new(count: usize, config: &Config, set: &PromptSet) -> Result<Self> {
        let things = Things::new(&things_in_force(config)?, &set.phrases).with_context(|| config.name.clone())?;
        Ok(Self { count, near_share: config.twins.near_share.unwrap_or(NEAR_SHARE), things })
    }
}

impl ModelAnswers {
    fn read(path: &Path, flags: &SelectFlags, config: &Config, set: &PromptSet) -> Result<Self> {
        let file = read::read_predictions(path, &config.columns)?;
        if let Some(column) = &file.chosen_column {
            tracing::warn!(
                "{}: the predictions are read from `{column}`; `--column prediction=NAME` names another",
                path.display()
            );
        }
        let readers = Readers::sharing(set.reader.clone(), &set.phrases)?;
        Ok(Self { path: path.into(), file, max_unsure: flags.max_unsure.unwrap_or(1.0), readers })
    }
}

pub fn read(input: &InputFlags, flags: &SelectFlags, config: &Config, set: &PromptSet) -> Result<Input> {
    let (mut excluded, mut review) = (IdList::default(), Review::default());
    flags.exclude.iter().try_for_each(|path| excluded.add_file(path))?;
    flags.review.iter().try_for_each(|path| review.add_file(path))?;
    ensure!(
        set.repertoire.answers || flags.twins.is_none() && flags.predictions.is_none(),
        "--twins and --predictions need `plain` rows, and the prompt set {} has no wording for that stance; docs/prompts.md says how to add it",
        set.source.name()
    );
    let twins = flags.twins.map(|count| TwinRequest::new(count, config, set)).transpose()?;
    let options = config.read_options(input.image_template.as_deref())?;
    let mut benchmark = Vec::new();
    if !flags.holdout.is_empty() {
        let as_they_are = ReadOptions { image_template: None, ..options.clone() };
        benchmark = read::read_questions(&flags.holdout, Needs::Holdout, &as_they_are)?.rows;
    }
    let options = ReadOptions { other_columns: set.columns.names.clone(), ..options };
    let (questions, predictions) = rayon::join(
        || read::read_questions(&input.inputs, Needs::Generating, &options),
        || flags.predictions.as_deref().map(|path| ModelAnswers::read(path, flags, config, set)).transpose(),
    );
    let (questions, predictions) = (questions?, predictions?);
    set.columns.require_in(&questions)?;
    let held_out = select::held_out(&questions.rows, &benchmark)?;
    Ok(Input { paths: input.inputs.clone(), questions: questions.rows, held_out, excluded, review, twins, predictions })
}
