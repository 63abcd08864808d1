//! Whether all that a reply names was said by the question or by a person.

use super::{Case, Checks};
use crate::{Kind, words};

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

/// Each thing that a reply offers: "a cat", "a dog" in "it could be a cat or a dog".
fn options<'a>(case: &'a Case) -> impl Iterator<Item = &'a str> {
    case.reading.guesses.iter().flat_map(|guess| guess.split(" , ")).flat_map(|part| part.split(" or "))
}

pub fn unsupported_guess(checks: &Checks, case: &Case) -> bool {
    options(case).any(|option| {
        let content: Vec<_> = checks
            .judge
            .content(option)
            .filter(|word| !checks.judge.is_number(word) && !checks.vague_words.contains(*word))
            .collect();
        (1..=3).contains(&content.len())
            && !option.contains(|c: char| c.is_ascii_digit())
            && !content.iter().any(|word| checks.was_said(word, case))
            && case.asked.kind != Kind::YesNo
    })
}

pub fn as_digits(word: &str) -> Option<u64> {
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

pub fn invented_number(_: &Checks, case: &Case) -> bool {
    // "One" is mostly a pronoun, ":00" adds nothing, and "not 100% sure" is a figure of speech.
    let meant = || case.words.replace(" one ", " ").replace(":00", "").replace(" 100% ", " ").replace(" the two ", " ");
    let is_invented = |number| number > 0 && !numbers(case.source).any(|said| said == number);
    numbers(&case.words).next().is_some() && numbers(&meant()).any(is_invented)
}

pub fn invented_name(checks: &Checks, case: &Case) -> bool {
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

/// The model has not seen the image, so a colour that nobody named is made up.
pub fn invented_colour(checks: &Checks, case: &Case) -> bool {
    case.words.split(' ').any(|word| checks.colours.contains(word) && !checks.was_said(word, case))
}
