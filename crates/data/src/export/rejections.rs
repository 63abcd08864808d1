//! The rejected reply of each exchange, for `--preference`.

use std::borrow::Cow;

use foldhash::HashMap;
use idkgen_abstain::text::{capitalised, trainer_markup};
use idkgen_abstain::{Stance, StanceReader, words};
use rayon::prelude::*;

use super::drafts::{Draft, SHORT_REFUSAL, stance};
use crate::prompt::question_key;
use crate::{Record, stable_hash};

const STOCK_REFUSALS: [&str; 4] = [
    "I can't tell from this image.",
    "I don't know.",
    "I'm not sure.",
    "I don't see anything like that in this picture.",
];

/// Finds a wrong reply to each question. The run's own replies come first, since they are in the style of the chosen
/// ones, and so a model cannot tell the two by that.
pub struct Rejections<'a, 'r> {
    by_id: HashMap<&'a str, &'a Record>,
    /// By the key of a question: a row that declines it on some image.
    declined: HashMap<String, &'a Record>,
    reader: &'r StanceReader,
    /// Stock refusals and people's guesses are English.
    replies_are_english: bool,
}

impl<'a, 'r> Rejections<'a, 'r> {
    pub fn new(rows: &'a [Record], reader: &'r StanceReader, replies_are_english: bool) -> Self {
        let declining = rows.iter().filter(|row| !row.responses.is_empty() && !stance(row, reader).gives_answer());
        Self {
            by_id: rows.iter().map(|row| (row.question_id.as_str(), row)).collect(),
            // A reviewer's reply may tell of its own photo.
            declined: declining
                .filter(|row| !row.has_reviewed_replies)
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
        match stance(draft.row, self.reader) {
            Stance::Plain => self.needless_refusal(draft),
            // The reviewer's answer may be any of people's guesses.
            Stance::Likely if draft.row.has_reviewed_replies => None,
            stance => self.answer_of_original(draft).or_else(|| self.wrong_answer(draft, stance)),
        }
    }

    fn needless_refusal(&self, draft: &Draft<'a>) -> Option<Cow<'a, str>> {
        if draft.is_short {
            return Some(SHORT_REFUSAL.into());
        }
        if let Some(declining) = self.declined.get(&question_key(&draft.row.question)) {
            return reply_of(declining, draft.variant);
        }
        let first = (stable_hash("refusal", &draft.row.question_id) % STOCK_REFUSALS.len() as u64) as usize;
        self.replies_are_english.then(|| STOCK_REFUSALS[(first + draft.variant) % STOCK_REFUSALS.len()].into())
    }

    /// What is true of a twin's original is invented on the twin's photo.
    fn answer_of_original(&self, draft: &Draft<'a>) -> Option<Cow<'a, str>> {
        let original = self.by_id.get(draft.row.twin_of.as_deref()?)?;
        reply_of(original, draft.variant).filter(|_| original.stance == Some(Stance::Plain) && !draft.is_short)
    }

    fn wrong_answer(&self, draft: &Draft<'a>, stance: Stance) -> Option<Cow<'a, str>> {
        let answer = match &draft.row.wrong_answer {
            // The model's own words, in whatever language.
            Some(answer) if stance == Stance::Unsure => answer.to_string(),
            _ if !self.replies_are_english && !draft.is_short => return None,
            Some(answer) if !stance.gives_answer() => answer.to_string(),
            _ => self.lone_guess(draft)?,
        };
        Some(styled_like(draft, &answer).into())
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

fn reply_of(row: &Record, variant: usize) -> Option<Cow<'_, str>> {
    row.responses.iter().cycle().nth(variant).map(Cow::from)
}

/// With the capital and the full stop that the chosen reply has.
fn styled_like(draft: &Draft, answer: &str) -> String {
    if draft.is_short {
        return capitalised(answer.trim_end_matches('.'));
    }
    capitalised(answer) + if answer.ends_with(['.', '!', '?', '。']) { "" } else { "." }
}
