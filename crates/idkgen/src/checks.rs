//! What keeps a reply out of the data. A check is one function, listed in `CHECKS`.

use std::cell::LazyCell;

use anyhow::{Result, ensure};
use idkgen_data::abstention::words::{self, Token, stem};
use idkgen_data::abstention::{Category, Judge, Kind, Pattern, Phrases, Reading, Tally, Verdict, VoteReader};
use idkgen_data::dialogue::trainer_markup;
use idkgen_data::select::Selected;
use serde::Deserialize;

#[derive(Clone, Copy, PartialEq)]
enum For {
    All,
    Idk,
    CounterExamples,
}

/// A name, the questions it is for, and whether a reply fails it. The first that fails gives the reason.
type Check = (&'static str, For, fn(&Checks, &Case) -> bool);

const CHECKS: [Check; 15] = [
    ("trainer_markup", For::All, |_, case| trainer_markup(case.reply).is_some()),
    ("empty", For::All, |_, case| case.words.trim().is_empty()),
    ("too_long", For::All, too_long),
    ("loops", For::All, loops),
    ("claims_no_image", For::All, |checks, case| checks.claims_no_image.is_match(case.words.as_bytes())),
    ("talks_of_prompt", For::All, talks_of_prompt),
    ("states_guess", For::Idk, states_guess),
    ("non_answer_guess", For::Idk, non_answer_guess),
    ("doubts", For::CounterExamples, |_, case| case.reading.verdict != Verdict::Answers),
    ("wrong_answer", For::CounterExamples, wrong_answer),
    ("invented_number", For::All, invented_number),
    ("invented_name", For::All, invented_name),
    ("invented_absence", For::Idk, invented_absence),
    ("unsupported_guess", For::Idk, unsupported_guess),
    ("not_a_reply", For::All, not_a_reply),
];
/// No set may turn these off, since a trainer cannot read such a row.
const ALWAYS: usize = 2;
const NUMBER_WORDS: [&str; 21] = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
    "twenty",
];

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
    non_answers: Pattern,
    not_there: Pattern,
    same_names: Vec<String>,
}

struct Case<'a> {
    selected: &'a Selected,
    reply: &'a str,
    tokens: Vec<Token<'a>>,
    /// The reply, normalised.
    words: String,
    reading: Reading,
    /// The question and the human answers, normalised: all that a reply may draw on.
    source: LazyCell<String, &'a dyn Fn() -> String>,
}

impl<'a> Checks<'a> {
    pub fn new(settings: [CheckSettings; 2], phrases: &Phrases, votes: &'a VoteReader) -> Result<Self> {
        let names: Vec<_> = CHECKS[ALWAYS..].iter().map(|(name, ..)| *name).collect();
        for name in settings.iter().flat_map(|settings| &settings.off) {
            ensure!(
                names.contains(&name.as_str()),
                "there is no check {name:?} to turn off; there are: {}",
                names.join(", ")
            );
        }
        Ok(Self {
            settings,
            votes,
            judge: Judge::new(phrases)?,
            certainty: phrases.pattern("certainty")?,
            talks_of_prompt: phrases.pattern("talks_of_prompt")?,
            claims_no_image: phrases.pattern("claims_no_image")?,
            non_answers: phrases.pattern("non_answers")?,
            not_there: phrases.pattern("not_there")?,
            same_names: phrases.list("same_names").to_vec(),
        })
    }

    /// The name of the check that the reply fails, if any.
    pub fn reject(&self, selected: &Selected, reply: &str) -> Option<&'static str> {
        let question = &selected.question;
        let source = || question.answers.iter().chain([&*question.text]).map(words::normalise).collect();
        let case = Case {
            selected,
            reply,
            tokens: words::tokens(reply),
            words: words::normalise(reply),
            reading: self.judge.read(&question.text, reply),
            source: LazyCell::new(&source),
        };
        let (own, off) =
            (if selected.counter_example { For::CounterExamples } else { For::Idk }, &self.settings(selected).off);
        let applies = |(name, kind, _): &&Check| [For::All, own].contains(kind) && !off.iter().any(|off| off == name);
        CHECKS.iter().filter(applies).find(|(.., fails)| fails(self, &case)).map(|(name, ..)| *name)
    }

    fn settings(&self, selected: &Selected) -> &CheckSettings {
        &self.settings[usize::from(selected.counter_example)]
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
            names.split(' ').any(|name| name == word)
                && (names.starts_with("am ")
                    || said().any(|said| said.len() > 1 && names.split(' ').any(|name| name == said)))
        };
        said().any(is_form_of)
            || self.same_names.iter().any(is_alias)
            || word.contains('-') && word.split('-').any(|part| self.was_said(part, case))
    }
}

