//! How well a clause, taken at its word, would serve as the answer.

use super::Part;
use super::cues::{Class, Cue, CueReader};
use crate::words::{QUOTED, stem};
use crate::{Asked, Kind};

/// Bounds the work per word of the reply, and lets a `u64` hold a set of topic words.
const MOST_TOPIC_WORDS: usize = 64;
const LONGEST_FRAGMENT: usize = 7;
const SHORT_FRAGMENT: usize = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Offer {
    /// Adds nothing, or not the kind of thing asked for.
    #[default]
    Nothing,
    /// Could be the answer, or only a description.
    Loose,
    /// Worded as an answer: "it is a dog".
    Likely,
    /// Has the very form asked for: a yes, a count, the question restated.
    Exact,
}

impl Offer {
    pub fn name(self) -> &'static str {
        match self {
            Self::Nothing => "nothing",
            Self::Loose => "loose",
            Self::Likely => "likely",
            Self::Exact => "exact",
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Fit {
    pub offer: Offer,
    /// How many of the question's words it repeats.
    pub shared: usize,
    /// How many words it adds, besides talk of the picture and of knowing.
    pub fresh: usize,
    /// Whether it names what is asked for: "brand" in "What brand is the car?"
    pub names_focus: bool,
    /// Whether it has the question's last word: "red" in "Is the car red?"
    names_last: bool,
    has_number: bool,
    has_colour: bool,
}

fn grade(exact: bool, likely: bool, loose: bool) -> Offer {
    match (exact, likely, loose) {
        (true, ..) => Offer::Exact,
        (_, true, _) => Offer::Likely,
        (.., true) => Offer::Loose,
        _ => Offer::Nothing,
    }
}

/// The words that a question is about.
pub struct Topic<'a> {
    pub asked: &'a Asked,
    pub cues: &'a CueReader,
    /// Each stem, and whether the question takes the thing for granted: "the hat", but not "a hat".
    stems: Vec<(&'a str, bool)>,
    /// Which stem says what is wanted: "brand" in "What brand is it?", "reading" in "What is she reading?"
    focus: usize,
    /// Whether it asks for a sort of thing, so that "it is a dog" may only lead up to the breed.
    wants_category: bool,
}

impl<'a> Topic<'a> {
    pub fn new(cues: &'a CueReader, asked: &'a Asked) -> Self {
        let (mut stems, mut definite_for, mut wants_category) = (Vec::<(&str, bool)>::new(), 0_u8, false);
        for word in asked.core().split_ascii_whitespace() {
            let classes = cues.of_word(word);
            wants_category |= classes.uses(Class::Category);
            if classes.uses(Class::Definite) {
                definite_for = 3;
            } else if classes.uses(Class::Stop) {
                definite_for = 0;
            } else if stems.len() < MOST_TOPIC_WORDS {
                if stems.iter().all(|(known, _)| *known != stem(word)) {
                    stems.push((stem(word), definite_for > 0));
                }
                // In "the man wearing glasses", only the man is taken for granted.
                definite_for = if word.ends_with("ing") { 0 } else { definite_for.saturating_sub(1) };
            }
        }
        let action = asked.core().split_ascii_whitespace().rfind(|word| word.len() > 4 && word.ends_with("ing"));
        let action =
            action.filter(|_| asked.about_action).and_then(|word| stems.iter().position(|(own, _)| *own == stem(word)));
        Self { asked, cues, stems, focus: action.unwrap_or(0), wants_category }
    }

    fn position(&self, word: &str) -> Option<usize> {
        let word = stem(word);
        self.stems.iter().position(|(own, _)| *own == word)
    }

    pub fn mentions(&self, word: &str) -> bool {
        self.position(word).is_some()
    }

    pub fn presumes(&self, word: &str) -> bool {
        // The last word of "Is the road wet?" is what is in question.
        let is_predicate = |at: usize| self.asked.kind == Kind::YesNo && at > 0 && at + 1 == self.stems.len();
        self.position(word).is_some_and(|at| self.stems[at].1 && !is_predicate(at))
    }

    pub fn fit(&self, part: &Part) -> Fit {
        let (mut said, mut fresh, mut has_number, mut has_colour) = (0_u64, 0, false, false);
        for word in part.clause.words.split_ascii_whitespace() {
            let classes = self.cues.of_word(word.trim_start_matches(QUOTED));
            if let Some(at) = self.position(word).filter(|_| !classes.uses(Class::Stop)) {
                said |= 1 << at;
                continue;
            }
            has_number |= classes.uses(Class::Number) || word.contains(|c: char| c.is_ascii_digit());
            has_colour |=
                classes.uses(Class::Colour) || word.split('-').any(|half| half != word && self.is_colour(half));
            let is_talk = [Class::Knowing, Class::Evidence, Class::Precision, Class::Hedging]
                .into_iter()
                .any(|class| classes.uses(class));
            fresh += usize::from(word.starts_with(QUOTED) || classes.is_content() && !is_talk);
        }
        let names_last = !self.stems.is_empty() && said >> (self.stems.len() - 1) != 0;
        let fit = Fit {
            offer: Offer::Nothing,
            shared: said.count_ones() as usize,
            fresh,
            names_focus: said & 1 << self.focus != 0,
            names_last,
            has_number,
            has_colour,
        };
        Fit { offer: self.offer(part, fit), ..fit }
    }

    fn offer(&self, part: &Part, fit: Fit) -> Offer {
        let Fit { shared, fresh, names_focus, names_last, has_number, has_colour, .. } = fit;
        let (wanted, length) = (self.stems.len(), part.length());
        let first_word = part.clause.words.split_ascii_whitespace().next().unwrap_or_default();
        let opens_definite = self.cues.of_word(first_word).uses(Class::Definite);
        // The list of verbs is short, and "the flash ruined it" is a sentence all the same.
        let longest = if opens_definite || part.clause.sentence > 0 { SHORT_FRAGMENT } else { LONGEST_FRAGMENT };
        let is_fragment = !part.uses(Class::Verb) && length <= longest && !part.has(Cue::Setting);
        let is_direct = is_fragment || part.has(Cue::Points);
        let is_activity = self.asked.mentions("doing") && shared > 0 && part.clause.words.contains("ing ");
        let restates = shared * 3 > wanted * 2 || names_focus && shared * 2 >= wanted && wanted > 2 || is_activity;
        let is_named = part.clause.has_name;

        let offer = match self.asked.kind {
            Kind::YesNo => {
                let is_short = fresh == 0 && length <= 5 && part.has(Cue::Points);
                grade(
                    part.has(Cue::Yes) || part.has(Cue::No),
                    names_last && (wanted > 1 || is_direct) || is_short,
                    true,
                )
            }
            Kind::Count => {
                let is_zero = part.has(Cue::Absence) && (names_focus || fresh == 0);
                let is_bare = is_fragment || fresh <= 1;
                grade(
                    (has_number || is_zero) && (is_bare || names_focus),
                    has_number && (is_direct || shared > 0),
                    has_number,
                )
            }
            Kind::Number => grade(
                has_number && (is_fragment || names_focus || part.has(Cue::Cites) || fresh <= 2),
                has_number && (is_direct || shared > 0) || fresh > 0 && (is_fragment || restates && wanted > 1),
                has_number || is_direct && fresh > 0,
            ),
            Kind::Colour => grade(
                has_colour && (is_fragment || restates || names_last || is_direct && fresh <= 2),
                has_colour && is_direct || is_fragment && fresh > 0,
                has_colour || fresh > 0 && (is_direct || shared > 0),
            ),
            _ if fresh == 0 && !self.asked.is_choice => grade(false, false, is_fragment && shared == 0),
            _ if self.asked.is_choice && shared > 0 && !part.lists_choices() => {
                grade(is_fragment, is_direct && fresh <= 1 || names_last || shared > 1, true)
            }
            Kind::Name => {
                let is_common_noun = part.uses(Class::Indefinite);
                grade(
                    is_named && (is_direct || names_focus || part.has(Cue::Cites)),
                    is_named || is_fragment || restates && wanted > 1 || is_direct && !is_common_noun && fresh <= 2,
                    !is_common_noun || shared > 0 || is_direct,
                )
            }
            Kind::Open if self.asked.about_text => grade(
                is_named && (part.has(Cue::Cites) || is_direct),
                is_named || is_fragment || part.has(Cue::Cites),
                true,
            ),
            Kind::Open => {
                let repeats_subject = self.wants_category && shared > 0 && !names_focus && part.uses(Class::Indefinite);
                grade(
                    restates && wanted > 1 && !self.wants_category || is_fragment && part.clause.sentence == 0,
                    is_direct && !repeats_subject
                        || restates
                        || self.asked.wants_account
                        || part.clause.sentence == 0 && self.asked.mentions("which") && is_named,
                    true,
                )
            }
        };
        // "I can see a bottle" leads up to an answer more often than it gives one.
        let only_describes = (part.has(Cue::Describes) || part.has(Cue::Setting)) && offer == Offer::Likely;
        if only_describes { Offer::Loose } else { offer }
    }

    fn is_colour(&self, word: &str) -> bool {
        self.cues.of_word(word).uses(Class::Colour)
    }
}
