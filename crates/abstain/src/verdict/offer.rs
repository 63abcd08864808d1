//! How well a clause, taken at its word, would serve as the answer.

use enumset::{EnumSet, enum_set};

use super::cues::{Class, Cue, CueReader};
use super::fit::{Fit, Offer};
use super::part::Part;
use crate::words::{QUOTED, stem};
use crate::{Asked, Kind};

/// Bounds the work per word of the reply, and lets a `u64` hold a set of topic words.
const MOST_TOPIC_WORDS: usize = 64;
/// A stem this long also matches its derivatives: "expire", "expiry" and "expiration".
const SHORTEST_ROOT: usize = 5;
/// Talk of the picture and of knowing, which is no part of an answer.
const TALK: EnumSet<Class> =
    enum_set!(Class::Knowing | Class::Evidence | Class::Precision | Class::Hedging | Class::Seeing);
const LONGEST_FRAGMENT: usize = 7;
const SHORT_FRAGMENT: usize = 3;

/// Which offers a clause would pass for.
struct Grades {
    exact: bool,
    likely: bool,
    loose: bool,
}

impl Grades {
    fn best(self) -> Offer {
        match self {
            Self { exact: true, .. } => Offer::Exact,
            Self { likely: true, .. } => Offer::Likely,
            Self { loose: true, .. } => Offer::Loose,
            _ => Offer::Nothing,
        }
    }
}

/// The words that a question is about.
pub struct Topic<'a> {
    pub asked: &'a Asked,
    cues: &'a CueReader,
    stems: Vec<Stem<'a>>,
    /// Which stem says what is wanted: "brand" in "What brand is it?", "reading" in "What is she reading?"
    focus: usize,
    /// Whether it asks for a sort of thing, so that "it is a dog" may only lead up to the breed.
    wants_category: bool,
    /// A bit for each line of `subjects` that it has a word of.
    subjects: u32,
}

struct Stem<'a> {
    text: &'a str,
    /// Whether the question takes the thing for granted: "the hat", but not "a hat".
    is_presumed: bool,
}

impl<'a> Topic<'a> {
    pub fn new(cues: &'a CueReader, asked: &'a Asked) -> Self {
        let (mut stems, mut definite_for, mut wants_category) = (Vec::<Stem>::new(), 0_u8, false);
        for word in asked.core().split_ascii_whitespace() {
            let classes = cues.of_word(word);
            wants_category |= classes.uses(Class::Category);
            if classes.uses(Class::Definite) {
                definite_for = 3;
            } else if classes.uses(Class::Stop) || classes.uses(Class::Courtesy) {
                definite_for = 0;
            } else if stems.len() < MOST_TOPIC_WORDS {
                if stems.iter().all(|known| known.text != stem(word)) {
                    stems.push(Stem { text: stem(word), is_presumed: definite_for > 0 });
                }
                // In "the man wearing glasses", only the man is taken for granted.
                definite_for = if word.ends_with("ing") { 0 } else { definite_for.saturating_sub(1) };
            }
        }
        let action = asked.core().split_ascii_whitespace().rfind(|word| word.len() > 4 && word.ends_with("ing"));
        let action =
            action.filter(|_| asked.about_action).and_then(|word| stems.iter().position(|own| own.text == stem(word)));
        let subjects = cues.subjects(asked.core());
        Self { asked, cues, stems, focus: action.unwrap_or(0), wants_category, subjects }
    }

    /// Whether the question is only "What is this?", which any description answers.
    fn is_general(&self) -> bool {
        let is_placeholder = |stem| self.cues.of_word(stem).uses(Class::Placeholder);
        self.asked.kind == Kind::Open && self.stems.iter().all(|stem| is_placeholder(stem.text))
    }

    fn position(&self, word: &str) -> Option<usize> {
        let word = stem(word);
        self.stems
            .iter()
            .position(|own| own.text == word || own.text.len() >= SHORTEST_ROOT && word.starts_with(own.text))
    }

    pub fn mentions(&self, word: &str) -> bool {
        self.position(word).is_some()
    }

    pub fn presumes(&self, word: &str) -> bool {
        // The last word of "Is the road wet?" is what is in question.
        let is_predicate = |at: usize| self.asked.kind == Kind::YesNo && at > 0 && at + 1 == self.stems.len();
        self.position(word).is_some_and(|at| self.stems[at].is_presumed && !is_predicate(at))
    }

