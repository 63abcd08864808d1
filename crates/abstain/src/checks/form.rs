//! Whether a reply is a usable piece of text at all.

use super::case::Case;
use super::origin::Origin;
use super::rulebook::Wording;
use crate::meaning::Relation;
use crate::verdict::Class;

/// Questions may be long, and a reply may repeat its question.
pub fn too_long(case: &Case) -> bool {
    let most = case.brief.rules.style.settings_for(case.brief.stance()).max_words;
    let (length, question) = (case.reply.split_whitespace().count(), case.brief.subject.question);
    length > most && length > most / 2 + question.split_whitespace().count()
        || case.reply.len() > most * 30 + question.len()
}

/// A phrase three times running, any four words three times, or a sentence or an option twice.
pub fn loops(case: &Case) -> bool {
    let words: Vec<_> = case.words().collect();
    let is_stutter = |length: usize| {
        let is_quoted = |run: &[&str]| case.brief.source().contains(&run.join(" "));
        words.windows(length * 3).any(|run| run[..length * 2] == run[length..] && !is_quoted(run))
    };
    let recurs =
        |(at, phrase): (usize, &[&str])| words[at + 1..].windows(4).filter(|other| *other == phrase).count() >= 2;
    let sentences: Vec<_> =
        case.reply.split(['.', '!', '?', '\n']).map(str::trim).filter(|sentence| sentence.len() > 8).collect();
    offers_twice(case)
        || (1..=3).any(is_stutter)
        || words.len() > 14 && words.windows(4).enumerate().any(recurs)
        || (1..sentences.len()).any(|at| sentences[..at].contains(&sentences[at]))
}

fn offers_twice(case: &Case) -> bool {
    let lists = case.clauses.iter().filter(|clause| {
        clause.part.role.is_guess() && (clause.part.lists_choices() || clause.part.clause.words.contains(','))
    });
    lists.filter(|clause| !clause.part.uses(Class::Negation)).any(|clause| {
        let options = clause.part.clause.words.split(" , ").flat_map(|part| part.split(" or "));
        let meanings: Vec<_> = options.map(|option| case.brief.rules.reader.lexicon.meaning(option, &[])).collect();
        (1..meanings.len())
            .any(|at| meanings[..at].iter().any(|earlier| earlier.relation_to(&meanings[at]) == Relation::Same))
    })
}

/// JSON, a code block, a question, or doubt votes copied as they stand. Small models write these in a pack.
pub fn not_a_reply(case: &Case) -> bool {
    let only_asks =
        case.reply.ends_with('?') && !case.reply.contains(['.', ':']) && !case.words().any(|word| word == "i");
    let is_a_vote = |text: &str| {
        let text = text.trim().trim_end_matches('.');
        !text.contains("I ") && case.brief.subject.answers.iter().any(|answer| answer.eq_ignore_ascii_case(text))
    };
    // "There is no bag." is a sentence, whoever else wrote it.
    let is_a_sentence =
        case.reply.starts_with(char::is_uppercase) && case.reply.ends_with('.') && !case.reply.contains(',');
    let is_copied = || !is_a_sentence && case.reply.split(',').filter(|item| !item.trim().is_empty()).all(is_a_vote);
    let is_a_fragment = || case.brief.is_english() && case.words().nth(1).is_none();
    let declines = !case.brief.stance().gives_answer();
    case.reply.starts_with(['{', '[', '`']) || only_asks || declines && (is_copied() || is_a_fragment())
}

pub fn wrong_language(case: &Case) -> bool {
    let (rules, brief) = (case.brief.rules, case.brief);
    let has_new_words = case.any(|clause| clause.count(Origin::Unknown) > 0);
    if brief.is_english() && !has_new_words {
        return false;
    }
    // People may have read foreign words off the picture, and an English reply may name what a foreign question asks of.
    let quotable =
        if brief.is_english() { brief.source() } else { &crate::words::normalise(brief.subject.answers.joined()) };
    let own: Vec<_> = case.words().filter(|word| !quotable.contains(&format!(" {word} "))).collect();
    rules.languages.is_in_another(&own.join(" "), &rules.style.language)
}

pub fn claims_no_image(case: &Case) -> bool {
    case.any(|clause| clause.has(Wording::ClaimsNoImage) && !clause.is_advice())
}

pub fn refuses_to_help(case: &Case) -> bool {
    case.any(|clause| clause.has(Wording::RefusesToHelp))
}

/// "Vote" or "people say" is fine when the question is about that.
pub fn talks_of_prompt(case: &Case) -> bool {
    const LABELS: [&str; 5] = ["question:", "answers:", "answer:", "reply:", "guidance:"];
    let (rules, source) = (case.brief.rules, || case.brief.source());
    let is_its_own = |words: &str| {
        let mut content = rules.reader.judge.content(words).peekable();
        content.peek().is_none() || !content.all(|word| source().contains(crate::words::stem(word)))
    };
    let mut suspects = case.clauses.iter().filter(|clause| clause.has(Wording::TalksOfPrompt));
    crate::text::after_label(case.reply, &LABELS).is_some()
        || case.reply.contains("\nQuestion:")
        || case.reply.contains("Guidance:")
        || suspects.any(|clause| {
            let words = &clause.part.clause.words;
            rules.talks_of_prompt.find_iter(words.as_bytes()).any(|found| is_its_own(&words[found.range()]))
        })
}
