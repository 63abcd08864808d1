//! Gives each clause its role.

use super::Judge;
use super::cues::{Class, Cue};
use super::fit::Offer;
use super::offer::Topic;
use super::part::Part;
use super::role::Role;
use crate::{Asked, Kind};

const MOST_FRESH_IN_EXCUSE: usize = 4;

impl Judge {
    pub(super) fn role(&self, part: &Part, topic: &Topic) -> Role {
        let (asked, is_own) = (topic.asked, part.uses(Class::Speaker));
        let (absence, guess, declines) = (self.absence(part, topic), guess(part, asked), declines(part, asked));
        // "No, the bottom cannot be seen" has answered before it explains.
        let says_yes_or_no = asked.kind == Kind::YesNo && part.takes_a_side() && !is_own && !part.has(Cue::Caveat);
        let says_none = absence == Some(Absence::Answer) && !part.has(Cue::Embeds);
        let is_advice = asked.wants_advice || asked.about_text && part.has(Cue::Cites);

        if part.has(Cue::Caveat) && !part.has(Cue::Declines) && !says_none {
            guess.filter(|_| part.has(Cue::Pick)).unwrap_or(Role::Caveat)
        } else if part.has(Cue::Unsure) {
            guess.filter(|_| !declines && !part.has(Cue::Embeds)).unwrap_or(Role::Unsure)
        } else if says_yes_or_no || says_none {
            guess.unwrap_or(Role::Statement)
        } else if part.has(Cue::Condition) && !is_own {
            Role::Aside
        } else if declines && !part.has(Cue::FalsePremise) {
            Role::Refusal
        } else if part.has(Cue::FalsePremise) || absence == Some(Absence::Premise) || contradicts(part, asked) {
            Role::Denial
        } else if part.has(Cue::Request) && !is_advice {
            Role::Request
        } else if (part.has(Cue::Aside) || part.has(Cue::OffersHelp)) && !asked.wants_advice {
            Role::Aside
        } else {
            guess_or_excuse(part, guess, absence == Some(Absence::Other) || is_excuse(part, asked))
        }
    }

    fn absence(&self, part: &Part, topic: &Topic) -> Option<Absence> {
        if !part.has(Cue::Absence) {
            return None;
        }
        let (words, asked) = (&part.clause.words, topic.asked);
        let (before, after) = words.split_at_checked(self.absence.find(words.as_bytes())?.end())?;
        let object = self.noun_phrase(after);
        let has_object = !object.is_empty();
        // "The hat is not there."
        let things = if has_object { object } else { self.noun_phrase(before) };
        let is_asked_about = things.iter().any(|thing| topic.mentions(thing));
        // "None of the men" and "does not have the ball" grant that the thing is there.
        let grants_it =
            after.starts_with("of ") || after.starts_with("the ") && part.fit.shared > 1 && !part.uses(Class::Speaker);
        let is_presumed = things.first().is_some_and(|thing| topic.presumes(thing)) && !grants_it;

        if matches!(asked.kind, Kind::YesNo | Kind::Count) {
            let is_firm = !part.uses(Class::Speaker) && !declines(part, asked) || matches!(after, "one " | "any ");
            let counts_none = is_asked_about && has_object && !after.starts_with("the ") && !part.has(Cue::Declines);
            if is_presumed {
                Some(Absence::Premise)
            } else {
                (asked.about_presence && is_firm || counts_none).then_some(Absence::Answer)
            }
        } else if asked.about_view || asked.is_negated || asked.allows_none {
            (is_presumed && has_object && !asked.is_negated).then_some(Absence::Premise)
        } else if is_asked_about || !has_object {
            Some(Absence::Premise)
        } else {
            // "It is not a fox" only rules an answer out, and "No parking" is what a sign says.
            let rules_out = before.ends_with(" a ") || before.ends_with(" an ");
            let is_notice = asked.about_text && before == " no " && !part.uses(Class::Verb) && words.is_ascii();
            (!rules_out && !is_notice).then_some(Absence::Other)
        }
    }

    /// The first run of words that could name a thing.
    fn noun_phrase<'a>(&self, words: &'a str) -> Vec<&'a str> {
        let is_thing = |word: &&str| {
            let word = self.cues.of_word(word);
            !word.uses(Class::Stop) && !word.uses(Class::Negation)
        };
        words.split_ascii_whitespace().skip_while(|word| !is_thing(word)).take_while(is_thing).take(3).collect()
    }
}

