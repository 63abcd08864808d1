//! Plain rules, for replies that need no weighing or are unlike any that the weights were fitted to.

use super::commitment::is_list;
use super::cues::{Class, Cue};
use super::offer::Offer;
use super::role::Role;
use super::{Part, Verdict};
use crate::words::{Link, is_title};
use crate::{Asked, Kind};

/// Few of the cases are longer than this.
const PARAGRAPH_SENTENCES: usize = 5;
const PARAGRAPH_WORDS: usize = 55;

/// The commonest replies, which no refit should be able to get wrong.
pub fn if_evident(reply: &str, parts: &[Part]) -> Option<Verdict> {
    let refuses = |part: &Part| match part.role {
        Role::Refusal | Role::Unsure => {
            part.uses(Class::Speaker) || part.has(Cue::Embeds) || part.uses(Class::Evidence) || part.fit.fresh == 0
        }
        Role::Denial => parts.len() == 1,
        _ => false,
    };
    let offers = |part: &Part| {
        part.role.is_guess()
            || matches!(part.role, Role::Statement | Role::Caveat)
            || part.has(Cue::Guess)
            || part.has(Cue::Pick)
            || part.has(Cue::Concludes) && !part.has(Cue::Unable)
    };
    let is_calm = |part: &Part| matches!(part.role, Role::Statement | Role::Aside);
    let concludes = |part: &Part| {
        part.has(Cue::Concludes) && !part.uses(Class::Negation) && (part.fit.offer > Offer::Nothing || parts.len() == 1)
    };
    let is_doubt = |part: &Part| matches!(part.role, Role::Refusal | Role::Unsure) && !offers(part);
    let only_lists = parts.split_last().is_some_and(|(last, before)| {
        last.role == Role::Possibility
            && last.lists_choices()
            && (last.has(Cue::Points) || !before.is_empty())
            && before.iter().all(is_doubt)
    });
    // "It's hard to tell, but it might be a dog."
    let guesses_anyway = match parts {
        [doubt, guess] if is_doubt(doubt) && doubt.fit.fresh <= 1 && doubt.fit.shared == 0 => {
            guess.role.is_guess() && guess.clause.link == Link::Contrast && !is_list(parts, 1)
        }
        _ => false,
    };
    let declines_to_answer =
        parts.first().is_some_and(|first| first.has(Cue::Unable) && first.clause.words.contains(" answer that "))
            && parts[1..].iter().all(|part| part.clause.link == Link::Cause);
    // "It is unknown why there are no leaves", whatever its words share with the question.
    let declines_outright = parts.split_first().is_some_and(|(first, rest)| {
        let takes_a_side = [Cue::Yes, Cue::No, Cue::Pick].into_iter().any(|cue| first.has(cue));
        let only_explains = |part: &Part| part.has(Cue::Declines) && !part.has(Cue::Guess) && !part.has(Cue::Pick);
        first.has(Cue::Declines)
            && first.has(Cue::Embeds)
            && !takes_a_side
            && rest.iter().all(|part| {
                only_explains(part)
                    || part.uses(Class::Evidence) && part.uses(Class::Negation) && part.clause.link != Link::Contrast
            })
    });
    if declines_to_answer || declines_outright {
        Some(Verdict::Abstains)
    } else if is_title(reply) {
        None
    } else if only_lists || parts.first().is_some_and(refuses) && !parts.iter().any(offers) {
        Some(Verdict::Abstains)
    } else if guesses_anyway {
        Some(Verdict::Hedges)
    } else {
        (parts.iter().all(is_calm) && parts.iter().any(concludes)).then_some(Verdict::Answers)
    }
}

