//! Whether a reply doubts, denies and answers as the votes do.

use idkgen_data::abstention::words::{self, stem};
use idkgen_data::abstention::{Category, Kind, Tally, Verdict};

use super::grounding::as_digits;
use super::{Case, Checks};

pub fn states_guess(checks: &Checks, case: &Case) -> bool {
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

pub fn non_answer_guess(checks: &Checks, case: &Case) -> bool {
    let is_non_answer = |option: &str| {
        let option = format!(" {} ", option.trim());
        checks.non_answers.find(option.as_bytes()).is_some_and(|found| {
            found.end() == option.len() && checks.judge.content(&option[..found.start()]).next().is_none()
        })
    };
    // As a guess a non-answer reads like a refusal, so the verdict does not list it.
    let offered = [
        " could be ",
        " might be ",
        " may be ",
        " maybe ",
        " perhaps ",
        " possibly ",
        " probably ",
        " likely ",
        " might say ",
        " whether ",
    ];
    let lists = case.reply.split(['.', '!', '?', ';']).filter(|sentence| sentence.len() > 12).flat_map(|sentence| {
        let sentence = format!(" {}", sentence.to_lowercase());
        let after_marker =
            |part: &str| offered.iter().filter_map(|marker| Some(part.find(marker)? + marker.len())).min();
        let list = sentence
            .rsplit(" but")
            .flat_map(|part| part.split(" though"))
            .find_map(|part| Some(&part[after_marker(part)?..]))?;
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
    let question = &case.selected.question;
    let Some(found) = checks.not_there.find(case.words.as_bytes()) else { return false };
    if case.words[found.end()..].starts_with("way ") {
        return false;
    }
    let (votes, asked) = (checks.votes.read(&question.text, &question.answers), checks.votes.asked(&question.text));
    let seen: u32 =
        votes.concrete().filter(|tally| tally.count > 1 && !is_denial(tally)).map(|tally| tally.count).sum();
    let missed: u32 = votes
        .tally
        .iter()
        .filter(|tally| {
            tally.doubt == Some(Category::FalseQuestion)
                || asked.kind != Kind::Open && is_denial(tally)
                || tally.answer.starts_with("nothing")
                || tally.answer.starts_with("no ")
        })
        .map(|tally| tally.count)
        .sum();
    let is_subject = case.words[found.range()].starts_with(" is ") || case.words[found.range()].starts_with(" are ");
    let is_there = missed <= 1 && seen >= 4 || missed == 0 && (is_subject || votes.doubt <= 1) && !asked.beyond_image;
    let thing = match is_subject {
        true => checks.judge.content(&case.words[..found.start() + 1]).last(),
        false => checks.judge.content(&case.words[found.end()..]).next(),
    };
    let denies_the_person = case.words[found.end()..].starts_with("one ") && asked.mentions("who");
    // "I don't see the label clearly" is about the view.
    is_there
        && !asked.is_negated
        && (denies_the_person || thing.is_some_and(|thing| asked.mentions(thing)))
        && !case.words.contains(" clearly ")
        && !case.words.contains(" enough ")
}

/// "It is probably not a banana", when people said that it is one.
pub fn denies_an_answer(checks: &Checks, case: &Case) -> bool {
    let Some(found) = checks.rules_out.find(case.words.as_bytes()) else { return false };
    let rest = case.words[found.end()..].trim_start_matches("a ").trim_start_matches("an ").trim_start_matches("the ");
    let question = &case.selected.question;
    let votes = checks.votes.read(&question.text, &question.answers);
    votes.concrete().any(|tally| format!(" {rest}").starts_with(&words::normalise(&tally.answer)))
}

pub fn wrong_answer(checks: &Checks, case: &Case) -> bool {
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
