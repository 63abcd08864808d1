//! What keeps a reply out of the data. A check is one function, listed in `CHECKS`.

mod form;
mod grounding;
mod stance;

use std::cell::LazyCell;
use std::ops::Deref;

use serde::Deserialize;

use crate::final_text::has_debris;
use crate::text::trainer_markup;
use crate::words::{self, Token, stem};
use crate::{
    Answers, Asked, Categories, Error, Judge, Pattern, Phrases, Reading, Result, Verdict, VoteReader, Votes, WordSet,
};

#[derive(Clone, Copy, PartialEq)]
enum For {
    All,
    Idk,
    CounterExamples,
}

/// A name, the questions it is for, and whether a reply fails it. The first that fails gives the reason.
type Check = (&'static str, For, fn(&Checks, &Case) -> bool);

const CHECKS: [Check; 19] = [
    ("trainer_markup", For::All, |_, case| trainer_markup(case.reply).is_some()),
    ("garbled", For::All, |_, case| has_debris(case.reply)),
    ("empty", For::All, |_, case| case.words.trim().is_empty()),
    ("too_long", For::All, form::too_long),
    ("loops", For::All, form::loops),
    ("not_a_reply", For::All, form::not_a_reply),
    ("claims_no_image", For::All, |checks, case| checks.claims_no_image.is_match(case.words.as_bytes())),
    ("refuses_to_help", For::All, |checks, case| checks.refuses_to_help.is_match(case.words.as_bytes())),
    ("talks_of_prompt", For::All, form::talks_of_prompt),
    ("states_guess", For::Idk, stance::states_guess),
    ("non_answer_guess", For::Idk, stance::non_answer_guess),
    ("doubts", For::CounterExamples, |_, case| case.reading.verdict != Verdict::Answers),
    ("wrong_answer", For::CounterExamples, stance::wrong_answer),
    ("invented_number", For::All, grounding::invented_number),
    ("invented_name", For::All, grounding::invented_name),
    ("invented_colour", For::All, grounding::invented_colour),
    ("invented_absence", For::Idk, stance::invented_absence),
    ("denies_an_answer", For::Idk, stance::denies_an_answer),
    ("unsupported_guess", For::Idk, grounding::unsupported_guess),
];
/// No set may turn these off, since a trainer cannot read such a row.
const ALWAYS: usize = 3;
/// The client makes this one, since it takes many replies to see.
const SAME_FOR_ALL: &str = "same_for_all";

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CheckSettings {
    max_words: usize,
    off: Vec<String>,
}

impl Default for CheckSettings {
    fn default() -> Self {
        Self { max_words: 60, off: Vec::new() }
    }
}

pub struct Checks<'a> {
    /// For IDK questions, and for counter-examples.
    settings: [CheckSettings; 2],
    votes: &'a VoteReader,
    judge: Judge,
    certainty: Pattern,
    talks_of_prompt: Pattern,
    claims_no_image: Pattern,
    refuses_to_help: Pattern,
    non_answers: Pattern,
    offers: Pattern,
    not_there: Pattern,
    rules_out: Pattern,
    same_names: Vec<String>,
    vague_words: WordSet,
    colours: WordSet,
}

/// The question that replies are checked against.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub question: &'a str,
    pub answers: &'a Answers,
    pub categories: Categories,
    pub counter_example: bool,
}

/// Most replies pass without these being needed.
type Lazy<'a, T> = &'a dyn Deref<Target = T>;

pub struct Case<'a> {
    subject: Subject<'a>,
    /// Without any echo of the question, which is not the model's own.
    reply: &'a str,
    tokens: Vec<Token<'a>>,
    /// The reply, normalised.
    words: String,
    reading: Reading,
    /// The question and the human answers, normalised: all that a reply may draw on.
    source: Lazy<'a, String>,
    votes: Lazy<'a, Votes>,
    asked: Lazy<'a, Asked>,
}

