//! Which questions go into the data, each with its stance. There are three sources: `by_rule` has those that people
//! doubted, `own_errors` those that a model was marked on, and `twins` new ones. `review` makes a person's changes
//! afterwards, so that they move no other row.

mod bar;
mod by_rule;
mod counter_examples;
mod merge;
mod own_errors;
mod photos;
mod review;
mod rule;
mod twins;

use std::collections::BTreeMap;

use idkgen_abstain::{Basis, Categories, Guidance, Stance, StanceReader};
use rayon::prelude::*;

pub use self::bar::{excluded_ids, held_out};
pub use self::own_errors::{Attempt, Examiner, PredictionCounts, PredictionOptions, WrongAnswer};
use self::own_errors::{Examined, Mistake, Standing};
pub use self::review::{Review, Reviewed};
pub use self::rule::{Omission, Repertoire, Rule};
use self::twins::{Pair, Twinned};
pub use self::twins::{TwinCounts, TwinOptions};
use crate::{Question, stable_hash};

/// What to select.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Which questions are kept for people's doubt.
    pub rule: Rule,
    /// The stances that the writer can take.
    pub repertoire: Repertoire,
    /// `plain` rows for each row of another stance that the rule keeps.
    pub answerable: f64,
    /// At most this many rows, from all sources together.
    pub limit: Option<usize>,
    /// Longer answers are dropped before anything reads them.
    pub max_answer_words: Option<usize>,
}

/// The sources of rows besides the rule.
pub struct Additions<'a> {
    /// With `--twins`.
    pub twins: Option<TwinOptions<'a>>,
    /// With `--predictions`.
    pub predictions: Option<PredictionOptions<'a>>,
}

/// A row of the data, before it has replies.
#[derive(Debug)]
pub struct Selected {
    /// With its answers and its image.
    pub question: Question,
    /// The paper's categories that it is in.
    pub categories: Categories,
    /// What its replies should say.
    pub guidance: Guidance,
    /// Whether a review gives its replies.
    pub reviewed_replies: bool,
}

/// What `select` gives.
pub struct Selection {
    /// In the input's order.
    pub rows: Vec<Selected>,
    /// What became of the rest.
    pub funnel: Funnel,
}

/// Where the questions that were read went.
#[derive(Clone, Debug, Default)]
pub struct Funnel {
    /// From all the input files.
    pub questions_read: usize,
    /// Those that the rule is about, whether or not they were kept.
    pub matched: usize,
    /// Of the matched ones, those on a benchmark's image.
    pub held_out: usize,
    /// Of the matched ones, those whose stance is not sure or cannot be written.
    pub left_out: BTreeMap<Omission, usize>,
    /// How many `plain` rows the input lacks.
    pub shortfall: usize,
    /// If twins were asked for.
    pub twins: Option<TwinCounts>,
    /// If predictions were given.
    pub predictions: Option<PredictionCounts>,
}

/// A question that is kept, by its position in the input.
#[derive(Clone)]
struct Choice {
    index: usize,
    categories: Categories,
    guidance: Guidance,
}

impl Choice {
    fn if_surely_plain(questions: &[Question], index: usize, reader: &StanceReader) -> Option<Self> {
        let question = &questions[index];
        let panel = reader.weigh(&question.text, &question.answers);
        let decision = panel.decide(question.answerable);
        decision.is_surely_plain().then(|| Self {
            index,
            categories: Categories::default(),
            guidance: panel.guidance(decision.stance, decision.basis),
        })
    }

    fn is_plain(&self) -> bool {
        self.guidance.stance == Stance::Plain
    }
}

/// `held_out` has an entry for each question.
pub fn select(
    mut questions: Vec<Question>,
    options: &Options,
    additions: &Additions,
    held_out: &[bool],
    reader: &StanceReader,
) -> Selection {
    if let Some(most) = options.max_answer_words {
        questions.par_iter_mut().for_each(|question| {
            question.answers =
                question.answers.iter().filter(|answer| answer.split_whitespace().count() <= most).collect();
        });
    }
    let mut funnel = Funnel { questions_read: questions.len(), ..Funnel::default() };
    let mut examined = Examined::default();
    if let Some(predictions) = &additions.predictions {
        examined = own_errors::examine(&questions, held_out, predictions, reader);
        funnel.predictions = Some(examined.counts.clone());
    }
    let by_rule = by_rule::choose(&questions, options, held_out, &examined, reader, &mut funnel);
    let mut pairs = twins::in_input(&questions, held_out, reader);
    if let Some(twins) = &additions.twins {
        let mut is_doubted = vec![false; questions.len()];
        by_rule.iter().for_each(|choice| is_doubted[choice.index] = !choice.is_plain());
        let may_be_original = |index: usize| {
            !is_doubted[index] && matches!(examined.standing(index), Standing::NotPredicted | Standing::Right)
        };
        let Twinned { pairs: made, counts } = twins::make(&questions, held_out, may_be_original, twins, reader);
        funnel.twins = Some(counts);
        for Pair { original, twin } in made {
            pairs.extend([original, Choice::of_twin(questions.len(), &twin)]);
            questions.push(twin);
        }
    }
    let note_answer = |Mistake { choice, answer }| {
        questions[choice.index].wrong_answer = Some(answer.text);
        choice
    };
    let unsure = examined.unsure.into_iter().map(note_answer).collect();

    let mut chosen = merge::merge(vec![examined.plain, unsure, by_rule, pairs], options.limit);
    funnel.shortfall = shortfall(&chosen, options);
    merge::sort(&mut chosen, &questions, funnel.questions_read);
    let take = |Choice { index, categories, guidance }| Selected {
        question: std::mem::take(&mut questions[index]),
        categories,
        guidance,
        reviewed_replies: false,
    };
    Selection { rows: chosen.into_iter().map(take).collect(), funnel }
}

fn shortfall(chosen: &[Choice], options: &Options) -> usize {
    let wants_partners =
        |choice: &&Choice| !choice.is_plain() && !matches!(choice.guidance.basis, Basis::Twin | Basis::Model);
    // A limit may fall between a row and its counter-examples.
    let served =
        chosen.iter().filter(wants_partners).count().saturating_sub(usize::from(options.limit == Some(chosen.len())));
    counter_examples::wanted_for(served, options.answerable)
        .saturating_sub(chosen.iter().filter(|choice| choice.is_plain()).count())
}

/// `--limit` keeps the questions that come first by this, so a larger limit includes a smaller one.
pub fn sample_order(question: &Question) -> u64 {
    stable_hash("sample", &question.id)
}
