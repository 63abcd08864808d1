//! Which of the phrase lists a clause matches. Patterns catch set phrases. Word classes are far cheaper to build, so
//! they hold the broad vocabulary, and `role` combines them.

use foldhash::HashMap;

use crate::words::stem;
use crate::{PatternSet, Phrases, Result};

/// An enum of phrase lists, with their names. `english/verdict.toml` says what each means.
macro_rules! lists {
    ($kind:ident { $($variant:ident = $name:literal,)* }) => {
        #[derive(Clone, Copy, PartialEq)]
        pub enum $kind { $($variant,)* }

        impl $kind {
            const ALL: &[Self] = &[$(Self::$variant,)*];
            const NAMES: &[&str] = &[$($name,)*];
        }
    };
}

// Lists of patterns.
lists!(Cue {
    Declines = "declines",
    Unable = "unable",
    OthersUnable = "others_unable",
    Unsure = "unsure",
    Caveat = "caveats",
    Obstacle = "obstacles",
    Unseen = "unseen",
    Request = "requests",
    Absence = "absences",
    FalsePremise = "false_premises",
    Guess = "guesses",
    Impression = "impressions",
    Pick = "picks",
    Choice = "choices",
    Approximation = "approximations",
    Concludes = "concludes",
    NamesAnswer = "names_answer",
    Assures = "assures",
    Aside = "asides",
    Condition = "conditions",
    OffersHelp = "offers_help",
    Describes = "describes",
    Yes = "says_yes",
    No = "says_no",
    Points = "points",
    Cites = "cites",
    Embeds = "embeds",
    Setting = "settings",
    Locates = "locates",
    Echoes = "echoes",
    BothSides = "both_sides",
    Supposes = "supposes",
});

// Lists of single words.
lists!(Class {
    Stop = "stop_words",
    Filler = "guess_words",
    Colour = "colours",
    Number = "numbers",
    Definite = "definite",
    Indefinite = "indefinite",
    Negation = "negations",
    Speaker = "speaker",
    Listener = "listener",
    Precision = "precision",
    Category = "categories",
    Verb = "verbs",
    Knowing = "knowing",
    Evidence = "evidence",
    Trouble = "troubles",
    Hedging = "hedging",
    Regret = "regret",
    Pronoun = "pronouns",
    Particle = "particles",
    Exclusion = "exclusions",
    Courtesy = "courtesies",
    Placeholder = "placeholders",
    Seeing = "seeing",
    Advice = "advice",
    Estimating = "estimating",
    Checking = "checking",
    Difficulty = "difficulty",
    Degree = "degree",
    Variety = "variety",
    Working = "working",
    Place = "places",
});

impl Class {
    /// Whether its words also count with -s, -ed or -ing.
    fn inflects(self) -> bool {
        use Class::*;
        matches!(self, Knowing | Evidence | Trouble | Hedging | Regret | Advice | Variety | Working)
    }

    /// The rest only serve to take a sentence apart, and would be noise to the weights.
    fn bears_on_verdict(self) -> bool {
        !matches!(self, Self::Stop | Self::Pronoun | Self::Particle | Self::Courtesy | Self::Placeholder)
    }
}

const _: () = assert!(Cue::ALL.len() <= 32 && Class::ALL.len() <= 32, "each needs a bit of `Cues`");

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

    /// The name of each list that matched and is weighed.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let cues = Cue::ALL.iter().filter(move |&&cue| self.has(cue));
        let classes = Class::ALL.iter().filter(move |&&class| self.uses(class) && class.bears_on_verdict());
        cues.map(|&cue| Cue::NAMES[cue as usize]).chain(classes.map(|&class| Class::NAMES[class as usize]))
    }

    pub fn is_content(self) -> bool {
        !self.uses(Class::Stop) && !self.uses(Class::Filler)
    }

    pub fn negates(self) -> bool {
        self.uses(Class::Negation) || self.uses(Class::Exclusion)
    }

    pub fn signals_doubt(self) -> bool {
        use Cue::*;
        [Declines, Unable, Unsure, Caveat, Obstacle, Request, Absence, FalsePremise, Guess, Impression, Pick]
            .into_iter()
            .any(|cue| self.has(cue))
    }
}

pub struct CueReader {
    patterns: PatternSet,
    classes: HashMap<String, u32>,
    subjects: HashMap<String, u32>,
}

impl CueReader {
    pub fn new(phrases: &Phrases) -> Result<Self> {
        let mut classes = HashMap::default();
        classes.extend([",", ":", "?"].map(|mark| (String::from(mark), 1 << Class::Stop as u32)));
        for (&class, name) in Class::ALL.iter().zip(Class::NAMES) {
            for word in phrases.word_set(name) {
                let root = word.strip_suffix('e').unwrap_or(&word);
                let endings = [(&word[..], "s"), (root, "es"), (root, "ed"), (root, "ing")];
                let inflected =
                    endings.into_iter().filter(|_| class.inflects()).map(|(root, ending)| [root, ending].concat());
                for form in inflected.chain([word.clone()]) {
                    *classes.entry(form).or_default() |= 1 << class as u32;
                }
            }
        }
        let mut subjects = HashMap::default();
        for (line, bit) in phrases.list("subjects").iter().zip(0..u32::BITS) {
            for word in line.split_whitespace() {
                *subjects.entry(stem(word).into()).or_default() |= 1 << bit;
            }
        }
        Ok(Self { patterns: phrases.pattern_set(Cue::NAMES)?, classes, subjects })
    }

    pub fn of_word(&self, word: &str) -> Cues {
        Cues { patterns: 0, classes: self.classes.get(word).copied().unwrap_or(0) }
    }

    /// A bit for each line of `subjects` that has one of these words.
    pub fn subjects(&self, words: &str) -> u32 {
        words.split_ascii_whitespace().filter_map(|word| self.subjects.get(stem(word))).fold(0, |all, bits| all | bits)
    }

    pub fn of_clause(&self, words: &str) -> Cues {
        let classes = words.split_ascii_whitespace().fold(0, |bits, word| bits | self.of_word(word).classes);
        Cues { patterns: self.patterns.matches(words), classes }
    }
}
