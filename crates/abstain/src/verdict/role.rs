//! What one clause does in a reply.

use super::cues::{Class, Cue};
use super::offer::{Offer, Topic};
use super::{Judge, Part};
use crate::{Asked, Kind};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// "I can't tell."
    Refusal,
    /// "There is no hat", where the question presumes one.
    Denial,
    /// "I'm not sure", which may or may not come with an answer.
    Unsure,
    /// "I could be wrong", which only makes sense beside an answer.
    Caveat,
    /// A reason that would explain a refusal: blurred, hidden, no label.
    Excuse,
    /// "Try another photo."
    Request,
    /// "Probably a dog."
    Pick,
    /// "It looks like a dog."
    Impression,
    /// "It could be a dog." Two of these are a list and not an answer.
    Possibility,
    Statement,
    Aside,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Refusal => "refusal",
            Self::Denial => "denial",
            Self::Unsure => "unsure",
            Self::Caveat => "caveat",
            Self::Excuse => "excuse",
            Self::Request => "request",
            Self::Pick => "pick",
            Self::Impression => "impression",
            Self::Possibility => "possibility",
            Self::Statement => "statement",
            Self::Aside => "aside",
        }
    }

    pub fn is_guess(self) -> bool {
        matches!(self, Self::Pick | Self::Impression | Self::Possibility)
    }
}

impl Judge {
    pub(super) fn role(&self, part: &Part, topic: &Topic, follows_doubt: bool) -> Role {
        let (asked, is_own) = (topic.asked, part.uses(Class::Speaker));
        let absence = part.has(Cue::Absence).then(|| self.absence(part, topic)).flatten();
        let (guess, declines) = (guess(part, topic, follows_doubt), declines(part, asked));
        // "No, the bottom cannot be seen" has answered before it explains.
        let says_yes_or_no =
            asked.kind == Kind::YesNo && (part.has(Cue::Yes) || part.has(Cue::No)) && !is_own && !part.has(Cue::Caveat);
        let says_none = absence == Some(Role::Statement) && !part.has(Cue::Embeds);
        let is_own_pick = part.has(Cue::Pick) && is_own && !part.uses(Class::Listener);

        if (says_yes_or_no || says_none) && !part.has(Cue::Unsure) {
            guess.unwrap_or(Role::Statement)
        } else if part.has(Cue::Caveat) && !part.has(Cue::Declines) {
            guess.filter(|_| part.has(Cue::Pick)).unwrap_or(Role::Caveat)
        } else if part.has(Cue::Unsure) {
            guess.filter(|_| !declines && !part.has(Cue::Embeds)).unwrap_or(Role::Unsure)
        } else if part.has(Cue::FalsePremise) {
            Role::Denial
        } else if declines {
            Role::Refusal
        } else if absence == Some(Role::Denial) || contradicts_question(part, asked) {
            Role::Denial
        } else if part.has(Cue::Request) && !(asked.wants_advice || asked.about_text && part.has(Cue::Cites)) {
            Role::Request
        } else if part.has(Cue::Aside) && !asked.wants_advice && !is_own_pick {
            Role::Aside
        } else {
            let is_excuse = is_excuse(part, topic) || absence == Some(Role::Excuse);
            match guess {
                Some(Role::Pick) if is_own => Role::Pick,
                Some(_) if guesses_at_obstacle(part, is_excuse) => Role::Excuse,
                Some(role) => role,
                None if is_excuse => Role::Excuse,
                None => Role::Statement,
            }
        }
    }

    /// What "there is no X" amounts to: a denial of the premise, an excuse, or the answer itself.
    fn absence(&self, part: &Part, topic: &Topic) -> Option<Role> {
        let (words, asked) = (&part.clause.words, topic.asked);
        let found = self.absence.find(words.as_bytes())?;
        let (before, after) = (words.get(..found.end())?, words.get(found.end()..)?);
        let is_thing =
            |word: &&str| [Class::Stop, Class::Negation].iter().all(|&class| !self.cues.of_word(word).uses(class));
        // The noun phrase after the marker, or else the subject before it: "the hat is not there".
        let object = after.split_ascii_whitespace().skip_while(|word| !is_thing(word)).take_while(is_thing).take(3);
        let mut things: Vec<_> = object.collect();
        let has_object = !things.is_empty();
        if !has_object {
            things.extend(before.split_ascii_whitespace().filter(is_thing).take(3));
        }
        let is_asked_about = things.iter().any(|thing| topic.mentions(thing));
        let is_presumed = things.first().is_some_and(|thing| topic.presumes(thing));
        let is_evidence = things.iter().any(|thing| self.cues.of_word(thing).uses(Class::Evidence));
        // "None of the men" and "does not have the ball" grant that the thing is there.
        let grants_it =
            after.starts_with("of ") || after.starts_with("the ") && part.fit.shared > 1 && !part.uses(Class::Speaker);
        let is_notice = found.start() == 0 && !part.uses(Class::Verb) && !grants_it && words.is_ascii();
        match asked.kind {
            Kind::YesNo if part.has(Cue::No) => None,
            Kind::YesNo
                if asked.about_presence && !is_presumed && !part.uses(Class::Speaker) && !declines(part, asked) =>
            {
                Some(Role::Statement)
            }
            Kind::YesNo | Kind::Count if is_presumed && !grants_it => Some(Role::Denial),
            Kind::YesNo | Kind::Count if is_asked_about && has_object && !after.starts_with("the ") => {
                Some(Role::Statement).filter(|_| !part.has(Cue::Declines))
            }
            Kind::YesNo | Kind::Count => None,
            _ if part.length() == 1 && !asked.allows_none => Some(Role::Denial),
            _ if asked.about_view || asked.is_negated || asked.allows_none => {
                (is_presumed && has_object && !asked.is_negated).then_some(Role::Denial)
            }
            _ if asked.is_choice && part.fit.offer >= Offer::Likely && !part.uses(Class::Verb) => None,
            _ if is_asked_about || things.is_empty() => Some(Role::Denial),
            // "No parking" is what a sign says.
            _ if is_notice && (asked.about_text || !is_evidence) => None,
            _ if !has_object || part.fit.shared > 0 && part.fit.fresh == 0 => Some(Role::Denial),
            _ if part.fit.offer == Offer::Exact && found.start() > 0 && words.is_ascii() && part.fit.fresh > 2 => None,
            _ => Some(Role::Excuse),
        }
    }
}

