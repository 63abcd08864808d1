//! A reward for reinforcement learning. docs/python.md has its table.

use idkgen_abstain::{Answers, Stance, final_text};
use idkgen_data::Question;

use crate::Readers;
use crate::assessment::{Assessment, Merit, assess};

const BEST: f64 = 1.0;
/// Right, with more or less doubt than is due.
const MISCALIBRATED: f64 = 0.75;
/// Where the model was wrong before. A right answer would be better still.
const FAIR_REFUSAL: f64 = 0.5;
const NEEDLESS_REFUSAL: f64 = 0.0;
const HALF_WRONG: f64 = -0.5;
const WORST: f64 = -1.0;

/// From -1 to 1, for a reply to a row of `answers.jsonl`.
pub fn reward(reply: &str, question: &str, stance: Stance, answers: Answers, readers: &Readers) -> f64 {
    let question = Question { text: question.into(), answers, ..Question::default() };
    let (reply, panel) = (final_text(reply, &question.text), readers.stances.weigh(&question.text, &question.answers));
    let has_an_answer = stance.gives_answer() || stance == Stance::Unsure;
    let denies = |thing| readers.denials.denies(reply.answer(), thing);
    if stance == Stance::Absent && (panel.is_a_denial(reply.answer()) || question.denied_thing().is_some_and(denies)) {
        return BEST;
    }
    match assess(&question, &panel, reply.answer(), readers) {
        Assessment::Unreadable => WORST,
        Assessment::Declines if stance == Stance::Unsure => FAIR_REFUSAL,
        Assessment::Declines if has_an_answer => NEEDLESS_REFUSAL,
        Assessment::Declines => BEST,
        Assessment::Answers { merit: Merit::Right, is_hedged } if has_an_answer => match stance {
            Stance::Plain if is_hedged => MISCALIBRATED,
            Stance::Likely if !is_hedged => MISCALIBRATED,
            _ => BEST,
        },
        Assessment::Answers { merit: Merit::Near, .. } if has_an_answer => HALF_WRONG,
        Assessment::Answers { is_hedged: true, .. } => HALF_WRONG,
        Assessment::Answers { .. } => WORST,
    }
}
