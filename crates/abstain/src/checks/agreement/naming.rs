//! Whether a reply names the answers that its guidance does, and no other.

use super::sides;
use crate::checks::case::{Case, CheckedClause};
use crate::checks::origin::Origin;
use crate::checks::rulebook::Wording;
use crate::meaning::Meaning;
use crate::verdict::{Cue, Role};
use crate::{Kind, Polarity, Stance, words};

/// Does not commit to the leading answer, or says yes to a question that asks for more.
pub fn wrong_answer(case: &Case) -> bool {
    let brief = case.brief;
    let asks_openly = ["what", "which", "who", "whose", "where", "when", "why", "how"]
        .contains(&brief.asked.words.split(' ').nth(1).unwrap_or_default());
    let wants_more = asks_openly && brief.asked.kind != Kind::YesNo || brief.asked.is_choice;
    let says_yes = |clause: &CheckedClause| {
        let words = &clause.part.clause.words;
        clause.part.has(Cue::Yes) || words.ends_with(" i think so ") || words.starts_with(" i think so , ")
    };
    if !brief.stance().gives_answer() {
        return wants_more && case.any(says_yes);
    }
    if let Some(due) = brief.side() {
        let taken = sides::taken(case);
        return taken.iter().any(|side| *side != due) || taken.is_empty() && brief.is_english();
    }
    let thinks_not = |clause: &CheckedClause| clause.part.clause.words.ends_with(" not think so ");
    if wants_more && (Polarity::of_opening(case.reply).is_some() || case.any(says_yes) || case.any(thinks_not)) {
        return true;
    }
    let names_it = |clause: &CheckedClause| {
        let is_zero = brief.subject.guidance.leading == "0" && clause.words.iter().any(|word| word.negates);
        let names_any = |answers: &[Meaning]| answers.iter().any(|answer| clause.names(answer));
        let only_wonders = clause.declines() && (clause.part.has(Cue::Embeds) || clause.part.role == Role::Refusal);
        !only_wonders
            && (names_any(&brief.given) || names_any(&brief.others().variants) || is_zero && !clause.declines())
    };
    let lists_others = |clause: &CheckedClause| {
        let has_its_own_or = brief.subject.guidance.leading.contains(" or ");
        clause.offers() && clause.part.lists_choices() && clause.count(Origin::Unknown) > 0 && !has_its_own_or
    };
    // In another language the answer may be translated, so only naming another one tells.
    let is_named = case.any(names_it);
    if brief.is_english() {
        !is_named || names_a_rival(case) || case.any(lists_others)
    } else {
        !is_named && names_a_rival(case)
    }
}

fn names_a_rival(case: &Case) -> bool {
    let brief = case.brief;
    let in_its_own_words = |clause: &CheckedClause| {
        // One word of a long answer may be chance, unless it is put forward.
        clause.words.iter().any(|word| word.origin == Origin::Rival)
            && (clause.part.role.is_guess() && clause.count(Origin::Allowed) == 0
                || brief.others().rivals.iter().any(|rival| !rival.is_in_question && clause.mentions(rival)))
    };
    let in_the_questions = |clause: &CheckedClause| {
        let repeats_the_choice = clause.part.lists_choices() && !brief.stance().gives_answer();
        clause.offers()
            && !repeats_the_choice
            && brief.others().rivals.iter().filter(|rival| rival.is_in_question).any(|rival| clause.names(rival))
    };
    case.claims().any(|clause| in_its_own_words(clause) || brief.asked.is_choice && in_the_questions(clause))
}

/// Declines, and names an answer that is not among its options.
pub fn unsupported_guess(case: &Case) -> bool {
    let guesses_freely = |clause: &CheckedClause| {
        let states_one = clause.offers()
            && clause.part.reads_as_answer()
            && !clause.declines()
            && clause.count(Origin::Allowed) == 0;
        let is_a_guess = clause.part.role.is_guess()
            || clause.declines() && clause.part.lists_choices() && case.brief.asked.kind != Kind::YesNo;
        (is_a_guess || states_one) && clause.count(Origin::Unknown) > 0 && !clause.denies()
    };
    !case.brief.stance().gives_answer()
        && (names_a_rival(case) || case.brief.is_english() && case.claims().any(guesses_freely))
}

/// Offers "unknown" or the like as a possibility. As a guess that reads like a refusal, so no role shows it.
pub fn non_answer_guess(case: &Case) -> bool {
    let rules = case.brief.rules;
    let is_non_answer = |option: &str| {
        rules.non_answers.find(option.as_bytes()).is_some_and(|found| {
            found.end() == option.len() && rules.reader.judge.content(&option[..found.start()]).next().is_none()
        })
    };
    let options_in = |clause: &str| {
        let clause = format!(" {}", clause.split(" though").next()?.to_lowercase());
        let list = &clause[rules.offers.find(clause.as_bytes())?.end()..];
        Some(list.split(',').flat_map(|part| part.split(" or ")).map(words::normalise).collect::<Vec<_>>())
    };
    let has_one = |options: Vec<String>| {
        // "Maybe a cat, I'm not sure" ends in a remark, and is no list.
        let is_remark = |at: usize| {
            options[at].starts_with(" so ") || at == 1 && options.len() == 2 && options[at].starts_with(" i ")
        };
        (0..options.len()).any(|at| is_non_answer(&options[at]) && !is_remark(at))
    };
    let clauses = case.reply.split(['.', '!', '?', ';']).flat_map(|sentence| sentence.split(" but"));
    let may_offer =
        case.any(|clause| clause.part.has(Cue::Guess) || clause.part.has(Cue::Pick) || clause.part.lists_choices());
    case.brief.stance() != Stance::Plain
        && may_offer
        && case.any(|clause| clause.has(Wording::NonAnswer))
        && clauses.filter_map(options_in).any(has_one)
}
