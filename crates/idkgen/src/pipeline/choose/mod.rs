//! The second step: which questions become rows, and with what stance. Nothing after it weighs the votes again.

mod warnings;

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, Result, bail};
use idkgen_abstain::text::trainer_markup;
use idkgen_abstain::{Category, Stance, VoteReader};
use idkgen_data::Question;
use idkgen_data::select::{
    self, Additions, Change, Funnel, Omission, Options, PredictionOptions, Repertoire, Reviewed, Rule, Selected,
    Selection, TwinOptions,
};
use idkgen_eval::AnswerSheet;

use super::read::{Input, ModelAnswers};
use crate::output::record::{LeftOutExample, SelectionCounts};
use crate::prompts::PromptSet;
use crate::settings::config::Config;
use crate::settings::flags::{InputFlags, SelectFlags, Shard};

const MAX_QUESTION_BYTES: usize = 50_000;

pub struct Chosen {
    /// In the order of the input.
    pub rows: Vec<Selected>,
    pub options: Options,
    funnel: Funnel,
    excluded: usize,
    reviewed: Reviewed,
}

/// Where a row's replies come from.
pub enum ReplySource {
    Writer,
    Review,
    /// It is never asked, for this reason.
    Unfit(String),
}

pub fn options(input: &InputFlags, flags: &SelectFlags, config: &Config, repertoire: Repertoire) -> Options {
    let rule = flags.select.unwrap_or(config.selection.rule);
    let default_ratio = if rule == Rule::Balanced { 1.0 } else { 0.0 };
    Options {
        rule,
        repertoire,
        answerable: flags.answerable.or(config.selection.answerable).unwrap_or(default_ratio),
        limit: input.limit,
        max_answer_words: config.selection.max_answer_words,
    }
}

pub fn choose(input: Input, options: Options, set: &PromptSet) -> Result<Chosen> {
    let Input { paths, questions, held_out, excluded, review, twins, predictions } = input;
    let sheet = predictions.as_ref().map(|answers| answer_sheet(&questions, answers)).transpose()?;
    let additions = Additions {
        twins: twins.as_ref().map(|twins| TwinOptions {
            count: twins.count,
            near_share: twins.near_share,
            things: &twins.things,
        }),
        predictions: sheet
            .as_ref()
            .zip(predictions.as_ref())
            .map(|(examiner, answers)| PredictionOptions { examiner, max_unsure: answers.max_unsure }),
    };
    // Selection takes the questions, and an id to exclude may be a twin's, which only it makes.
    let mut ids: Vec<_> =
        questions.iter().filter(|_| !excluded.is_empty()).map(|question| question.id.clone()).collect();
    let Selection { mut rows, funnel } = select::select(questions, &options, &additions, &held_out, &set.reader);
    ids.extend(rows.iter().filter(|row| row.question.twin.is_some()).map(|row| row.question.id.clone()));
    let excluded_ids = select::excluded_ids(&ids, &excluded);
    let selected = rows.len();
    rows.retain(|row| !excluded_ids.contains(&row.question.id));
    let excluded = selected - rows.len();
    let mut reviewed = review.apply(&mut rows, &set.reader)?;
    reviewed.unmatched.retain(|id| !excluded_ids.contains(id));

    let chosen = Chosen { rows, options, funnel, excluded, reviewed };
    if chosen.rows.is_empty() {
        let names: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
        bail!("{}: {}", names.join(", "), chosen.why_empty());
    }
    chosen.warn(set);
    Ok(chosen)
}

fn answer_sheet<'a>(questions: &[Question], answers: &'a ModelAnswers) -> Result<AnswerSheet<'a>> {
    let ModelAnswers { path, file, readers, .. } = answers;
    let in_file = || format!("--predictions {} (the input is its gold)", path.display());
    let sheet = AnswerSheet::new(questions, &file.rows, readers).with_context(in_file)?;
    file.refuse_the_reference(|| sheet.repeats(questions)).with_context(in_file)?;
    if sheet.extra() > 0 {
        tracing::warn!(
            "{}: {} of its {} predictions are for no question of the input",
            path.display(),
            sheet.extra(),
            file.rows.len()
        );
    }
    Ok(sheet)
}

impl Chosen {
    /// Splits by image, so that no dialogue is cut.
    pub fn keep_shard(&mut self, shard: Shard) {
        self.rows.retain(|row| idkgen_data::stable_hash("shard", &row.question.image) % shard.count == shard.index);
    }

    pub fn reply_source(&self, row: &Selected) -> ReplySource {
        let (question, stance) = (&row.question, row.guidance.stance);
        if question.text.len() + question.answers.iter().map(str::len).sum::<usize>() > MAX_QUESTION_BYTES {
            ReplySource::Unfit(format!("the question and its answers are over the limit of {MAX_QUESTION_BYTES} bytes"))
        } else if let Some(markup) = trainer_markup(&question.text) {
            ReplySource::Unfit(format!("the question holds {markup:?}, which breaks trainers"))
        } else if !row.reviewed_replies.is_empty() {
            ReplySource::Review
        } else if stance.gives_answer() && row.guidance.leading.is_empty() {
            ReplySource::Unfit(
                "a review has it answered, and no answer leads; give --review, with its `responses`".into(),
            )
        } else if !self.options.repertoire.has(stance) {
            ReplySource::Unfit(format!(
                "the prompt set cannot write the stance `{}`, which a review gave it",
                stance.name()
            ))
        } else {
            ReplySource::Writer
        }
    }

    pub fn changes(&self) -> &[Change] {
        &self.reviewed.changes
    }

    pub fn left_out_examples(&self, reader: &VoteReader) -> BTreeMap<Omission, Vec<LeftOutExample>> {
        let example = |question: &Question| LeftOutExample {
            question: question.text.to_string(),
            votes: reader.read(&question.text, &question.answers).list(),
        };
        self.funnel
            .left_out_examples
            .iter()
            .map(|(&why, questions)| (why, questions.iter().map(example).collect()))
            .collect()
    }

    pub fn rows_to_write(&self) -> Vec<&Selected> {
        self.rows.iter().filter(|row| matches!(self.reply_source(row), ReplySource::Writer)).collect()
    }

    pub fn counts(&self) -> SelectionCounts {
        let count = |has: &dyn Fn(&Selected) -> bool| self.rows.iter().filter(|row| has(row)).count();
        let stances = BTreeMap::from(Stance::ALL.map(|stance| (stance, count(&|row| row.guidance.stance == stance))));
        SelectionCounts {
            questions_read: self.funnel.questions_read,
            matched: self.funnel.matched,
            left_out: self.funnel.left_out.clone(),
            held_out: self.funnel.held_out,
            excluded: self.excluded,
            dropped_in_review: self.reviewed.dropped,
            stances_reviewed: self.reviewed.stances_changed,
            replies_reviewed: self.reviewed.replies_given,
            questions: self.rows.len(),
            counter_examples: stances[&Stance::Plain],
            counter_examples_lacking: self.funnel.shortfall,
            images: self.rows.iter().map(|row| &row.question.image).collect::<HashSet<_>>().len(),
            categories: Category::ALL
                .map(|category| (category, count(&|row| row.categories.contains(category))))
                .into(),
            stances,
            twins: count(&|row| row.question.twin.is_some()),
            twinning: self.funnel.twins.clone(),
            predictions: self.funnel.predictions.clone(),
        }
    }
}
