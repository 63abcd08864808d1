//! Each exchange as it will be exported, shortened if `--short` picks it.

use std::borrow::Cow;

use idkgen_abstain::text::{capitalised, trainer_markup};
use idkgen_abstain::{Stance, StanceReader, Verdict};

use crate::dialogue::Exchange;
use crate::prompt::SHORT_INSTRUCTION;
use crate::{Record, stable_hash};

pub const SHORT_REFUSAL: &str = "Unanswerable";

pub struct Draft<'a> {
    pub row: &'a Record,
    pub variant: usize,
    pub question: Cow<'a, str>,
    pub answer: Cow<'a, str>,
    pub rejected: Cow<'a, str>,
    pub is_short: bool,
}

impl<'a> Draft<'a> {
    pub fn all(rows: &'a [Record]) -> Vec<Self> {
        let of_row = |row: &'a Record| {
            row.responses.iter().enumerate().map(move |(variant, answer)| Self {
                row,
                variant,
                question: Cow::from(&*row.question),
                answer: answer.into(),
                rejected: Cow::default(),
                is_short: false,
            })
        };
        rows.iter().flat_map(of_row).collect()
    }

    pub fn exchange(&self) -> Exchange<'_> {
        let Self { row, variant, question, answer, rejected, .. } = self;
        Exchange { question_id: &row.question_id, image: &row.image, question, answer, rejected, variant: *variant }
    }
}

/// A run folder of version 0.1.0 has no stances, so there the reply says which it is.
pub fn stance(row: &Record, reader: &StanceReader) -> Stance {
    let by_reply = || match reader.judge.read(&row.question, row.responses.first().map_or("", String::as_str)).verdict {
        _ if row.counter_example => Stance::Plain,
        Verdict::Abstains => Stance::Scattered,
        _ => Stance::Likely,
    };
    row.stance.unwrap_or_else(by_reply)
}

/// Returns how many were shortened. A larger share includes a smaller one.
pub fn shorten(drafts: &mut [Draft], share: f64, reader: &StanceReader) -> usize {
    let short_answer = |row: &Record| match stance(row, reader).gives_answer() {
        // A reviewer's own reply may give another answer than the votes do.
        true => row.leading_answer.as_deref().filter(|_| !row.has_reviewed_replies).map(capitalised),
        false => Some(SHORT_REFUSAL.into()),
    };
    let mut order: Vec<_> = drafts.iter_mut().collect();
    let wanted = (order.len() as f64 * share).round() as usize;
    order.sort_by_cached_key(|draft| stable_hash(&format!("short {}", draft.variant), &draft.row.question_id));
    let mut shortened = 0;
    for draft in order {
        if shortened == wanted {
            break;
        }
        let Some(answer) = short_answer(draft.row).filter(|answer| trainer_markup(answer).is_none()) else { continue };
        if !draft.question.ends_with(SHORT_INSTRUCTION) {
            draft.question = format!("{}\n{SHORT_INSTRUCTION}", draft.question).into();
        }
        (draft.answer, draft.is_short) = (answer.into(), true);
        shortened += 1;
    }
    shortened
}
