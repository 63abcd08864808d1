//! The short answer that a reply commits to, so that it is scored on knowledge and not on style.

use std::cmp::Reverse;

use idkgen_abstain::{Judge, Kind, Polarity, Reading, Verdict, words};
use idkgen_data::Question;

use crate::accuracy::normalise_always;
use crate::{Marking, Readers};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Commitment<'a> {
    /// It is a short answer as it stands, or names none of the human answers.
    ItsOwnText,
    To(&'a str),
    /// It answers a yes/no question with neither.
    Unreadable,
}

pub fn commitment<'a>(question: &'a Question, reply: &str, reading: &Reading, judge: &Judge) -> Commitment<'a> {
    let length = reply.split_whitespace().count();
    if length < 2 && reading.verdict == Verdict::Answers && reading.polarity.is_none() {
        return Commitment::ItsOwnText;
    }
    let asked = judge.asked(&question.text);
    let said = format!(" {} ", normalise_always(&reading.commitment));
    // A gold may come without its questions.
    let wants_yes_or_no = question.answers.iter().filter_map(Polarity::of_word).count() * 2 > question.answers.len();
    match reading.polarity.or_else(|| Polarity::of_opening(reply)) {
        Some(polarity) if wants_yes_or_no || asked.kind == Kind::YesNo => return Commitment::To(polarity.word()),
        None if wants_yes_or_no => return Commitment::Unreadable,
        _ => {}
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
        (!is_denied).then_some((at, Reverse(answer.len())))
    };
    // The first one named, so that a list of guesses gains nothing.
    let named =
        question.answers.iter().filter(|_| is_sentence).filter_map(|answer| Some((position(answer)?, answer))).min();
    let zero = (asked.kind == Kind::Count && reading.negative).then_some("0");
    named.map(|(_, answer)| answer).or(zero).map_or(Commitment::ItsOwnText, Commitment::To)
}

/// The answer that people agree on, if the reply says that and nothing else. "Nothing" and "glare" sound like refusals,
/// but not where they are what is in the picture.
pub fn agreed_answer_in(question: &Question, marking: Marking, reply: &str, readers: &Readers) -> Option<String> {
    const FRAME: [&str; 13] = ["there", "it", "is", "are", "a", "an", "the", "some", "just", "only", "in", "on", "of"];
    let votes = readers.votes.read(&question.text, &question.answers);
    let least = if marking == Marking::Panel { votes.total / 2 + 1 } else { 1 };
    let (said, asked) = (words::normalise(reply), words::normalise(&question.text));
    let says_only = |answer: &&str| {
        let answer = words::normalise(answer);
        let is_expected = |word: &str| {
            FRAME.contains(&word) || [&answer, &asked].iter().any(|text| text.contains(&format!(" {word} ")))
        };
        answer.len() > 1 && said.contains(&answer) && said.split_ascii_whitespace().all(is_expected)
    };
    votes.concrete().filter(|tally| tally.count >= least).map(|tally| &*tally.answer).find(says_only).map(String::from)
}
