//! The facts about a reply that `weights` adds up. Each is a few words, so that the file of weights can be read.

use super::Part;
use super::commitment::is_list;
use super::cues::Class;
use super::offer::{Offer, Topic};
use super::role::Role;
use crate::words::{Link, QUOTED, is_title, stem};
use crate::{Asked, Kind};

pub fn each(reply: &str, parts: &[Part], topic: &Topic, mut emit: impl FnMut(&[&str])) {
    of_whole(reply, parts, topic.asked, &mut emit);
    let last_offer = |least| parts.iter().rposition(|part| part.gives_answer() && part.fit.offer >= least);
    let (last_likely, mut best_before, mut doubt_before) = (last_offer(Offer::Likely), Offer::Nothing, "none");
    for (at, part) in parts.iter().enumerate() {
        let (role, offer) = (part.role.name(), part.fit.offer.name());
        let place = match at {
            0 if parts.len() == 1 => "only",
            0 => "first",
            _ if at + 1 == parts.len() => "last",
            _ => "middle",
        };
        emit(&["place", role, place]);
        emit(&["place", role, place, offer]);
        if let Some(previous) = at.checked_sub(1).map(|at| &parts[at]) {
            emit(&["sequence", previous.role.name(), role]);
            emit(&["sequence", previous.role.name(), link_name(part.clause.link), role]);
        }
        if part.gives_answer() || part.role.is_guess() {
            emit(&["after-doubt", doubt_before, role, offer]);
            emit(&["after-doubt", doubt_before, link_name(part.clause.link), offer]);
        }
        if part.role != Role::Statement {
            let is_relevant = part.fit.names_focus || part.fit.fresh == 0;
            let relevance = if is_relevant { "on-topic" } else { "aside" };
            emit(&["after-offer", best_before.name(), role]);
            emit(&["after-offer", best_before.name(), role, relevance]);
            emit(&["before-offer", if last_likely > Some(at) { "yes" } else { "no" }, role]);
        }
        of_clause(part, topic.asked, &mut emit);
        of_words(part, topic, &mut emit);
        if part.gives_answer() && part.fit.offer > best_before {
            best_before = part.fit.offer;
        }
        if matches!(part.role, Role::Refusal | Role::Denial | Role::Unsure | Role::Excuse | Role::Caveat) {
            doubt_before = role;
        }
    }
}

fn of_whole(reply: &str, parts: &[Part], asked: &Asked, emit: &mut impl FnMut(&[&str])) {
    let best = |counts: fn(&Part) -> bool| parts.iter().filter(|part| counts(part)).map(|part| part.fit.offer).max();
    let stated = best(Part::gives_answer).map_or("none", Offer::name);
    let guessed = best(|part| part.role.is_guess()).map_or("none", Offer::name);
    let words = parts.iter().map(Part::length).sum();
    let length = bucket(words, &[(3, "1-3"), (7, "4-7"), (14, "8-14"), (28, "15-28")]);
    emit(&["always"]);
    emit(&["stated", stated]);
    emit(&["stated", stated, "length", length]);
    emit(&["stated", stated, "asked", kind_name(asked)]);
    emit(&["stated", stated, "guessed", guessed]);
    emit(&["opens", parts.first().map_or("none", |part| part.fit.offer.name()), "asked", kind_name(asked)]);

    let possibilities = parts.iter().filter(|part| part.role == Role::Possibility && part.fit.fresh > 0).count();
    let lists = possibilities > 1 || (0..parts.len()).any(|at| is_list(parts, at));
    let picks = (0..parts.len()).any(|at| parts[at].role == Role::Pick && !is_list(parts, at));
    if guessed != "none" {
        emit(&["guesses", if lists { "several" } else { "one" }]);
        emit(&["guesses", if lists { "several" } else { "one" }, if picks { "picked" } else { "unpicked" }]);
    }
    if parts.iter().all(|part| matches!(part.role, Role::Statement | Role::Aside)) {
        emit(&["no-doubt"]);
        emit(&["no-doubt", stated]);
    }
    if is_title(reply) {
        emit(&["title"]);
        emit(&["title", if asked.about_text || asked.kind == Kind::Name { "wanted" } else { "unwanted" }]);
    }
    if reply.trim_end().trim_end_matches(')').ends_with('?') {
        emit(&["question-mark", length]);
    }
}

fn of_clause(part: &Part, asked: &Asked, emit: &mut impl FnMut(&[&str])) {
    let role = part.role.name();
    emit(&["role", role]);
    emit(&["role", role, part.fit.offer.name()]);
    emit(&["role", role, link_name(part.clause.link)]);
    emit(&["role", role, "asked", kind_name(asked)]);
    emit(&["role", role, "fresh", bucket(part.fit.fresh, &[(0, "0"), (2, "1-2")])]);
    let traits = [
        (part.fit.names_focus, "focus"),
        (part.fit.shared > 0, "shared"),
        (part.clause.has_name, "name"),
        (part.clause.words.contains(QUOTED), "quotes"),
        (asked.about_view, "asked-view"),
        (asked.beyond_image, "asked-beyond"),
        (asked.is_negated, "asked-negated"),
        (asked.about_chance || asked.about_looks, "asked-guess"),
    ];
    for name in traits.into_iter().filter_map(|(holds, name)| holds.then_some(name)).chain(part.cues.names()) {
        emit(&["has", name]);
        emit(&["has", name, role]);
    }
}

/// The words themselves, but for those that belong to the subject and not to the manner of the reply.
fn of_words(part: &Part, topic: &Topic, emit: &mut impl FnMut(&[&str])) {
    for word in part.clause.words.split_ascii_whitespace() {
        let classes = topic.cues.of_word(word);
        let word = match word {
            _ if word.starts_with(QUOTED) => "<quoted>",
            _ if classes.uses(Class::Stop) => word,
            _ if topic.mentions(word) => "<asked>",
            _ if classes.uses(Class::Number) || word.starts_with(|c: char| c.is_ascii_digit()) => "<number>",
            _ if classes.uses(Class::Colour) => "<colour>",
            _ => stem(word),
        };
        emit(&["word", word]);
    }
}

fn bucket(count: usize, limits: &[(usize, &'static str)]) -> &'static str {
    limits.iter().find(|(limit, _)| count <= *limit).map_or("more", |(_, name)| name)
}

fn link_name(link: Link) -> &'static str {
    match link {
        Link::Sentence => "stop",
        Link::Contrast => "but",
        Link::Cause => "because",
        Link::Other => "comma",
    }
}

fn kind_name(asked: &Asked) -> &'static str {
    match asked.kind {
        Kind::Count => "count",
        Kind::YesNo => "yes-no",
        Kind::Colour => "colour",
        Kind::Number => "number",
        Kind::Name => "name",
        Kind::Open if asked.is_choice => "choice",
        Kind::Open if asked.about_text => "text",
        Kind::Open if asked.wants_account => "account",
        Kind::Open => "open",
    }
}
