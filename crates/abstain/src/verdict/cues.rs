//! Which of the phrase lists a clause matches. Patterns catch set phrases. Word classes are far cheaper to build, so
//! they hold the broad vocabulary, and `role` combines them.

use compact_str::CompactString;
use enumset::EnumSet;
use foldhash::HashMap;

use crate::lists::{List, Matcher, lists};
use crate::words::stem;
use crate::{Phrases, Result};

lists! {
    /// Lists of patterns. `english/verdict.toml` says what each means.
    pub enum Cue {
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
    }
}

lists! {
    /// Lists of single words. `english/verdict.toml` says what each means.
    pub enum Class {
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
    }
}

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

/// The lists that a clause or a word matches.
#[derive(Clone, Copy, Default)]
pub struct Cues {
    patterns: EnumSet<Cue>,
    classes: EnumSet<Class>,
}

impl Cues {
    pub fn has(self, cue: Cue) -> bool {
        self.patterns.contains(cue)
    }

    pub fn uses(self, class: Class) -> bool {
        self.classes.contains(class)
    }

    pub fn uses_any(self, classes: EnumSet<Class>) -> bool {
        !self.classes.is_disjoint(classes)
    }

    /// The name of each list that matched and is weighed.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let classes = self.classes.iter().filter(|class| class.bears_on_verdict());
        self.patterns
            .iter()
            .map(|cue| Cue::NAMES[cue as usize])
            .chain(classes.map(|class| Class::NAMES[class as usize]))
    }

    pub fn is_content(self) -> bool {
        !self.uses_any(Class::Stop | Class::Filler)
    }

    pub fn negates(self) -> bool {
        self.uses_any(Class::Negation | Class::Exclusion)
    }

    pub fn signals_doubt(self) -> bool {
        use Cue::*;
        let refusals = Declines | Unable | Unsure | Caveat | Obstacle | Request | Absence | FalsePremise;
        !self.patterns.is_disjoint(refusals | Guess | Impression | Pick)
    }
}

pub struct CueReader {
    patterns: Matcher<Cue>,
    classes: HashMap<CompactString, EnumSet<Class>>,
    subjects: HashMap<CompactString, u32>,
}

impl CueReader {
    pub fn new(phrases: &Phrases) -> Result<Self> {
        let mut classes = HashMap::<CompactString, EnumSet<Class>>::default();
        classes.extend([",", ":", "?"].map(|mark| (mark.into(), Class::Stop.into())));
        for (class, name) in EnumSet::<Class>::all().iter().zip(Class::NAMES) {
            for word in phrases.word_set(name) {
                let root = word.strip_suffix('e').unwrap_or(&word);
                let endings = [[&word, "s"], [root, "es"], [root, "ed"], [root, "ing"]];
                let inflected = endings.into_iter().filter(|_| class.inflects()).map(CompactString::from_iter);
                for form in inflected.chain([word.clone()]) {
                    *classes.entry(form).or_default() |= class;
                }
            }
        }
        let mut subjects = HashMap::default();
        for (line, bit) in phrases.list("subjects").iter().zip(0..u32::BITS) {
            for word in line.split_whitespace() {
                *subjects.entry(stem(word).into()).or_default() |= 1 << bit;
            }
        }
        Ok(Self { patterns: Matcher::new(phrases)?, classes, subjects })
    }

    pub fn of_word(&self, word: &str) -> Cues {
        Cues { patterns: EnumSet::empty(), classes: self.classes.get(word).copied().unwrap_or_default() }
    }

    /// A bit for each line of `subjects` that has one of these words.
    pub fn subjects(&self, words: &str) -> u32 {
        words.split_ascii_whitespace().filter_map(|word| self.subjects.get(stem(word))).fold(0, |all, bits| all | bits)
    }

    pub fn of_clause(&self, words: &str) -> Cues {
        let classes = words.split_ascii_whitespace().map(|word| self.of_word(word).classes).sum();
        Cues { patterns: self.patterns.matches(words), classes }
    }
}
