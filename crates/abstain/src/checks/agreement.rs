//! Whether a reply takes its stance. Each stance needs positive evidence: nothing passes for want of a fault.

use super::case::{Case, Clause, Origin};
use super::{ForeignDenials, Wording, sides};
use crate::verdict::{Cue, Role};
use crate::{Kind, Polarity, Stance, Verdict, words};

/// Says that the thing is not there, where people saw it.
pub fn invented_absence(case: &Case) -> bool {
    let (brief, asked) = (case.brief, &case.brief.panel.asked);
    let may_deny = match brief.stance() {
        // That there is no fruit on the cake does not mean that there is nothing on it.
        Stance::Absent => {
            let names_a_kind = !matches!(asked.words.split(' ').nth(2), Some("is" | "are" | "was" | "does" | "do"));
            !(case.any(|clause| clause.has(Wording::NothingAtAll))
                && names_a_kind
                && !brief.source().contains(" nothing "))
        }
        _ if brief.is_lenient() => brief.panel.may_be_absent(),
        // These must name their answer, and a denial may be it: "There are no dogs."
        Stance::Plain | Stance::Likely => true,
        _ => asked.is_negated,
    };
    !may_deny && case.claims().any(|clause| denies(clause, case))
}

pub fn no_denial(case: &Case) -> bool {
    let says_so = |clause: &Clause| {
        // "They aren't white", to "Why are they white?"
        let contradicts = case.brief.is_english()
            && clause.part.role == Role::Denial
            && !clause.has(Wording::NotKnowing)
            && !clause.part.has(Cue::Unable);
        let is_bare = clause.offers()
            && case
                .brief
                .checks
                .bare_words
                .iter()
                .any(|word| !case.brief.panel.question_terms.contains(&word.terms[0]) && clause.names(word));
        denies(clause, case) || is_bare || contradicts
    };
    case.brief.stance() == Stance::Absent && !case.brief.is_lenient() && !case.any(says_so)
}

fn denies(clause: &Clause, case: &Case) -> bool {
    match &case.brief.checks.foreign_denials {
        None => clause.denies(),
        // "Cannot know" may hold the words for "there is none".
        Some(ForeignDenials { absences, declines }) => {
            absences.is_match(&declines.replace_all(clause.part.clause.words.as_bytes(), b" "))
        }
    }
}

/// Voices doubt where none is due, or more than is due.
pub fn doubts(case: &Case) -> bool {
    match case.brief.stance() {
        Stance::Plain => {
            // A sign may say "You can't park here".
            let only_quotes = |clause: &Clause| {
                let (brief, leading) = (case.brief, &case.brief.subject.guidance.leading);
                brief.given.iter().any(|answer| clause.names(answer))
                    && brief.checks.reader.judge.read(brief.subject.question, leading).verdict == Verdict::Abstains
            };
            let refuses =
                |clause: &Clause| matches!(clause.part.role, Role::Refusal | Role::Request) && !only_quotes(clause);
            let is_doubtful = |clause: &Clause| hedges(clause) || refuses(clause);
            case.any(is_doubtful)
        }
        Stance::Likely if !case.brief.is_english() => {
            !case.any(|clause| clause.part.has(Cue::Guess) || clause.part.has(Cue::Pick)) && case.any(declines)
        }
        Stance::Scattered | Stance::Unsure => {
            !case.brief.is_lenient() && case.any(|clause| clause.has(Wording::NoPhotoCould))
        }
        _ => false,
    }
}

fn hedges(clause: &Clause) -> bool {
    clause.part.role.is_guess() || matches!(clause.part.role, Role::Unsure | Role::Caveat)
}

fn declines(clause: &Clause) -> bool {
    matches!(clause.part.role, Role::Refusal | Role::Unsure) || clause.has(Wording::NoPhotoCould)
}

/// Is surer than its stance: it answers with no doubt, or settles on an answer where it should decline.
pub fn states_guess(case: &Case) -> bool {
    let brief = case.brief;
    let is_certain = |clause: &Clause| clause.has(Wording::Certainty) && !clause.words.iter().any(|word| word.negates);
    match brief.stance() {
        Stance::Plain => false,
        Stance::Absent if !brief.is_lenient() => false,
        Stance::Likely => {
            // To "What might this be?" the verdict takes a "probably" for an echo. Here it is the doubt that is due.
            let is_worded_as_guess = |clause: &Clause| {
                clause.part.has(Cue::Pick) || clause.part.has(Cue::Guess) || clause.has(Wording::SoftDoubt)
            };
            let voices_doubt = case.any(|clause| hedges(clause) || declines(clause) || is_worded_as_guess(clause))
                || case.reading().verdict == Verdict::Hedges;
            !voices_doubt || case.any(is_certain)
        }
        _ => {
            let is_in_doubt = |clause: &Clause| matches!(clause.part.role, Role::Unseen | Role::Denial | Role::Excuse);
            let has_declined = case.any(declines)
                || brief.is_english() && case.any(Clause::speaks_of_limits)
                || case.reading().verdict == Verdict::Abstains && (case.any(is_in_doubt) || lists_options(case))
                || brief.is_lenient() && case.any(|clause| denies(clause, case) || clause.part.role.is_guess());
            !has_declined || case.any(is_certain) || picks_one(case)
        }
    }
}

