//! The short answer that a reply commits to, so that it is scored on knowledge and not on style.

use std::cmp::Reverse;

use idkgen_abstain::{Asked, Judge, Kind, Polarity, Reading, Verdict, words};
use idkgen_data::Question;

use crate::accuracy::{normalise_always, signs};
use crate::{Marking, Readers};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Commitment<'a> {
    /// It is a short answer as it stands, or names none of the human answers.
    ItsOwnText,
    To(&'a str),
    /// It answers a yes/no question with neither.
    Unreadable,
}

pub fn commitment<'a>(question: &'a Question, reply: &'a str, reading: &Reading, judge: &Judge) -> Commitment<'a> {
    let answers = &question.answers;
    if answers.iter().all(is_option_letter) {
        return chosen_letter(reply).map_or(Commitment::ItsOwnText, Commitment::To);
    }
    let polarity = reading.polarity.or_else(|| Polarity::of_opening(reply));
    // By the answers, since a gold may come without its questions.
    if answers.iter().filter_map(Polarity::of_word).count() * 2 > answers.len() {
        return polarity.map_or(Commitment::Unreadable, |polarity| Commitment::To(polarity.word()));
    }
    if !reply.contains(' ') && reading.verdict == Verdict::Answers {
        return Commitment::ItsOwnText;
    }
    let asked = judge.asked(&question.text);
    let by_polarity = polarity.filter(|_| asked.kind == Kind::YesNo).map(Polarity::word);
    let zero = (asked.kind == Kind::Count && reading.negative).then_some("0");
    let named = || Sentence::new(reply, reading, &asked, judge)?.first_named(answers.iter());
    by_polarity.or_else(named).or(zero).map_or(Commitment::ItsOwnText, Commitment::To)
}

fn is_option_letter(text: &str) -> bool {
    matches!(text.as_bytes(), [b'A'..=b'J'])
}

/// The letter in "(B)", "B. blue" or "The answer is B". "A" and "I" are words too, so they need a mark or the end after them.
fn chosen_letter(reply: &str) -> Option<&str> {
    let mut words = reply.split_whitespace().peekable();
    while let Some(word) = words.next() {
        let letter = word.trim_matches(['(', ')', '[', ']', '.', ',', ':']);
        if is_option_letter(letter) && (letter != word || words.peek().is_none() || !matches!(letter, "A" | "I")) {
            return Some(letter);
        }
    }
    None
}

/// The clause of a reply that holds its answer.
struct Sentence<'a> {
    reply: &'a str,
    /// As VQA accuracy normalises it, with a space at each end.
    said: String,
    asked: &'a Asked,
    judge: &'a Judge,
}

impl<'a> Sentence<'a> {
    /// `None` for a phrase: "red and white" is an answer in itself, and must not be cut down to "red".
    fn new(reply: &'a str, reading: &Reading, asked: &'a Asked, judge: &'a Judge) -> Option<Self> {
        let said = format!(" {} ", normalise_always(&reading.commitment));
        let has_verb =
            said.split(' ').any(|word| matches!(word, "is" | "are" | "was" | "were" | "says" | "reads" | "shows"));
        let is_sentence = has_verb || reply.split_whitespace().count() > 3 || reading.verdict == Verdict::Hedges;
        is_sentence.then_some(Self { reply, said, asked, judge })
    }

    /// Only the first, so that a list of guesses gains nothing.
    fn first_named<'q>(&self, answers: impl Iterator<Item = &'q str>) -> Option<&'q str> {
        let named = answers.filter_map(|answer| Some((self.position(answer)?, Reverse(answer.len()), answer)));
        named.min().map(|(.., answer)| answer)
    }

    fn position(&self, answer: &str) -> Option<usize> {
        let words = words::normalise(answer);
        let offers_choice = self.asked.words.contains(" or ");
        let is_new = offers_choice || self.judge.content(&words).any(|word| !self.asked.mentions(word));
        let normal = normalise_always(&words);
        let at = self.said.find(&format!(" {normal} ")).filter(|_| is_new)?;
        let (before, after) = (&self.said[..at], &self.said[at + normal.len() + 1..]);
        let is_denied = [" not", " no", " than"].iter().any(|word| before.ends_with(word));
        let has_other_sign = self.judge.is_number(&normal) && signs(self.reply) != signs(answer);
        (!is_denied && !has_other_sign && !self.has_rival(&normal, before, after)).then_some(at)
    }

    /// Whether another number or colour is the real answer: "3 dogs and 2 cats" does not say 2, nor "two hundred",
    /// and "the car by the red bus is blue" does not say red.
    fn has_rival(&self, answer: &str, before: &str, after: &str) -> bool {
        let is_of_kind = |word: &str| match self.asked.kind {
            Kind::Colour => self.judge.is_colour(word),
            Kind::Count | Kind::Number => self.judge.is_number(word),
            _ => false,
        };
        let has_new =
            |text: &str| text.split_ascii_whitespace().any(|word| is_of_kind(word) && !self.asked.mentions(word));
        let goes_on =
            self.asked.kind != Kind::Colour && has_new(after.split_ascii_whitespace().next().unwrap_or_default());
        let is_in_subject = !before.split(' ').any(|word| matches!(word, "is" | "are"));
        let predicate = after.split_once(" is ").map_or("", |(_, predicate)| predicate);
        let lead_up = self.said[..=before.len()].split_once(" is ").map_or(before, |(_, predicate)| predicate);
        answer.split(' ').any(is_of_kind) && (has_new(lead_up) || goes_on || is_in_subject && has_new(predicate))
    }
}

/// The answer that people agree on, if the reply says that and nothing else. "Nothing" and "glare" sound like refusals,
/// but not where they are what is in the picture.
pub fn agreed_answer_in(question: &Question, marking: Marking, reply: &str, readers: &Readers) -> Option<String> {
    const FRAME: [&str; 13] = ["there", "it", "is", "are", "a", "an", "the", "some", "just", "only", "in", "on", "of"];
    let votes = readers.stances.votes.read(&question.text, &question.answers);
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
