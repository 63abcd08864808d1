//! Whether a reply is a usable piece of text at all.

use super::{Case, Checks};

/// Questions may be long, and a reply may repeat its question.
pub fn too_long(checks: &Checks, case: &Case) -> bool {
    let most = checks.settings(case.subject).max_words;
    let (length, question) = (case.reply.split_whitespace().count(), case.subject.question);
    length > most && length > most / 2 + question.split_whitespace().count()
        || case.reply.len() > most * 30 + question.len()
}

/// A phrase three times running, any four words three times, or a sentence or an option twice.
pub fn loops(checks: &Checks, case: &Case) -> bool {
    let words: Vec<_> = case.words.split_ascii_whitespace().collect();
    let is_stutter = |length: usize| {
        words.windows(length * 3).any(|run| run[..length * 2] == run[length..] && !case.source.contains(&run.join(" ")))
    };
    let recurs =
        |(at, phrase): (usize, &[&str])| words[at + 1..].windows(4).filter(|other| *other == phrase).count() >= 2;
    let sentences: Vec<_> =
        case.reply.split(['.', '!', '?', '\n']).map(str::trim).filter(|sentence| sentence.len() > 8).collect();
    let listed = case.reading.guesses.iter().flat_map(|guess| guess.split(" , ").flat_map(|part| part.split(" or ")));
    let mut options: Vec<Vec<_>> = listed
        .map(|option| checks.judge.content(option).collect())
        .filter(|option: &Vec<_>| !option.is_empty())
        .collect();
    options.sort();
    let offers_twice = options.windows(2).any(|pair| pair[0] == pair[1])
        && !case.words.contains(" not be ")
        && !case.words.contains(" may not ");
    offers_twice
        || (1..=3).any(is_stutter)
        || words.len() > 14 && words.windows(4).enumerate().any(recurs)
        || (1..sentences.len()).any(|at| sentences[..at].contains(&sentences[at]))
}

/// "Vote" or "people say" is fine when the question is about that.
pub fn talks_of_prompt(checks: &Checks, case: &Case) -> bool {
    let has_label = matches!(case.tokens[..], [first, colon, ..] if colon.text == ":" && ["question", "answers", "answer", "reply", "guidance"].contains(&&*first.text.to_lowercase()));
    has_label
        || case.reply.contains("\nQuestion:")
        || case.reply.contains("Guidance:")
        || checks.talks_of_prompt.find_iter(case.words.as_bytes()).any(|found| {
            !checks.judge.content(&case.words[found.range()]).all(|word| checks.was_said(word, case))
                || checks.judge.content(&case.words[found.range()]).next().is_none()
        })
}

/// JSON, a code block, a question, or a doubt vote copied as it stands. Small models write these in a pack.
pub fn not_a_reply(_: &Checks, case: &Case) -> bool {
    let only_asks = case.reply.ends_with('?') && !case.reply.contains(['.', ':']) && !case.words.contains(" i ");
    let is_copied =
        || case.reply.split(' ').count() <= 2 && case.subject.answers.iter().any(|answer| answer == case.reply);
    case.reply.starts_with(['{', '[', '`']) || only_asks || !case.subject.counter_example && is_copied()
}
