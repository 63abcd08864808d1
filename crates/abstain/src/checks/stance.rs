//! Whether a reply doubts, denies and answers as the votes do.

use super::grounding::as_digits;
use super::{Case, Checks};
use crate::words::{self, stem};
use crate::{Category, Kind, Polarity, Tally, Verdict};

pub fn states_guess(checks: &Checks, case: &Case) -> bool {
    let is_mostly_denied = || case.votes.tally.first().is_some_and(|top| top.doubt.is_some() || is_denial(top));
    match case.reading.verdict {
        // "There are no dogs" answers a count, and is also what the people who wrote "none" meant.
        Verdict::Answers => {
            !(case.reading.denies && case.subject.categories.contains(Category::FalseQuestion) && is_mostly_denied())
        }
        _ => checks.certainty.find(case.words.as_bytes()).is_some_and(|found| {
            !case.words[..found.start()].ends_with(" not") && !case.source.contains(&case.words[found.range()])
        }),
    }
}

fn is_denial(tally: &Tally) -> bool {
    tally.doubt == Some(Category::FalseQuestion)
        || matches!(tally.answer.split(' ').next(), Some("0" | "no" | "nothing" | "nobody" | "neither"))
}

pub fn non_answer_guess(checks: &Checks, case: &Case) -> bool {
    let is_non_answer = |option: &str| {
        let option = format!(" {} ", option.trim());
        checks.non_answers.find(option.as_bytes()).is_some_and(|found| {
            found.end() == option.len() && checks.judge.content(&option[..found.start()]).next().is_none()
        })
    };
    // As a guess a non-answer reads like a refusal, so the verdict does not list it.
    let lists =
        case.reply.split(['.', '!', '?', ';']).flat_map(|sentence| sentence.split(" but")).filter_map(|clause| {
            let clause = format!(" {}", clause.split(" though").next()?.to_lowercase());
            let list = &clause[checks.offers.find(clause.as_bytes())?.end()..];
            Some(list.split(',').flat_map(|part| part.split(" or ")).map(words::normalise).collect::<Vec<_>>())
        });
    // "Maybe a cat, I'm not sure" ends in a remark, and is no list.
    checks.non_answers.is_match(case.words.as_bytes())
        && lists.into_iter().any(|list| {
            list.iter().enumerate().any(|(at, option)| {
                is_non_answer(option)
                    && !option.starts_with(" so ")
                    && !(at == 1 && list.len() == 2 && option.starts_with(" i "))
            })
        })
}

/// "I don't see any vehicles", when people named the vehicles and hardly anyone missed them.
pub fn invented_absence(checks: &Checks, case: &Case) -> bool {
    let Some(found) = checks.not_there.find(case.words.as_bytes()) else { return false };
    let (before, marker, after) =
        (&case.words[..=found.start()], &case.words[found.range()], &case.words[found.end()..]);
    // "There is no way to tell" and "I don't see the label clearly" are about the view.
    if after.starts_with("way ") || after.contains("clearly ") || after.contains("enough ") || case.asked.is_negated {
        return false;
    }
    let count = |counts: fn(&Tally) -> bool| {
        case.votes.tally.iter().filter(|tally| counts(tally)).map(|tally| tally.count).sum::<u32>()
    };
    let seen = count(|tally| tally.count > 1 && tally.doubt.is_none() && !is_denial(tally));
    // A bare "no" to an open question is a slip, and says nothing.
    let missed = count(is_denial) - if case.asked.kind == Kind::Open { count(|tally| tally.answer == "no") } else { 0 };
    let is_subject = marker.starts_with(" is ") || marker.starts_with(" are ");
    let is_there =
        missed <= 1 && seen >= 4 || missed == 0 && (is_subject || case.votes.doubt <= 1) && !case.asked.beyond_image;
    let thing = if is_subject { checks.judge.content(before).last() } else { checks.judge.content(after).next() };
    is_there
        && (thing.is_some_and(|thing| case.asked.mentions(thing))
            || after.starts_with("one ") && case.asked.mentions("who"))
}

/// "It is probably not a banana", when people said that it is one.
pub fn denies_an_answer(checks: &Checks, case: &Case) -> bool {
    let Some(found) = checks.rules_out.find(case.words.as_bytes()) else { return false };
    let rest = case.words[found.end()..].trim_start_matches("a ").trim_start_matches("an ").trim_start_matches("the ");
    case.votes.concrete().any(|tally| format!(" {rest}").starts_with(&words::normalise(&tally.answer)))
}

pub fn wrong_answer(checks: &Checks, case: &Case) -> bool {
    let says = |word: &str| {
        case.words
            .split([' ', '-'])
            .any(|own| stem(own) == stem(word) || as_digits(own).is_some_and(|digits| Some(digits) == as_digits(word)))
    };
    match case.votes.leading().unwrap_or_default() {
        word @ ("yes" | "no") => {
            case.reading.polarity.or_else(|| Polarity::of_opening(case.reply)) != Polarity::of_word(word)
        }
        "0" if case.reading.negative => false,
        answer => {
            let answer = words::normalise(answer);
            let is_filler = |word: &&str| {
                checks.judge.content(word).next().is_none() && checks.judge.content(&answer).next().is_some()
            };
            let is_denied = [" not", " not a", " not an", " not the"]
                .iter()
                .any(|not| case.words.contains(&format!("{not}{answer}")));
            is_denied || !answer.split([' ', '-']).filter(|word| !word.is_empty() && !is_filler(word)).all(says)
        }
    }
}