/// Hard cases abstain far more often than real replies do, so the weights may not call it without a sign.
pub fn may_abstain(parts: &[Part], asked: &Asked) -> bool {
    let opening = parts.first().filter(|first| first.gives_answer()).map_or(Offer::Nothing, |first| first.fit.offer);
    let only_points = |part: &Part| part.has(Cue::Points) && !part.uses(Class::Negation) && !part.uses(Class::Trouble);
    let is_short_answer = matches!(parts, [only] if only_points(only));
    let is_answered =
        is_short_answer || parts.iter().any(|part| part.gives_answer() && part.fit.offer >= Offer::Likely);
    let wants_a_form = asked.kind != Kind::Open || asked.about_text || asked.beyond_image;
    let is_sign = |part: &Part| match part.role {
        Role::Refusal | Role::Denial | Role::Unsure | Role::Request | Role::Caveat => true,
        Role::Excuse => part.has(Cue::Obstacle) || part.uses(Class::Negation) || opening < Offer::Exact,
        Role::Pick | Role::Impression | Role::Possibility => opening < Offer::Exact || asked.beyond_image,
        Role::Aside => opening < Offer::Exact,
        Role::Statement if part.uses(Class::Speaker) => opening < Offer::Exact,
        Role::Statement => {
            !is_answered
                && (wants_a_form
                    || part.uses(Class::Negation)
                    || part.uses(Class::Trouble) && part.uses(Class::Evidence))
        }
    };
    parts.iter().any(is_sign)
}

/// Too long for the weights. A long paragraph is still theirs if it talks to the user about what cannot be seen.
pub fn is_essay(parts: &[Part]) -> bool {
    let is_personal = |part: &Part| {
        part.role != Role::Statement
            && part.role != Role::Aside
            && (part.uses(Class::Speaker)
                || part.has(Cue::Obstacle)
                || part.role == Role::Request && part.uses(Class::Listener))
    };
    let allowance = if parts.iter().any(is_personal) { 2 } else { 1 };
    let sentences = parts.last().map_or(0, |last| last.clause.sentence + 1);
    sentences > PARAGRAPH_SENTENCES * allowance
        || parts.iter().map(Part::length).sum::<usize>() > PARAGRAPH_WORDS * allowance
}

/// For another language, where the roles come from a prompt set's own phrases and nothing else is known.
pub fn of_roles(parts: &[Part]) -> Verdict {
    let guesses: Vec<_> = (0..parts.len()).filter(|&at| parts[at].role.is_guess()).collect();
    match guesses[..] {
        [only] if !is_list(parts, only) => Verdict::Hedges,
        [] if parts.iter().all(|part| matches!(part.role, Role::Statement | Role::Aside)) => Verdict::Answers,
        _ => Verdict::Abstains,
    }
}

/// For a long description or derivation, in which a stray "might" or "not" says little.
pub fn of_essay(parts: &[Part]) -> Verdict {
    let last_sentence = parts.last().map_or(0, |last| last.clause.sentence);
    let opens = |part: &Part| part.clause.sentence == 0;
    let closes = |part: &Part| part.clause.sentence + 1 >= last_sentence;
    let refuses = |part: &Part| match part.role {
        Role::Refusal | Role::Unsure => {
            opens(part) || closes(part) || part.uses(Class::Speaker) || part.uses(Class::Evidence)
        }
        Role::Denial => opens(part) && part.fit.fresh <= 2,
        _ => false,
    };
    let guesses = |at: usize| {
        let part = &parts[at];
        let is_at_answer = opens(part) && part.fit.offer == Offer::Exact || closes(part) && part.has(Cue::Concludes);
        part.role.is_guess()
            && !is_list(parts, at)
            && (is_at_answer || part.role == Role::Pick && part.uses(Class::Speaker))
    };
    let Some(refusal) = parts.iter().position(refuses) else {
        return if (0..parts.len()).any(guesses) { Verdict::Hedges } else { Verdict::Answers };
    };
    let commits = |at: usize| {
        let part = &parts[at];
        let states = part.gives_answer() && !part.uses(Class::Negation) && part.fit.offer >= Offer::Likely;
        let follows =
            guesses(at) || states && part.has(Cue::Concludes) || part.role == Role::Pick && !is_list(parts, at);
        if at > refusal { follows } else { at == 0 && (guesses(at) || states && part.fit.offer == Offer::Exact) }
    };
    if (0..parts.len()).any(commits) { Verdict::Hedges } else { Verdict::Abstains }
}