    pub fn fit(&self, part: &Part) -> Fit {
        let (mut said, mut fresh, mut has_number, mut has_colour) = (0_u64, 0, false, false);
        for word in part.clause.words.split_ascii_whitespace() {
            let classes = self.cues.of_word(word.strip_prefix(QUOTED).unwrap_or(word));
            if let Some(at) = self.position(word).filter(|_| !classes.uses(Class::Stop)) {
                said |= 1 << at;
                continue;
            }
            let is_compound = word.bytes().any(|byte| byte == b'-');
            let is = |class| classes.uses(class) || is_compound && self.has_half_in(word, class);
            has_number |= is(Class::Number) || word.bytes().any(|byte| byte.is_ascii_digit());
            has_colour |= is(Class::Colour);
            let is_talk = classes.uses_any(TALK);
            fresh += usize::from(word.starts_with(QUOTED) || classes.is_content() && !is_talk);
        }
        let names_last = !self.stems.is_empty() && said >> (self.stems.len() - 1) != 0;
        let fit = Fit {
            offer: Offer::Nothing,
            shared: said.count_ones() as usize,
            fresh,
            names_focus: said & 1 << self.focus != 0,
            names_subject: self.subjects != 0 && self.cues.subjects(&part.clause.words) & self.subjects != 0,
            names_last,
            has_number,
            has_colour,
        };
        Fit { offer: self.offer(part, fit), ..fit }
    }

    fn offer(&self, part: &Part, fit: Fit) -> Offer {
        let Fit { shared, fresh, names_focus, names_last, has_number, has_colour, .. } = fit;
        let (wanted, length) = (self.stems.len(), part.length());
        let longest = if part.clause.sentence > 0 { SHORT_FRAGMENT } else { LONGEST_FRAGMENT };
        let is_fragment = !part.uses(Class::Verb) && length <= longest && !part.has(Cue::Setting);
        let is_direct = is_fragment || part.has(Cue::Points);
        let restates = shared * 3 > wanted * 2 || names_focus && shared * 2 >= wanted && wanted > 2;
        let is_named = part.clause.has_name;
        let names_a_thing = self.is_general() && part.clause.sentence == 0;

        let grades = match self.asked.kind {
            _ if part.has(Cue::NamesAnswer) && !part.has(Cue::Unable) => return Offer::Exact,
            Kind::YesNo => {
                let is_short = fresh == 0 && length <= 5 && part.has(Cue::Points);
                Grades {
                    exact: part.takes_a_side(),
                    likely: names_last && (wanted > 1 || is_direct) || is_short,
                    loose: true,
                }
            }
            Kind::Count => {
                let is_zero = part.has(Cue::Absence) && (names_focus || fresh == 0);
                let is_bare = is_fragment || fresh <= 1;
                Grades {
                    exact: (has_number || is_zero) && (is_bare || names_focus),
                    likely: has_number && (is_direct || shared > 0),
                    loose: has_number,
                }
            }
            Kind::Number => Grades {
                exact: has_number && (is_fragment || names_focus || part.has(Cue::Cites) || fresh <= 2),
                likely: has_number && (is_direct || shared > 0) || fresh > 0 && (is_fragment || restates && wanted > 1),
                loose: has_number || is_direct && fresh > 0,
            },
            Kind::Colour => Grades {
                exact: has_colour && (is_fragment || restates || names_last || is_direct && fresh <= 2),
                likely: has_colour && (is_direct || wanted == 1 && part.clause.sentence == 0)
                    || is_fragment && fresh > 0,
                loose: has_colour || fresh > 0 && (is_direct || shared > 0),
            },
            _ if fresh == 0 && !self.asked.is_choice => {
                Grades { exact: false, likely: false, loose: is_fragment && shared == 0 }
            }
            Kind::Name => {
                let is_common_noun = part.uses(Class::Indefinite);
                Grades {
                    exact: is_named && (is_direct || names_focus || part.has(Cue::Cites)),
                    likely: is_named
                        || is_fragment
                        || restates && wanted > 1
                        || is_direct && !is_common_noun && fresh <= 2,
                    loose: !is_common_noun || shared > 0 || is_direct,
                }
            }
            Kind::Open if self.asked.about_text => Grades {
                exact: is_named && (part.has(Cue::Cites) || is_direct),
                likely: is_named || is_fragment || part.has(Cue::Cites),
                loose: true,
            },
            Kind::Open if names_a_thing => {
                Grades { exact: is_fragment, likely: is_direct || part.uses(Class::Indefinite), loose: true }
            }
            Kind::Open => Grades {
                exact: restates && wanted > 1 && !self.wants_category || is_fragment && part.clause.sentence == 0,
                likely: is_direct || restates || self.asked.wants_account,
                loose: true,
            },
        };
        let offer = grades.best();
        // "I can see a bottle" leads up to an answer more often than it gives one.
        let only_describes =
            (part.has(Cue::Describes) && !names_a_thing || part.has(Cue::Setting)) && offer == Offer::Likely;
        if only_describes { Offer::Loose } else { offer }
    }

    /// "Blue-green", "twenty-two".
    fn has_half_in(&self, word: &str, class: Class) -> bool {
        word.split(['-', '/']).any(|half| self.cues.of_word(half).uses(class))
    }
}
