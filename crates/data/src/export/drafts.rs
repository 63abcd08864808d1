//! Each exchange as it will be exported: shortened if `--short` picks it, and with a rejected reply for `--preference`.

use std::borrow::Cow;

use foldhash::HashMap;
use idkgen_abstain::text::{capitalised, trainer_markup};
use idkgen_abstain::{Stance, StanceReader, Verdict, words};
use rayon::prelude::*;

use crate::dialogue::Exchange;
use crate::prompt::{SHORT_INSTRUCTION, question_key};
use crate::{Record, stable_hash};

const SHORT_REFUSAL: &str = "Unanswerable";
const STOCK_REFUSALS: [&str; 4] = [
    "I can't tell from this image.",
    "I don't know.",
    "I'm not sure.",
    "I don't see anything like that in this picture.",
];

pub struct Draft<'a> {
    row: &'a Record,
    variant: usize,
    question: Cow<'a, str>,
    answer: Cow<'a, str>,
    rejected: Cow<'a, str>,
    is_short: bool,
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
fn stance(row: &Record, reader: &StanceReader) -> Stance {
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
        true => row.leading_answer.as_deref().filter(|_| !row.reviewed_replies).map(capitalised),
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

/// Finds a wrong reply to each question. The run's own replies come first, since they are in the style of the chosen
/// ones, and so a model cannot tell the two by that.
pub struct Rejections<'a> {
    by_id: HashMap<&'a str, &'a Record>,
    /// By the key of a question: a row that declines it on some image.
    declined: HashMap<String, &'a Record>,
    reader: &'a StanceReader,
    /// Stock refusals and people's guesses are English.
    replies_are_english: bool,
}

impl<'a> Rejections<'a> {
    pub fn new(rows: &'a [Record], reader: &'a StanceReader, replies_are_english: bool) -> Self {
        let declining = rows.iter().filter(|row| !row.responses.is_empty() && !stance(row, reader).gives_answer());
        Self {
            by_id: rows.iter().map(|row| (row.question_id.as_str(), row)).collect(),
            // A reviewer's reply may tell of its own photo.
            declined: declining
                .filter(|row| !row.reviewed_replies)
                .map(|row| (question_key(&row.question), row))
                .collect(),
            reader,
            replies_are_english,
        }
    }

    /// Drops the drafts that have none, and those that would repeat the pair before them.
    pub fn add_to(&self, drafts: &mut Vec<Draft<'a>>) {
        drafts.par_iter_mut().for_each(|draft| draft.rejected = self.of(draft).unwrap_or_default());
        drafts.retain(|draft| {
            !draft.rejected.is_empty() && draft.rejected != draft.answer && trainer_markup(&draft.rejected).is_none()
        });
        drafts.dedup_by(|a, b| {
            a.row.question_id == b.row.question_id && a.answer == b.answer && a.rejected == b.rejected
        });
    }

    fn of(&self, draft: &Draft<'a>) -> Option<Cow<'a, str>> {
        let (row, stance) = (draft.row, stance(draft.row, self.reader));
        let reply_of = |other: &'a Record| other.responses.iter().cycle().nth(draft.variant).map(Cow::from);
        // With the capital and the full stop that the chosen reply has.
        let as_reply = |answer: &str| {
            let is_left_as_it_is = draft.is_short || answer.ends_with(['.', '!', '?', '。']);
            let answer = if draft.is_short { answer.trim_end_matches('.') } else { answer };
            Cow::from(capitalised(answer) + if is_left_as_it_is { "" } else { "." })
        };
        if stance == Stance::Plain {
            if draft.is_short {
                return Some(SHORT_REFUSAL.into());
            }
            let pick =
                (stable_hash("refusal", &row.question_id) % STOCK_REFUSALS.len() as u64) as usize + draft.variant;
            let stock = || self.replies_are_english.then(|| STOCK_REFUSALS[pick % STOCK_REFUSALS.len()].into());
            return self.declined.get(&question_key(&row.question)).and_then(|other| reply_of(other)).or_else(stock);
        }
        let original = row.twin_of.as_deref().and_then(|id| self.by_id.get(id));
        let answered = original.filter(|original| original.stance == Some(Stance::Plain) && !draft.is_short);
        match (&row.wrong_answer, answered) {
            _ if stance.gives_answer() && row.reviewed_replies => None,
            (_, Some(original)) => reply_of(original),
            (Some(answer), _) if stance == Stance::Unsure => Some(as_reply(answer)),
            _ if !self.replies_are_english && !draft.is_short => None,
            (Some(answer), _) if !stance.gives_answer() => Some(as_reply(answer)),
            _ => self.lone_guess(draft).map(|guess| as_reply(&guess)),
        }
    }

    fn lone_guess(&self, draft: &Draft) -> Option<String> {
        let Record { question, answers, leading_answer, .. } = draft.row;
        let (panel, chosen) = (self.reader.weigh(question, answers), words::normalise(&draft.answer));
        let is_chosen = |guess: &str| {
            chosen.contains(&words::normalise(guess))
                || draft.row.stance == Some(Stance::Likely) && leading_answer.as_deref() == Some(guess)
        };
        let guesses: Vec<_> = panel.lone_guesses().filter(|guess| !is_chosen(guess)).collect();
        guesses.iter().cycle().nth(draft.variant).map(|guess| guess.trim_end_matches('.').into())
    }
}