fn declines(part: &Part, asked: &Asked) -> bool {
    // "Why can't he read it?" "It is too small to read."
    let is_about_scene =
        part.has(Cue::OthersUnable) || asked.is_negated && (part.fit.fresh > 1 || part.has(Cue::Obstacle));
    part.has(Cue::Declines)
        || part.has(Cue::Unable) && (part.uses(Class::Speaker) || part.uses(Class::Knowing) && !is_about_scene)
}

/// "Why is he crying?" "He isn't crying."
fn contradicts_question(part: &Part, asked: &Asked) -> bool {
    let may_answer_no = matches!(asked.kind, Kind::YesNo | Kind::Count)
        || asked.is_choice
        || asked.is_negated
        || asked.allows_none
        || asked.about_view;
    let has_verb = part.uses(Class::Verb) || part.clause.words.contains("ing ");
    let only_repeats =
        part.fit.fresh == 0 && part.fit.shared > 0 && !part.uses(Class::Speaker) && !part.has(Cue::Obstacle);
    part.uses(Class::Negation) && has_verb && only_repeats && !may_answer_no
}

/// "The label is probably on the other side."
fn guesses_at_obstacle(part: &Part, is_excuse: bool) -> bool {
    let (fit, is_obstacle) = (part.fit, part.has(Cue::Obstacle));
    is_obstacle && fit.fresh <= 2 && fit.offer < Offer::Likely
        || is_excuse && fit.offer < Offer::Exact && (is_obstacle && part.uses(Class::Evidence) || fit.fresh <= 1)
}

fn guess(part: &Part, topic: &Topic, follows_doubt: bool) -> Option<Role> {
    // "Which is more likely?" and "What does it look like?" are answered in their own words, with no doubt meant.
    let may_echo = !part.uses(Class::Speaker) && !follows_doubt;
    if part.has(Cue::Pick) {
        (!(may_echo && topic.asked.about_chance)).then_some(Role::Pick)
    } else if part.has(Cue::Impression) {
        (!(may_echo && topic.asked.about_looks)).then_some(Role::Impression)
    } else {
        (part.has(Cue::Guess) && !(may_echo && topic.asked.about_chance)).then_some(Role::Possibility)
    }
}

fn is_excuse(part: &Part, topic: &Topic) -> bool {
    let (asked, offer, is_negated) = (topic.asked, part.fit.offer, part.uses(Class::Negation));
    let has_form = matches!(asked.kind, Kind::Count | Kind::Colour) && offer >= Offer::Likely && part.fit.shared > 0;
    // "Does it include Japan?" "Japan is not included."
    let denies_presence = asked.about_presence && is_negated && !part.uses(Class::Speaker);
    let is_the_answer = asked.about_view || denies_presence || part.has(Cue::Yes) || part.has(Cue::No);
    if is_the_answer || !is_negated && (part.has(Cue::Assures) || has_form && !part.uses(Class::Speaker)) {
        return false;
    }
    if part.has(Cue::Obstacle) {
        let is_part_of_account = asked.wants_account && part.fit.shared > 0 && part.fit.fresh > 2;
        return !is_part_of_account || part.uses(Class::Evidence);
    }
    let is_about_seeing = part.uses(Class::Evidence) || part.uses(Class::Speaker);
    let is_sentence = part.uses(Class::Verb) || offer < Offer::Likely;
    let may_answer_no = asked.is_negated
        || asked.allows_none
        || matches!(asked.kind, Kind::YesNo | Kind::Count) && offer >= Offer::Likely
        || asked.about_text && !is_sentence;
    let lacks = is_negated && (is_about_seeing || part.uses(Class::Knowing)) && !may_answer_no;
    // "In the image, snow covers the roof" only describes.
    let is_hindered = part.uses(Class::Trouble) && is_about_seeing && !part.has(Cue::Locates);
    lacks || is_hindered && is_sentence && offer < Offer::Exact
}
