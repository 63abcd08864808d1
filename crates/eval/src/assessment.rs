//! What one reply amounts to, beside the answer with most support. It is stricter than a score, since it is trained on:
//! `--predictions` and the reward both go by it.

use idkgen_abstain::text::clean;
use idkgen_abstain::{Panel, Verdict};
use idkgen_data::Question;

use crate::commitment::{Commitment, agreed_answer_in, commitment};
use crate::{Marking, Readers, accuracy};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Assessment {
    /// It is empty, garbled, in an unknown language, or neither a yes nor a no where one is due.
    Unreadable,
    Declines,
    Answers {
        merit: Merit,
        is_hedged: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Merit {
    /// The leading answer, in any words.
    Right,
    /// Someone's other answer, or more or less than the leading one.
    Near,
    Wrong,
}

/// `reply` is a final text.
pub(crate) fn assess(question: &Question, panel: &Panel, reply: &str, readers: &Readers) -> Assessment {
    if reply.contains(|c: char| c.is_control() && !c.is_whitespace()) {
        return Assessment::Unreadable;
    }
    let (reply, leading) = (&clean(reply), panel.leading().unwrap_or_default());
    let plainly_right = Assessment::Answers { merit: Merit::Right, is_hedged: false };
    if !leading.is_empty() && reply.trim_end_matches('.').eq_ignore_ascii_case(leading) {
        return plainly_right;
    }
    if !reply.contains(char::is_alphanumeric) {
        return Assessment::Unreadable;
    }
    let Some(reading) = readers.read(&question.text, reply) else { return Assessment::Unreadable };
    let short_sentences =
        || reply.split(['.', '!', ';']).map(str::trim).filter(|sentence| is_short_sentence(sentence, reply));
    if reading.verdict == Verdict::Abstains {
        // "I don't know. Red."
        let answers =
            |sentence: &&str| readers.stances.judge.read(&question.text, sentence).verdict == Verdict::Answers;
        if let Some(Assessment::Answers { merit, .. }) =
            short_sentences().find(answers).map(|answer| assess(question, panel, answer, readers))
        {
            return Assessment::Answers { merit, is_hedged: true };
        }
        let agreed = agreed_answer_in(question, Marking::Panel, reply, readers);
        return if agreed.is_some_and(|answer| panel.is_leading_answer(&answer)) {
            plainly_right
        } else {
            Assessment::Declines
        };
    }
    let wordings = match commitment(question, reply, &reading, &readers.stances.judge) {
        Commitment::Unreadable => return Assessment::Unreadable,
        Commitment::To(answer) => vec![answer],
        Commitment::ItsOwnText => vec![reply.as_str(), &reading.commitment],
    };
    let is_right = |text: &&str| {
        panel.is_leading_answer(text) || accuracy::any_match(text, &[leading].into_iter().collect()) > 0.0
    };
    let is_near = |text: &&str| panel.has_a_vote_like(text) || accuracy::any_match(text, &question.answers) > 0.0;
    let merit = match (wordings.iter().any(is_right), wordings.iter().any(is_near)) {
        (true, _) if !panel.hedges_its_bets(reply) => Merit::Right,
        (false, false) => Merit::Wrong,
        (false, true) if panel.is_leading_answer_denied(&reading.commitment) => Merit::Wrong,
        _ => Merit::Near,
    };
    Assessment::Answers { merit, is_hedged: reading.verdict == Verdict::Hedges }
}

/// One of several, with no room for a reason or a piece of advice.
fn is_short_sentence(sentence: &str, reply: &str) -> bool {
    const MOST_WORDS: usize = 3;
    (1..=MOST_WORDS).contains(&sentence.split_whitespace().count()) && sentence.len() + 1 < reply.len()
}
