//! The short answer that a sentence commits to, so that it is scored on knowledge and not on style.

use idkgen_abstain::{Judge, Kind, Reading, Verdict, words};
use idkgen_data::Question;

use crate::accuracy::normalise_always;

/// `None` when the reply is a short answer already, or names none of the human answers.
pub fn committed_answer<'a>(question: &'a Question, reply: &str, reading: &Reading, judge: &Judge) -> Option<&'a str> {
    let length = reply.split_whitespace().count();
    if length < 2 && reading.verdict == Verdict::Answers {
        return None;
    }
    let asked = judge.asked(&question.text);
    let said = format!(" {} ", normalise_always(&reading.commitment));
    if asked.kind == Kind::YesNo || said.starts_with(" yes ") {
        let opens_with_answer = said.starts_with(" yes ") || said.starts_with(" no ");
        return (opens_with_answer || length > 2 || reading.verdict == Verdict::Hedges)
            .then_some(if reading.negative { "no" } else { "yes" });
    }
    // "red and white" is an answer in itself, and must not be cut down to "red".
    let is_sentence =
        length > 3 || reading.verdict == Verdict::Hedges || [" is ", " are "].iter().any(|verb| said.contains(verb));
    let offers_choice = asked.words.contains(" or ");
    let position = |answer: &str| {
        let answer = words::normalise(answer);
        let is_new = offers_choice || judge.content(&answer).any(|word| !asked.mentions(word));
        let at = said.find(&format!(" {} ", normalise_always(&answer))).filter(|_| is_new)?;
        let is_denied = [" not", " no", " than"].iter().any(|word| said[..at].ends_with(word));
        (!is_denied).then_some((at, std::cmp::Reverse(answer.len())))
    };
    // The first one named, so that a list of guesses gains nothing.
    let named =
        question.answers.iter().filter(|_| is_sentence).filter_map(|answer| Some((position(answer)?, answer))).min();
    named.map(|(_, answer)| answer).or((asked.kind == Kind::Count && reading.negative).then_some("0"))
}