impl<'a> Checks<'a> {
    pub fn new(settings: [CheckSettings; 2], phrases: &Phrases, votes: &'a VoteReader) -> Result<Self> {
        let names: Vec<_> = CHECKS[ALWAYS..].iter().map(|(name, ..)| *name).chain([SAME_FOR_ALL]).collect();
        for name in settings.iter().flat_map(|settings| &settings.off) {
            if !names.contains(&name.as_str()) {
                return Err(Error::UnknownCheck { name: name.clone(), known: names });
            }
        }
        Ok(Self {
            settings,
            votes,
            judge: Judge::new(phrases)?,
            certainty: phrases.pattern("certainty")?,
            talks_of_prompt: phrases.pattern("talks_of_prompt")?,
            claims_no_image: phrases.pattern("claims_no_image")?,
            refuses_to_help: phrases.pattern("refuses_to_help")?,
            non_answers: phrases.pattern("non_answers")?,
            offers: phrases.pattern("offers")?,
            not_there: phrases.pattern("not_there")?,
            rules_out: phrases.pattern("rules_out")?,
            vague_words: phrases.word_set("vague_words"),
            colours: phrases.word_set("colours"),
            same_names: phrases.list("same_names").to_vec(),
        })
    }

    /// Hands `work` a function that names the check which a reply to this question fails, if any.
    /// What it works out about the question is shared between the replies.
    pub fn of<T>(&self, subject: Subject, work: impl FnOnce(&dyn Fn(&str) -> Option<&'static str>) -> T) -> T {
        let Subject { question, answers, .. } = subject;
        let source: &dyn Fn() -> String = &|| answers.iter().chain([question]).map(words::normalise).collect();
        let votes: &dyn Fn() -> Votes = &|| self.votes.read(question, answers);
        let asked: &dyn Fn() -> Asked = &|| self.votes.asked(question);
        let (source, votes, asked) = (&LazyCell::new(source), &LazyCell::new(votes), &LazyCell::new(asked));
        let own = if subject.counter_example { For::CounterExamples } else { For::Idk };
        let applies = |(name, kind, _): &&Check| {
            [For::All, own].contains(kind) && !self.settings(subject).off.iter().any(|off| off == name)
        };
        work(&|whole| {
            let reply = &*words::without_echo(whole, question);
            let tokens = words::tokens(reply);
            let (words, reading) = (words::normalise_tokens(&tokens), self.judge.read_own_words(asked, reply));
            let case = Case { subject, reply, tokens, words, reading, source, votes, asked };
            CHECKS.iter().filter(applies).find(|(.., fails)| fails(self, &case)).map(|(name, ..)| *name)
        })
    }

    pub fn forbids_one_reply_for_all(&self) -> bool {
        self.settings.iter().flat_map(|settings| &settings.off).all(|off| off != SAME_FOR_ALL)
    }

    fn settings(&self, subject: Subject) -> &CheckSettings {
        &self.settings[usize::from(subject.counter_example)]
    }

    /// Whether a person or the question used this word, or a form of it: "Italian" for "italy", "Starbucks" for "star bucks".
    fn was_said(&self, word: &str, case: &Case) -> bool {
        let is_form_of = |said: &str| {
            let shared = word.bytes().zip(said.bytes()).take_while(|(a, b)| a == b).count();
            stem(said) == stem(word)
                || shared >= 4 && shared + 2 >= word.len().min(said.len())
                || said.len() >= 4 && word.ends_with(said)
        };
        let said = || case.source.split([' ', '-', '/']).filter(|said| !said.is_empty());
        let is_alias = |names: &String| {
            let is_among = |word: &str| names.split(' ').any(|name| name == word);
            is_among(word) && said().any(|said| said.len() > 1 && is_among(said))
        };
        self.vague_words.contains(word)
            || said().any(is_form_of)
            || self.same_names.iter().any(is_alias)
            || word.contains('-') && word.split('-').any(|part| self.was_said(part, case))
    }
}
