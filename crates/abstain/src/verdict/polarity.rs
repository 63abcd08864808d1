//! Whether a reply says yes or no. Each needs evidence: nothing is a yes for want of a "not".

use std::ops::Deref;

use super::cues::{Class, Cue, CueReader};
use super::part::Part;
use crate::words::stem;
use crate::{Asked, Kind};

const BEING_THERE: [&str; 4] = ["visible", "present", "pictured", "depicted"];

/// The side that a reply takes on a yes/no question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Polarity {
    /// It affirms.
    Yes,
    /// It denies.
    No,
}

impl Polarity {
    /// A "Yes," or "No," that opens the reply, for a question that people took as yes/no though it is not worded so.
    pub fn of_opening(reply: &str) -> Option<Self> {
        Self::of_word(reply.split([',', '.', '!', ';']).next()?)
    }

    /// A bare "yes" or "no", in any letter case.
    pub fn of_word(word: &str) -> Option<Self> {
        let word = word.trim().trim_end_matches('.');
        [Self::Yes, Self::No].into_iter().find(|polarity| polarity.word().eq_ignore_ascii_case(word))
    }

    /// As people's answers spell it.
    pub fn word(self) -> &'static str {
        match self {
            Self::Yes => "yes",
            Self::No => "no",
        }
    }
}

pub fn of(answer: &Part, parts: &[Part], asked: &impl Deref<Target = Asked>, cues: &CueReader) -> Option<Polarity> {
    if parts.len() == 1 && answer.is_yes_or_no() {
        return explicit(answer);
    }
    // A bare "open" could be a yes, but is not worth reading the question for every short prediction.
    let asserts = answer.uses(Class::Verb) || answer.is_negative() || answer.takes_a_side() || answer.has(Cue::Echoes);
    if parts.len() == 1 && !asserts && answer.is_short() || asked.kind != Kind::YesNo {
        return None;
    }
    let claim = Claim::new(asked, cues);
    let others = parts.iter().filter(|part| part.gives_answer() || part.role.is_guess());
    let candidates = || [answer].into_iter().chain(others.clone());
    candidates().find_map(explicit).or_else(|| echoed(answer, cues)).or_else(|| {
        // "It is not open" settles nothing about "Is it not open?"
        candidates().filter(|_| !asked.is_negated).find_map(|part| claim.restated_by(part))
    })
}

fn explicit(part: &Part) -> Option<Polarity> {
    match (part.has(Cue::Yes), part.has(Cue::No)) {
        _ if part.has(Cue::BothSides) => None,
        (true, false) => Some(Polarity::Yes),
        (false, true) => Some(Polarity::No),
        // "My best guess is no."
        (false, false) => Polarity::of_word(part.clause.words.rsplit_once(" is ")?.1),
        (true, true) => None,
    }
}

/// "It is", "I think so", "probably not".
fn echoed(part: &Part, cues: &CueReader) -> Option<Polarity> {
    let words: Vec<_> = part.clause.words.split_ascii_whitespace().collect();
    (part.has(Cue::Echoes) && part.fit.fresh == 0).then(|| by_negations(&words, cues))
}

/// Two cancel out: "I don't doubt it".
fn by_negations(words: &[&str], cues: &CueReader) -> Polarity {
    let negations = words.iter().filter(|word| cues.of_word(word).negates()).count();
    if negations % 2 == 0 { Polarity::Yes } else { Polarity::No }
}

/// What a yes would affirm: "cat on sofa" for "Is the cat on the sofa in this picture?"
struct Claim<'a> {
    cues: &'a CueReader,
    stems: Vec<&'a str>,
    /// How many of the stems a pronoun may stand for.
    subject_length: usize,
    about_presence: bool,
}

impl<'a> Claim<'a> {
    fn new(asked: &'a Asked, cues: &'a CueReader) -> Self {
        let words: Vec<_> = asked.core().split_ascii_whitespace().collect();
        let is = |word: &str, class| cues.of_word(word).uses(class);
        let last_content = words.iter().rposition(|word| cues.of_word(word).is_content());
        // The "in" of "in this picture" leads to nothing, but the "on" of "Is it on?" is the point.
        let leads_nowhere =
            |at: usize| Some(at) > last_content && words.get(at + 1).is_some_and(|next| is(next, Class::Definite));
        let counts = |&at: &usize| {
            let word = cues.of_word(words[at]);
            word.is_content() && !word.negates() || word.uses(Class::Particle) && !leads_nowhere(at)
        };
        let stems: Vec<_> = (0..words.len()).filter(counts).map(|at| stem(words[at])).collect();

        let has_definite_subject = words.get(1).is_some_and(|word| is(word, Class::Definite));
        let subject = words.iter().skip(2).take_while(|word| !is(word, Class::Stop) && !word.ends_with("ing"));
        let subject_length = if has_definite_subject { subject.count().min(stems.len().saturating_sub(1)) } else { 0 };
        Self { cues, stems, subject_length, about_presence: asked.about_presence }
    }

    fn restated_by(&self, part: &Part) -> Option<Polarity> {
        if part.has(Cue::Embeds) || part.has(Cue::Supposes) || part.clause.words.contains('?') {
            return None;
        }
        let words: Vec<_> = part.clause.words.split_ascii_whitespace().collect();
        let has_pronoun = words.iter().any(|word| self.cues.of_word(word).uses(Class::Pronoun));
        let most_left_out = if has_pronoun { self.subject_length } else { 0 };
        let end = (0..=most_left_out).find_map(|left_out| self.end_in(&words, left_out))?;
        let (said, rest) = words.split_at(end);
        // To "Is there a dog?", "no dog visible" and "a dog is not present" say no more than "no dog".
        let only_places = |word: &&str| !self.is_stray(word) || BEING_THERE.contains(word);
        if self.about_presence && rest.iter().any(|word| BEING_THERE.contains(word)) && rest.iter().all(only_places) {
            return Some(by_negations(&words, self.cues));
        }
        // "A dog bowl" is no dog, and "the dog is not there" takes it back.
        let is_modifier = rest.first().is_some_and(|next| self.is_stray(next) && !self.is_verb(next));
        let is_taken_back = rest
            .iter()
            .take_while(|&&word| !matches!(word, "with" | "and" | ","))
            .any(|word| self.cues.of_word(word).negates());
        (!is_modifier && !is_taken_back).then(|| by_negations(said, self.cues))
    }

    /// Where the stems end, if the words have them in order and say little else on the way.
    fn end_in(&self, words: &[&str], left_out: usize) -> Option<usize> {
        let stems = &self.stems[left_out..];
        let mut found = 0;
        // One leaves room for "wide open". After a pronoun it would let "he is holding a hat" pass for wearing one.
        let mut strays_allowed = usize::from(left_out == 0);
        for (at, word) in words.iter().enumerate() {
            if stem(word) == *stems.get(found)? {
                found += 1;
                if found == stems.len() {
                    return Some(at + 1);
                }
            } else if self.is_stray(word) && !(self.about_presence && found == 0) {
                strays_allowed = strays_allowed.checked_sub(1)?;
            }
        }
        None
    }

    fn is_stray(&self, word: &str) -> bool {
        let word = self.cues.of_word(word);
        word.is_content() && !word.negates() && !word.uses(Class::Hedging)
    }

    fn is_verb(&self, word: &str) -> bool {
        self.cues.of_word(word).uses(Class::Verb) || word.ends_with("ing") || word.ends_with("ed")
    }
}
