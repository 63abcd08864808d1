//! Which of the phrase lists a clause matches. Patterns catch set phrases. Word classes are far cheaper to build, so
//! they hold the broad vocabulary, and `role` combines them.

use foldhash::HashMap;

use crate::{PatternSet, Phrases, Result};

/// A list of patterns. `english/verdict.toml` says what each means.
#[derive(Clone, Copy)]
pub enum Cue {
    Declines,
    Unable,
    OthersUnable,
    Unsure,
    Caveat,
    Obstacle,
    Request,
    Absence,
    FalsePremise,
    Guess,
    Impression,
    Pick,
    Choice,
    Approximation,
    Concludes,
    Assures,
    Aside,
    Describes,
    Yes,
    No,
    Points,
    Cites,
    Embeds,
    Setting,
    Locates,
}

/// In the order of `Cue`.
const PATTERNS: [&str; 25] = [
    "declines",
    "unable",
    "others_unable",
    "unsure",
    "caveats",
    "obstacles",
    "requests",
    "absences",
    "false_premises",
    "guesses",
    "impressions",
    "picks",
    "choices",
    "approximations",
    "concludes",
    "assures",
    "asides",
    "describes",
    "says_yes",
    "says_no",
    "points",
    "cites",
    "embeds",
    "settings",
    "locates",
];

/// A list of single words.
#[derive(Clone, Copy)]
pub enum Class {
    Stop,
    Filler,
    Colour,
    Number,
    Definite,
    Indefinite,
    Negation,
    Speaker,
    Listener,
    Precision,
    Category,
    Verb,
    Knowing,
    Evidence,
    Trouble,
    Hedging,
}

/// In the order of `Class`, each with whether its words also count with an ending. Only the weights use the last few.
const CLASSES: [(&str, bool); 21] = [
    ("stop_words", false),
    ("guess_words", false),
    ("colours", false),
    ("numbers", false),
    ("definite", false),
    ("indefinite", false),
    ("negations", false),
    ("speaker", false),
    ("listener", false),
    ("precision", false),
    ("categories", false),
    ("verbs", false),
    ("knowing", true),
    ("evidence", true),
    ("troubles", true),
    ("hedging", true),
    ("advice", true),
    ("variety", true),
    ("regret", true),
    ("working", true),
    ("places", false),
];

#[derive(Clone, Copy, Default)]
pub struct Cues {
    patterns: u32,
    classes: u32,
}

impl Cues {
    pub fn has(self, cue: Cue) -> bool {
        self.patterns & 1 << cue as u32 != 0
    }

    pub fn uses(self, class: Class) -> bool {
        self.classes & 1 << class as u32 != 0
    }

    /// The name of each list that matched.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let set = |mut bits: u32| {
            std::iter::from_fn(move || {
                (bits != 0).then(|| {
                    let lowest = bits.trailing_zeros();
                    bits &= bits - 1;
                    lowest as usize
                })
            })
        };
        set(self.patterns).map(|index| PATTERNS[index]).chain(set(self.classes).map(|index| CLASSES[index].0))
    }

    pub fn is_content(self) -> bool {
        !self.uses(Class::Stop) && !self.uses(Class::Filler)
    }

    /// Whether nothing here could be a sign of doubt.
    pub fn is_plain(self) -> bool {
        self.patterns == 0 && !self.uses(Class::Negation) && !self.uses(Class::Trouble)
    }
}

pub struct CueReader {
    patterns: PatternSet,
    classes: HashMap<String, u32>,
}

impl CueReader {
    pub fn new(phrases: &Phrases) -> Result<Self> {
        let mut classes = HashMap::default();
        classes.extend([",", ":", "?"].map(|mark| (String::from(mark), 1 << Class::Stop as u32)));
        for (index, (name, inflects)) in CLASSES.into_iter().enumerate() {
            for word in phrases.word_set(name) {
                let root = word.strip_suffix('e').unwrap_or(&word);
                let endings = [(&word[..], "s"), (root, "es"), (root, "ed"), (root, "ing")];
                let inflected = endings.into_iter().filter(|_| inflects).map(|(root, ending)| [root, ending].concat());
                for form in inflected.chain([word.clone()]) {
                    *classes.entry(form).or_default() |= 1 << index;
                }
            }
        }
        Ok(Self { patterns: phrases.pattern_set(&PATTERNS)?, classes })
    }

    pub fn of_word(&self, word: &str) -> Cues {
        Cues { patterns: 0, classes: self.classes.get(word).copied().unwrap_or(0) }
    }

    pub fn of_clause(&self, words: &str) -> Cues {
        let classes = words.split_ascii_whitespace().fold(0, |bits, word| bits | self.of_word(word).classes);
        Cues { patterns: self.patterns.matches(words), classes }
    }
}