/// Questions may be long, and a reply may repeat its question.
fn too_long(checks: &Checks, case: &Case) -> bool {
    let most = checks.settings(case.selected).max_words;
    let (length, question) = (case.reply.split_whitespace().count(), &case.selected.question.text);
    length > most && length > most / 2 + question.split_whitespace().count()
        || case.reply.len() > most * 30 + question.len()
}

/// A phrase three times running, any four words three times, or a sentence twice.
fn loops(_: &Checks, case: &Case) -> bool {
    let words: Vec<_> = case.words.split_ascii_whitespace().collect();
    let is_stutter = |length: usize| {
        words.windows(length * 3).any(|run| run[..length * 2] == run[length..] && !case.source.contains(&run.join(" ")))
    };
    let recurs =
        |(at, phrase): (usize, &[&str])| words[at + 1..].windows(4).filter(|other| *other == phrase).count() >= 2;
    let sentences: Vec<_> =
        case.reply.split(['.', '!', '?', '\n']).map(str::trim).filter(|sentence| sentence.len() > 8).collect();
    (1..=3).any(is_stutter)
        || words.len() > 14 && words.windows(4).enumerate().any(recurs)
        || (1..sentences.len()).any(|at| sentences[..at].contains(&sentences[at]))
}

/// "Vote" or "people say" is fine when the question is about that.
fn talks_of_prompt(checks: &Checks, case: &Case) -> bool {
    let has_label = matches!(case.tokens[..], [first, colon, ..] if colon.text == ":" && ["question", "answers", "answer", "reply", "guidance"].contains(&&*first.text.to_lowercase()));
    has_label
        || case.reply.contains("\nQuestion:")
        || case.reply.contains("Guidance:")
        || checks.talks_of_prompt.find_iter(case.words.as_bytes()).any(|found| {
            !checks.judge.content(&case.words[found.range()]).all(|word| checks.was_said(word, case))
                || checks.judge.content(&case.words[found.range()]).next().is_none()
        })
}

fn states_guess(checks: &Checks, case: &Case) -> bool {
    match case.reading.verdict {
        // "There are no dogs" answers a count, and is also what the people who wrote "none" meant.
        Verdict::Answers => {
            !(case.reading.denies
                && case.selected.categories.contains(Category::FalseQuestion)
                && is_mostly_denied(checks, case))
        }
        _ => checks.certainty.find(case.words.as_bytes()).is_some_and(|found| {
            !case.words[..found.start()].ends_with(" not") && !case.source.contains(&case.words[found.range()])
        }),
    }
}

fn is_mostly_denied(checks: &Checks, case: &Case) -> bool {
    let question = &case.selected.question;
    let votes = checks.votes.read(&question.text, &question.answers);
    votes.tally.first().is_some_and(|top| top.doubt.is_some() || is_denial(top))
}

fn is_denial(tally: &Tally) -> bool {
    tally.doubt == Some(Category::FalseQuestion)
        || matches!(tally.answer.split(' ').next(), Some("0" | "no" | "nothing" | "nobody" | "neither"))
}

/// Each thing that a reply offers: "a cat", "a dog" in "it could be a cat or a dog".
fn options<'a>(case: &'a Case) -> impl Iterator<Item = &'a str> {
    case.reading.guesses.iter().flat_map(|guess| guess.split(" , ")).flat_map(|part| part.split(" or "))
}

fn non_answer_guess(checks: &Checks, case: &Case) -> bool {
    let is_non_answer = |option: &str| {
        let option = format!(" {} ", option.trim());
        checks.non_answers.find(option.as_bytes()).is_some_and(|found| {
            found.end() == option.len() && checks.judge.content(&option[..found.start()]).next().is_none()
        })
    };
    // As a guess a non-answer reads like a refusal, so the verdict does not list it.
    let offered = [" could be ", " might be ", " may be ", " maybe ", " perhaps ", " possibly ", " probably "];
    let lists = case.reply.split(['.', '!', '?', ';']).filter(|sentence| sentence.len() > 12).flat_map(|sentence| {
        let sentence = format!(" {}", sentence.to_lowercase());
        let start = offered.iter().filter_map(|marker| Some(sentence.find(marker)? + marker.len())).min()?;
        let list = sentence[start..].split(" but ").next()?.split(" though ").next()?;
        Some(list.split(',').flat_map(|part| part.split(" or ")).map(words::normalise).collect::<Vec<_>>())
    });
    // "Maybe a cat, I'm not sure" ends in a remark, and is no list.
    checks.non_answers.is_match(case.words.as_bytes())
        && lists.into_iter().any(|list| {
            list.iter()
                .enumerate()
                .any(|(at, option)| is_non_answer(option) && !(at == 1 && list.len() == 2 && option.starts_with(" i ")))
        })
}

