//! Which questions go into the data, each with its stance. There are three sources: `by_rule` has those that people
//! doubted, `own_errors` those that a model was marked on, and `twins` new ones. `review` makes a person's changes
//! afterwards, so that they move no other row.

mod bar;
mod by_rule;
mod change;
mod choice;
mod counter_examples;
mod funnel;
mod merge;
mod own_errors;
mod photos;
mod review;
mod rule;
mod selected;
mod twins;

use idkgen_abstain::{Basis, StanceReader};
use rayon::prelude::*;

pub use self::bar::{excluded_ids, held_out};
pub use self::change::Change;
use self::choice::Choice;
pub use self::choice::sample_order;
pub use self::funnel::Funnel;
pub use self::own_errors::{Attempt, Examiner, PredictionCounts, PredictionOptions, WrongAnswer};
use self::own_errors::{Examined, Mistake, Standing};
pub use self::review::{Review, Reviewed};
pub use self::rule::{Omission, Options, Repertoire, Rule};
pub use self::selected::Selected;
use self::twins::{Pair, Twinned};
pub use self::twins::{TwinCounts, TwinOptions};
use crate::Question;

/// The sources of rows besides the rule.
pub struct Additions<'a> {
    /// With `--twins`.
    pub twins: Option<TwinOptions<'a>>,
    /// With `--predictions`.
    pub predictions: Option<PredictionOptions<'a>>,
}

/// What `select` gives.
pub struct Selection {
    /// In the input's order.
    pub rows: Vec<Selected>,
    /// What became of the rest.
    pub funnel: Funnel,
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
        reviewed_replies: Box::default(),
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
