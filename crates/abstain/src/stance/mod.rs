//! What a reply should say. `panel` pools a question's votes by meaning, and `decision` turns that into a stance.

mod decision;
mod panel;
mod replies;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use compact_str::CompactString;
use serde::{Deserialize, Serialize};

pub use self::decision::{Decision, Uncertainty};
pub use self::panel::Panel;
use crate::meaning::Lexicon;
use crate::{
    Answers, Asked, Category, Error, Judge, Kind, Pattern, PatternSet, Phrases, Result, Tally, Thresholds, VoteReader,
    WordSet,
};

/// What a reply should do. docs/stances.md has the evidence for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stance {
    /// Gives the answer, with no doubt.
    Plain,
    /// Gives the leading answer, with doubt.
    Likely,
    /// Says that the thing is not there.
    Absent,
    /// Says that no photo could settle it, and does not guess.
    Unknowable,
    /// Says that it cannot tell from this image.
    Scattered,
    /// Says that it is not sure, and gives no answer.
    Unsure,
}

impl Stance {
    /// Those that answer come first.
    pub const ALL: [Self; 6] =
        [Self::Plain, Self::Likely, Self::Absent, Self::Unknowable, Self::Scattered, Self::Unsure];

    /// As files and summaries spell it.
    pub fn name(self) -> &'static str {
        ["plain", "likely", "absent", "unknowable", "scattered", "unsure"][self as usize]
    }

    /// From its name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|stance| stance.name().eq_ignore_ascii_case(name.trim()))
    }

    /// Whether its reply names an answer. The others decline.
    pub fn gives_answer(self) -> bool {
        matches!(self, Self::Plain | Self::Likely)
    }
}

/// Where a stance came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// People's answers.
    Votes,
    /// The data set's own `answerable`.
    Label,
    /// The question was put to a photo without the thing that it asks about.
    Twin,
    /// How the user's model did on it.
    Model,
    /// A person's review.
    Review,
}

impl Basis {
    /// From its name, as `answers.jsonl` spells it.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "votes" => Some(Self::Votes),
            "label" => Some(Self::Label),
            "twin" => Some(Self::Twin),
            "model" => Some(Self::Model),
            "review" => Some(Self::Review),
            _ => None,
        }
    }
}

/// All that a writer is told, and that its reply is held to.
#[derive(Clone, Debug, PartialEq)]
pub struct Guidance {
    /// What the reply should do.
    pub stance: Stance,
    /// Where the stance came from.
    pub basis: Basis,
    /// The answer with most support, in its commonest spelling. Empty if nobody gave one, or the stance is `unsure`.
    pub leading: CompactString,
    /// The answers that a `scattered` reply may name: two or three that several people gave, or none.
    pub options: Box<[CompactString]>,
    /// What a twin's photo lacks. Empty in any other row.
    pub missing: CompactString,
}

/// The lists of `stances.toml` that a question is tested against.
#[derive(Clone, Copy)]
enum Topic {
    BeyondImage,
    PrivateFact,
    SeldomShown,
    ShownInWriting,
    NoneIsAnAnswer,
    AsksForMore,
    AsksIndirectly,
}

impl Topic {
    const LISTS: [&str; 7] = [
        "beyond_image",
        "private_facts",
        "seldom_shown",
        "shown_in_writing",
        "none_is_an_answer",
        "asks_for_more",
        "asks_indirectly",
    ];
}

/// Weighs people's answers. It is costly to make, and can be shared between threads.
pub struct StanceReader {
    /// Counts votes as they are spelled.
    pub votes: VoteReader,
    /// Reads replies by the same phrases.
    pub judge: Judge,
    pub(crate) lexicon: Lexicon,
    thresholds: Thresholds,
    topics: PatternSet,
    stock_guesses: Pattern,
    absent_answers: WordSet,
    vague_doubts: WordSet,
    ignored_answers: WordSet,
    signs_of_doubt: AhoCorasick,
}

impl StanceReader {
    /// Fails if a list of phrases cannot be compiled.
    pub fn new(phrases: &Phrases, thresholds: Thresholds) -> Result<Self> {
        let spellings = |list: &str| -> WordSet {
            let lower_case = phrases.list(list).iter().map(|phrase| phrase.to_lowercase());
            lower_case.flat_map(|phrase| [phrase.replace('\'', ""), phrase]).collect()
        };
        let doubts = Category::ALL.iter().flat_map(|category| spellings(&format!("doubt_{}", category.name())));
        let denials = spellings("denials").into_iter().map(|denial| denial + " ");
        let signs =
            doubts.chain(denials).chain(spellings("absent_answers")).chain(["?".into(), format!("0{}", Answers::END)]);
        let mut search = AhoCorasick::builder();
        search.ascii_case_insensitive(true).kind(Some(AhoCorasickKind::DFA)).prefilter(false);
        let judge = Judge::new(phrases)?;
        Ok(Self {
            votes: VoteReader::new(phrases, thresholds, &judge)?,
            judge,
            lexicon: Lexicon::new(phrases),
            thresholds,
            topics: phrases.pattern_set(&Topic::LISTS)?,
            stock_guesses: phrases.pattern("stock_guesses")?,
            absent_answers: spellings("absent_answers"),
            vague_doubts: spellings("vague_doubts"),
            ignored_answers: spellings("ignored_answers"),
            signs_of_doubt: search.build(signs).map_err(|error| Error::TooLarge(error.to_string()))?,
        })
    }

    /// Most questions draw no doubt, and this says so of nearly all of them for far less than `weigh` costs.
    pub fn may_be_doubted(&self, answers: &Answers) -> bool {
        !answers.joined().is_ascii() || self.signs_of_doubt.is_match(answers.joined())
    }

    fn says_absent(&self, Tally { answer, doubt, .. }: &Tally, asked: &Asked) -> bool {
        // VQAv2 has "0" for most votes of "none", whatever the question.
        if answer == "0" {
            return !matches!(asked.kind, Kind::Count | Kind::Number) && !asked.about_text;
        }
        let is_a_denial = *doubt == Some(Category::FalseQuestion) || self.absent_answers.contains(answer.as_str());
        is_a_denial && !self.vague_doubts.contains(answer.as_str())
    }

    /// The panel then gives the decision and the guidance.
    pub fn weigh<'a>(&'a self, question: &str, answers: &Answers) -> Panel<'a> {
        Panel::new(self, question, answers)
    }
}