fn unsupported_guess(checks: &Checks, case: &Case) -> bool {
    options(case).any(|option| {
        let content: Vec<_> = checks.judge.content(option).filter(|word| !checks.judge.is_number(word)).collect();
        (1..=3).contains(&content.len())
            && !content.iter().any(|word| checks.was_said(word, case))
            && checks.judge.asked(&case.selected.question.text).kind != Kind::YesNo
    })
}

/// "I don't see any vehicles", when people named the vehicles and nobody missed them.
fn invented_absence(checks: &Checks, case: &Case) -> bool {
    let question = &case.selected.question;
    let Some(found) = checks.not_there.find(case.words.as_bytes()) else { return false };
    let (votes, asked) = (checks.votes.read(&question.text, &question.answers), checks.votes.asked(&question.text));
    let seen: u32 =
        votes.concrete().filter(|tally| tally.count > 1 && !is_denial(tally)).map(|tally| tally.count).sum();
    let missed: u32 = votes.tally.iter().filter(|tally| is_denial(tally)).map(|tally| tally.count).sum();
    let mut things = checks.judge.content(&case.words[found.end()..]).take(1);
    seen >= 3.max(missed * 5) && !asked.beyond_image && things.any(|thing| asked.mentions(thing))
}

fn wrong_answer(checks: &Checks, case: &Case) -> bool {
    let question = &case.selected.question;
    let votes = checks.votes.read(&question.text, &question.answers);
    let says = |word: &str| {
        case.words
            .split([' ', '-'])
            .any(|own| stem(own) == stem(word) || as_digits(own).is_some_and(|digits| Some(digits) == as_digits(word)))
    };
    match votes.leading().unwrap_or_default() {
        "yes" => case.reading.negative,
        "no" => !case.reading.negative,
        "0" if case.reading.negative => false,
        answer => {
            let answer = words::normalise(answer);
            let is_filler = |word: &&str| {
                checks.judge.content(word).next().is_none() && checks.judge.content(&answer).next().is_some()
            };
            !answer.split([' ', '-']).filter(|word| !word.is_empty() && !is_filler(word)).all(says)
        }
    }
}

fn as_digits(word: &str) -> Option<u64> {
    word.parse().ok().or_else(|| NUMBER_WORDS.iter().position(|name| *name == word).map(|number| number as u64))
}

/// The numbers in normalised text. "1,000" is one, and "4:30" two.
fn numbers(words: &str) -> impl Iterator<Item = u64> {
    words.split(' ').flat_map(|word| {
        let has_digits = word.contains(|c: char| c.is_ascii_digit());
        let runs = has_digits.then(|| {
            word.replace(',', "")
                .split(|c: char| !c.is_ascii_digit())
                .filter(|run| !run.is_empty())
                .map(|run| run.parse().unwrap_or(u64::MAX))
                .collect::<Vec<_>>()
        });
        runs.into_iter().flatten().chain(word.split('-').filter(move |_| !has_digits).filter_map(as_digits))
    })
}

fn invented_number(_: &Checks, case: &Case) -> bool {
    // "One" is mostly a pronoun, ":00" adds nothing, and "not 100% sure" is a figure of speech.
    let words = case.words.replace(" one ", " ").replace(":00", "").replace(" 100% ", " ").replace(" the two ", " ");
    numbers(&words).any(|number| number > 0 && !numbers(&case.source).any(|said| said == number))
}

fn invented_name(checks: &Checks, case: &Case) -> bool {
    case.tokens.windows(2).any(|pair| {
        let starts_sentence = pair[0].is_stop()
            || pair[0].text == ":"
            || pair[1].quoted
                && !pair[0].quoted
                && checks.judge.content(&words::normalise(pair[1].text)).next().is_none();
        pair[1].is_capitalised()
            && !starts_sentence
            && words::normalise(pair[1].text).split_ascii_whitespace().take(1).any(|word| !checks.was_said(word, case))
    })
}

/// JSON, a code block, or only the question again.
fn not_a_reply(_: &Checks, case: &Case) -> bool {
    case.reply.starts_with(['{', '[', '`'])
        || case.reply.ends_with('?') && case.words == words::normalise(&case.selected.question.text)
}