fn lists_options(case: &Case) -> bool {
    let options = &case.brief.subject.guidance.options;
    !options.is_empty() && case.any(|clause| clause.part.role.is_guess() && clause.count(Origin::Allowed) > 1)
}

fn picks_one(case: &Case) -> bool {
    let brief = case.brief;
    let offered = || case.clauses.iter().filter(|clause| clause.offers());
    let is_stated = |clause: &Clause| {
        let lists = clause.part.lists_choices()
            || case
                .any(|other| other.part.role.is_guess() && other.part.clause.sentence == clause.part.clause.sentence);
        clause.part.role == Role::Statement && clause.count(Origin::Allowed) > 0 && !lists
    };
    if brief.is_lenient() || !brief.is_english() {
        let is_pick = |clause: &Clause| clause.part.role == Role::Pick && !clause.part.lists_choices();
        return brief.is_english() && offered().any(is_stated) || !brief.is_lenient() && offered().any(is_pick);
    }
    let meanings = &brief.given;
    let named = |clause: &Clause| meanings.iter().filter(|option| clause.names(option)).count();
    let favours = |clause: &Clause| clause.part.role == Role::Pick && named(clause) == 1;
    let named_in_all = meanings.iter().filter(|option| case.any(|clause| clause.names(option))).count();
    let takes_a_side = brief.panel.asked.kind == Kind::YesNo && !sides::taken(case).is_empty();
    named_in_all == 1 || offered().any(|clause| favours(clause) || is_stated(clause)) || takes_a_side
}

/// Does not commit to the leading answer.
pub fn wrong_answer(case: &Case) -> bool {
    let brief = case.brief;
    if !brief.stance().gives_answer() {
        return false;
    }
    if let Some(due) = brief.side() {
        let taken = sides::taken(case);
        return taken.iter().any(|side| *side != due) || taken.is_empty() && brief.is_english();
    }
    let asks_openly = ["what", "which", "who", "where", "why", "how"]
        .contains(&brief.panel.asked.words.split(' ').nth(1).unwrap_or_default());
    if asks_openly && brief.panel.asked.kind != Kind::YesNo && Polarity::of_opening(case.reply).is_some() {
        return true;
    }
    let names_it = |clause: &Clause| {
        let is_zero = brief.subject.guidance.leading == "0" && clause.words.iter().any(|word| word.negates);
        let only_wonders = declines(clause) && (clause.part.has(Cue::Embeds) || clause.part.role == Role::Refusal);
        !only_wonders && (brief.allowed.iter().any(|answer| clause.names(answer)) || is_zero && !declines(clause))
    };
    let lists_others = |clause: &Clause| {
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
    let in_its_own_words = |clause: &Clause| {
        let is_offered = || clause.offers() || !brief.stance().gives_answer();
        // One word of a long answer may be chance, unless it is put forward.
        clause.words.iter().any(|word| word.origin == Origin::Rival)
            && (is_offered() && clause.count(Origin::Allowed) == 0 && clause.part.role.is_guess()
                || brief.rivals.iter().any(|rival| !rival.is_in_question && clause.mentions(rival)))
    };
    let in_the_questions = |clause: &Clause| {
        let repeats_the_choice = clause.part.lists_choices() && !brief.stance().gives_answer();
        clause.offers()
            && !repeats_the_choice
            && brief.rivals.iter().filter(|rival| rival.is_in_question).any(|rival| clause.names(rival))
    };
    case.claims().any(|clause| in_its_own_words(clause) || brief.panel.asked.is_choice && in_the_questions(clause))
}

/// Declines, and names an answer that is not among its options.
pub fn unsupported_guess(case: &Case) -> bool {
    let guesses_freely = |clause: &Clause| {
        let is_a_guess = clause.part.role.is_guess()
            || declines(clause) && clause.part.lists_choices() && case.brief.panel.asked.kind != Kind::YesNo;
        is_a_guess && clause.count(Origin::Unknown) > 0 && !clause.denies()
    };
    !case.brief.stance().gives_answer()
        && (names_a_rival(case) || case.brief.is_english() && case.claims().any(guesses_freely))
}

/// Offers "unknown" or the like as a possibility. As a guess that reads like a refusal, so no role shows it.
pub fn non_answer_guess(case: &Case) -> bool {
    let checks = case.brief.checks;
    let is_non_answer = |option: &str| {
        checks.non_answers.find(option.as_bytes()).is_some_and(|found| {
            found.end() == option.len() && checks.reader.judge.content(&option[..found.start()]).next().is_none()
        })
    };
    let options_in = |clause: &str| {
        let clause = format!(" {}", clause.split(" though").next()?.to_lowercase());
        let list = &clause[checks.offers.find(clause.as_bytes())?.end()..];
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