/// What is absent in "there is no X".
#[derive(Clone, Copy, PartialEq)]
enum Absence {
    /// What the question asks to find or count, so this is the answer.
    Answer,
    /// What the question takes for granted.
    Premise,
    Other,
}

fn declines(part: &Part, asked: &Asked) -> bool {
    // "Why can't he read it?" "It is too small to read."
    let is_about_scene =
        part.has(Cue::OthersUnable) || asked.is_negated && (part.fit.fresh > 1 || part.has(Cue::Obstacle));
    part.has(Cue::Declines)
        || part.has(Cue::Unable) && (part.uses(Class::Speaker) || part.uses(Class::Knowing) && !is_about_scene)
}

/// "Why is he crying?" "He isn't crying."
fn contradicts(part: &Part, asked: &Asked) -> bool {
    let may_answer_no =
        matches!(asked.kind, Kind::YesNo | Kind::Count) || asked.is_choice || asked.is_negated || asked.allows_none;
    let only_repeats = part.fit.fresh == 0 && part.fit.shared > 0 && !part.has(Cue::Obstacle);
    part.uses(Class::Negation) && only_repeats && !part.uses(Class::Speaker) && !may_answer_no && !asked.about_view
}

fn guess(part: &Part, asked: &Asked) -> Option<Role> {
    // "Which is more likely?" and "What does it look like?" are answered in their own words, with no doubt meant.
    let may_echo = !part.uses(Class::Speaker);
    let is_query = part.clause.words.ends_with("? ") && !part.uses(Class::Verb) && part.fit.fresh > 0;
    if part.has(Cue::Pick) {
        (!(may_echo && asked.about_chance)).then_some(Role::Pick)
    } else if part.has(Cue::Impression) {
        (!(may_echo && asked.about_looks)).then_some(Role::Impression)
    } else {
        ((part.has(Cue::Guess) || is_query) && !(may_echo && asked.about_chance)).then_some(Role::Possibility)
    }
}

fn guess_or_excuse(part: &Part, guess: Option<Role>, is_excuse: bool) -> Role {
    let (fit, is_obstacle) = (part.fit, part.has(Cue::Obstacle));
    // "The label is probably on the other side."
    let guesses_at_obstacle = is_obstacle && fit.fresh <= 2 && fit.offer < Offer::Likely
        || is_excuse && fit.offer < Offer::Exact && (is_obstacle && part.uses(Class::Evidence) || fit.fresh <= 1);
    match guess {
        Some(Role::Pick) if part.uses(Class::Speaker) => Role::Pick,
        Some(_) if guesses_at_obstacle => Role::Excuse,
        Some(role) => role,
        None if !is_excuse => Role::Statement,
        None if part.has(Cue::Unseen) || part.has(Cue::Absence) => Role::Unseen,
        None => Role::Excuse,
    }
}

fn is_excuse(part: &Part, asked: &Asked) -> bool {
    let (fit, is_negated) = (part.fit, part.uses(Class::Negation));
    // "A blurry photo of a red kettle" still says what it is.
    let names_it = part.has(Cue::Describes) && fit.fresh > 1 && fit.offer >= Offer::Likely;
    // "Why can't the car move?" "It is blocked."
    let was_asked_for = asked.about_view || asked.is_negated && asked.wants_reason && !part.uses(Class::Evidence);
    // "There is only one dog" is a count, though "only" mostly tells what the picture lacks.
    let is_a_count = asked.kind == Kind::Count && fit.offer == Offer::Exact && fit.names_focus;
    let counts_them = is_a_count && part.clause.words.contains(" only ") && !is_negated && !part.uses(Class::Speaker);
    if was_asked_for || counts_them || part.takes_a_side() || !is_negated && (names_it || part.has(Cue::Assures)) {
        return false;
    }
    let is_about_seeing = part.uses(Class::Evidence) || part.uses(Class::Speaker);
    let lacks = is_negated && (is_about_seeing || part.uses(Class::Knowing));
    // "In the image, snow covers the roof" only describes.
    let describes = part.has(Cue::Locates) || part.has(Cue::Describes) || fit.offer == Offer::Exact;
    let is_hindered = part.uses(Class::Trouble) && is_about_seeing && !describes;
    // Those words are common, and an excuse speaks of little else.
    part.has(Cue::Obstacle) || (lacks || is_hindered) && fit.fresh <= MOST_FRESH_IN_EXCUSE
}
