//! Which questions go into the data, each with its stance. `rule` judges one question, `counter_examples` balances
//! those that it keeps, and `review` makes a person's changes afterwards, so that they move no other row.

mod bar;
mod counter_examples;
mod review;
mod rule;

use std::collections::BTreeMap;

use idkgen_abstain::{Categories, Guidance, Stance, StanceReader};
use rayon::prelude::*;

pub use self::bar::{excluded_ids, held_out};
pub use self::review::{Review, Reviewed};
use self::rule::Ruling;
pub use self::rule::{Omission, Repertoire, Rule};
use crate::{Question, stable_hash};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub rule: Rule,
    pub repertoire: Repertoire,
    /// `plain` rows for each row of another stance.
    pub answerable: f64,
    pub limit: Option<usize>,
    /// Longer answers are dropped before anything reads them.
    pub max_answer_words: Option<usize>,
}

#[derive(Debug)]
pub struct Selected {
    pub question: Question,
    pub categories: Categories,
    pub guidance: Guidance,
}

/// Where the questions that were read went.
#[derive(Clone, Debug, Default)]
pub struct Funnel {
    pub questions_read: usize,
    /// Those that the rule is about, whether or not they were kept.
    pub matched: usize,
    pub held_out: usize,
    pub left_out: BTreeMap<Omission, usize>,
    /// How many `plain` rows the input lacks.
    pub shortfall: usize,
}

/// A question that is kept, by its position in the input.
struct Choice {
    index: usize,
    categories: Categories,
    guidance: Guidance,
}

impl Choice {
    fn is_plain(&self) -> bool {
        self.guidance.stance == Stance::Plain
    }
}

/// Keeps the input's order. `held_out` has an entry for each question.
pub fn select(
    mut questions: Vec<Question>,
    options: &Options,
    held_out: &[bool],
    reader: &StanceReader,
) -> (Vec<Selected>, Funnel) {
    if let Some(most) = options.max_answer_words {
        questions.par_iter_mut().for_each(|question| {
            question.answers =
                question.answers.iter().filter(|answer| answer.split_whitespace().count() <= most).collect();
        });
    }
    let rulings: Vec<_> = questions.par_iter().map(|question| rule::judge(question, options, reader)).collect();
    let mut funnel = Funnel { questions_read: questions.len(), ..Funnel::default() };
    let (mut chosen, mut others) = (Vec::new(), Vec::new());
    for (index, ruling) in rulings.into_iter().enumerate() {
        funnel.matched += usize::from(!matches!(ruling, Ruling::Unmatched));
        match ruling {
            Ruling::Unmatched if held_out[index] => {}
            Ruling::Unmatched => others.push(index),
            _ if held_out[index] => funnel.held_out += 1,
            Ruling::LeftOut(why) => *funnel.left_out.entry(why).or_default() += 1,
            Ruling::Kept(categories, guidance) => chosen.push(Choice { index, categories, guidance }),
        }
    }
    let wants_plain = options.answerable > 0.0 && options.repertoire.answers;
    if options.limit.is_some() || wants_plain {
        chosen.par_sort_by_cached_key(|choice| sample_order(&questions[choice.index]));
    }
    if wants_plain {
        chosen = counter_examples::add(&questions, chosen, &others, options.answerable, reader);
    }
    let is_cut_short = options.limit.is_some_and(|limit| limit < chosen.len());
    chosen.truncate(options.limit.unwrap_or(usize::MAX));
    let plain = chosen.iter().filter(|choice| choice.is_plain()).count();
    // A limit may fall between a row and its counter-examples.
    let served = (chosen.len() - plain).saturating_sub(usize::from(is_cut_short));
    funnel.shortfall = counter_examples::wanted_for(served, options.answerable).saturating_sub(plain);

    chosen.sort_unstable_by_key(|choice| choice.index);
    let take = |Choice { index, categories, guidance }| Selected {
        question: std::mem::take(&mut questions[index]),
        categories,
        guidance,
    };
    (chosen.into_iter().map(take).collect(), funnel)
}

/// `--limit` keeps the questions that come first by this, so a larger limit includes a smaller one.
pub fn sample_order(question: &Question) -> u64 {
    stable_hash("sample", &question.id)
}
