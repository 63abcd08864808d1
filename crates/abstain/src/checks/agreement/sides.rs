//! Every yes and no in a reply. The verdict reads one, and a reply for training must not hold the other as well.

use crate::Polarity;
use crate::checks::case::{Case, CheckedClause, Word};
use crate::checks::origin::Origin;
use crate::checks::rulebook::Wording;
use crate::meaning::{Mention, Term};
use crate::verdict::Cue;

pub fn taken(case: &Case) -> Vec<Polarity> {
    let mut sides = Vec::from_iter(Polarity::of_opening(case.reply));
    for clause in case.clauses.iter().filter(|clause| clause.offers()) {
        sides.extend((clause.part.has(Cue::Yes) || clause.has(Wording::EndsInYes)).then_some(Polarity::Yes));
        sides.extend((clause.part.has(Cue::No) || clause.has(Wording::EndsInNo)).then_some(Polarity::No));
        sides.extend(restated(clause, case).filter(|_| case.brief.is_english()));
    }
    if sides.is_empty() {
        // People also answer yes to what is not worded as a yes/no question, where the verdict reads no side.
        let echo = case
            .clauses
            .iter()
            .find(|clause| clause.offers() && clause.part.has(Cue::Echoes) && clause.count(Origin::Unknown) == 0);
        sides.extend(case.reading().polarity.or(echo.map(|clause| by_negations(&clause.words, 0))));
    }
    sides
}

/// "It is open" or "it is closed", to "Is the door open?"
fn restated(clause: &CheckedClause, case: &Case) -> Option<Polarity> {
    let (brief, text) = (case.brief, &clause.part.clause.words);
    if brief.asked.is_negated || clause.part.has(Cue::Embeds) || clause.part.has(Cue::Supposes) {
        return None;
    }
    // An opening "No," is the answer, and negates nothing. Nor does the "not" of "probably not, it is closed".
    let after_comma = text.split_once(" , ").filter(|_| clause.part.takes_a_side() || clause.part.has(Cue::Pick));
    let skipped = after_comma.map_or(0, |(before, _)| before.split_ascii_whitespace().count());
    let said = clause.words.get(skipped..)?;
    let asked = brief.rules.reader.lexicon.mentions(brief.asked.core());
    // "The lights are on" has the point of "Are the lights on in this room?"
    let last = &said.last()?.term;
    let ends_on = |own: &&Mention| {
        brief.rules.opposites.has(&own.term) && (own.term == *last || brief.rules.opposites.are(&own.term, last))
    };
    let point = asked.iter().find(ends_on).map(|own| own.term.clone()).or_else(|| point_of_question(&asked, case))?;

    let is_opposite = |word: &Word| brief.rules.opposites.are(&word.term, &point);
    // "On" and "up" mostly say where something is, and are the point only at the end of a clause.
    let is_meant = |at: usize| said[at].origin != Origin::Talk || at + 1 == said.len();
    if let Some(at) = (0..said.len()).find(|&at| is_opposite(&said[at]) && is_meant(at)) {
        return Some(by_negations(&said[..at], 1));
    }
    let has_point = said.iter().any(|word| word.term.is_like(&point));
    let ends_on_a_side = last.is_like(&point) && brief.rules.opposites.has(&point);
    let says_no_more =
        ends_on_a_side || said.iter().all(|word| !matches!(word.origin, Origin::Unknown | Origin::Rival));
    // "Off the leash" has the point of "Is it on a leash?", and does not affirm it.
    let turns_it = |word: &Word| asked.iter().any(|own| brief.rules.opposites.are(&word.term, &own.term));
    (has_point && says_no_more && !said.iter().any(turns_it)).then(|| by_negations(said, 0))
}

/// Two cancel out, and an opposite counts as one.
fn by_negations(words: &[Word], opposites: usize) -> Polarity {
    let negations = words.iter().filter(|word| word.negates).count() + opposites;
    if negations.is_multiple_of(2) { Polarity::Yes } else { Polarity::No }
}

/// The word that a yes affirms: the last that means anything, the "on" of "Is it on?", or the thing in "Is there a stain?"
fn point_of_question(mentions: &[Mention], case: &Case) -> Option<Term> {
    let rules = case.brief.rules;
    if let [_, there, rest @ ..] = mentions
        && there.word == "there"
    {
        let thing = rest.iter().find(|mention| !rules.reader.lexicon.is_stop_word(mention.word));
        return thing.map(|mention| mention.term.clone());
    }
    let last = mentions.last()?;
    let ends_in_a_particle = rules.reader.lexicon.is_stop_word(last.word) && rules.opposites.has(&last.term);
    let content = || mentions.iter().rev().filter(|mention| !rules.reader.lexicon.is_stop_word(mention.word));
    // Not the "now" of "Is it charging right now?"
    let telling = || content().find(|mention| !rules.free_terms.contains(&mention.term));
    let point = Some(last).filter(|_| ends_in_a_particle).or_else(telling).or_else(|| content().next());
    point.map(|mention| mention.term.clone())
}
