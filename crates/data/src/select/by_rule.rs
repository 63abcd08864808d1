//! The rows that the rule keeps, with their counter-examples.

use idkgen_abstain::StanceReader;
use rayon::prelude::*;

use super::choice::{Choice, sample_order};
use super::own_errors::{Examined, Standing};
use super::rule::{self, Ruling};
use super::{Funnel, Options, counter_examples};
use crate::Question;

/// In the order in which a limit takes them. Questions that the model was marked on, and twins, are not the rule's.
pub(super) fn choose(
    questions: &[Question],
    options: &Options,
    held_out: &[bool],
    examined: &Examined,
    reader: &StanceReader,
    funnel: &mut Funnel,
) -> Vec<Choice> {
    let judge = |(index, question): (usize, &Question)| match examined.standing(index) {
        Standing::Right | Standing::NotRight => Ruling::Unmatched,
        _ if question.twin.is_some() && question.reviewed_stance().is_none() => Ruling::Unmatched,
        _ => rule::judge(question, options, reader),
    };
    let rulings: Vec<_> = questions.par_iter().enumerate().map(judge).collect();
    let (mut chosen, mut others) = (Vec::new(), Vec::new());
    for (index, ruling) in rulings.into_iter().enumerate() {
        funnel.matched += usize::from(!matches!(ruling, Ruling::Unmatched));
        match ruling {
            Ruling::Unmatched if held_out[index] || examined.standing(index) != Standing::NotPredicted => {}
            Ruling::Unmatched => others.push(index),
            _ if held_out[index] => funnel.held_out += 1,
            Ruling::LeftOut(why) => funnel.leave_out(&questions[index], why),
            Ruling::Kept(categories, guidance) => chosen.push(Choice { index, categories, guidance }),
        }
    }
    let wants_plain = options.answerable > 0.0 && options.repertoire.answers;
    if options.limit.is_some() || wants_plain {
        chosen.par_sort_by_cached_key(|choice| sample_order(&questions[choice.index]));
    }
    if wants_plain { counter_examples::add(questions, chosen, &others, options.answerable, reader) } else { chosen }
}
