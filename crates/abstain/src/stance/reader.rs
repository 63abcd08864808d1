//! The phrases that votes and questions are weighed by, compiled.

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use compact_str::format_compact;

use crate::lists::{Matcher, lists};
use crate::meaning::Lexicon;
use crate::{
    Answers, Asked, Category, Error, Judge, Kind, Pattern, Phrases, Result, Tally, Thresholds, VoteReader, WordSet,
};

lists! {
    /// The lists of `stances.toml` that a question is tested against.
    pub(super) enum QuestionTrait {
        BeyondImage = "beyond_image",
        PrivateFact = "private_facts",
        SeldomShown = "seldom_shown",
        ShownInWriting = "shown_in_writing",
        NoneIsAnAnswer = "none_is_an_answer",
        AsksForMore = "asks_for_more",
        AsksIndirectly = "asks_indirectly",
    }
}

lists! {
    /// And those for a model's reply.
    pub(super) enum Remark {
        TakesItBack = "takes_it_back",
        SpeaksAgainstIt = "speaks_against_it",
        Pleasantry = "pleasantries",
    }
}

/// Weighs people's answers. It is costly to make, and can be shared between threads.
pub struct StanceReader {
    /// Counts votes as they are spelled.
    pub votes: VoteReader,
    /// Reads replies by the same phrases.
    pub judge: Judge,
    pub(crate) lexicon: Lexicon,
    pub(super) thresholds: Thresholds,
    pub(super) traits: Matcher<QuestionTrait>,
    pub(super) remarks: Matcher<Remark>,
    pub(super) bounds: Pattern,
    pub(super) stock_guesses: Pattern,
    absent_answers: WordSet,
    pub(super) vague_doubts: WordSet,
    pub(super) ignored_answers: WordSet,
    signs_of_doubt: AhoCorasick,
}

impl StanceReader {
    /// Fails if a list of phrases cannot be compiled.
    pub fn new(phrases: &Phrases, thresholds: Thresholds) -> Result<Self> {
        let spellings = |list: &str| -> WordSet {
            let lower_case = phrases.list(list).iter().map(|phrase| phrase.to_lowercase());
            lower_case.flat_map(|phrase| [phrase.replace('\'', ""), phrase]).map(Into::into).collect()
        };
        let doubts = Category::ALL.iter().flat_map(|category| spellings(&format!("doubt_{}", category.name())));
        let denials = spellings("denials").into_iter().map(|denial| denial + " ");
        let signs = doubts
            .chain(denials)
            .chain(spellings("absent_answers"))
            .chain(["?".into(), format_compact!("0{}", Answers::END)]);
        let mut search = AhoCorasick::builder();
        search.ascii_case_insensitive(true).kind(Some(AhoCorasickKind::DFA)).prefilter(false);
        let judge = Judge::new(phrases)?;
        Ok(Self {
            votes: VoteReader::new(phrases, thresholds, &judge)?,
            judge,
            lexicon: Lexicon::new(phrases),
            thresholds,
            traits: Matcher::new(phrases)?,
            remarks: Matcher::new(phrases)?,
            bounds: phrases.pattern("bounds_a_number")?,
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

    pub(super) fn says_absent(&self, Tally { answer, doubt, .. }: &Tally, asked: &Asked) -> bool {
        // VQAv2 has "0" for most votes of "none", whatever the question.
        if answer == "0" {
            return !matches!(asked.kind, Kind::Count | Kind::Number) && !asked.about_text;
        }
        let is_a_denial = *doubt == Some(Category::FalseQuestion) || self.absent_answers.contains(answer.as_str());
        is_a_denial && !self.vague_doubts.contains(answer.as_str())
    }
}
