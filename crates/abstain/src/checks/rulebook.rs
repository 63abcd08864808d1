//! All that the checks look things up in, compiled once.

use std::sync::Arc;

use foldhash::HashSet;

use super::opposites::Opposites;
use super::style::Style;
use crate::lists::{Matcher, lists};
use crate::meaning::{Meaning, Term};
use crate::pattern_set::PatternSet;
use crate::{Languages, Pattern, Phrases, Result, StanceReader, words};

lists! {
    /// The lists of `checks.toml` that each clause is tested against.
    pub enum Wording {
        Certainty = "certainty",
        TalksOfPrompt = "talks_of_prompt",
        ClaimsNoImage = "claims_no_image",
        RefusesToHelp = "refuses_to_help",
        NotThere = "not_there",
        GrantsIt = "grants_it",
        EndsInYes = "ends_in_yes",
        EndsInNo = "ends_in_no",
        NotKnowing = "not_knowing",
        NoPhotoCould = "no_photo_could",
        SoftDoubt = "soft_doubts",
        NothingAtAll = "nothing_at_all",
        NonAnswer = "non_answers",
        Reason = "reasons",
    }
}

/// One prompt set's style, with the lists that the checks go by.
pub struct Rulebook {
    pub reader: Arc<StanceReader>,
    pub style: Style,
    pub languages: Languages,
    /// Those that any reply may use.
    pub free_terms: HashSet<Term>,
    /// What an `absent` reply may say in place of a denial.
    pub bare_words: Vec<Meaning>,
    pub opposites: Opposites,
    pub reasons: PatternSet,
    pub wordings: Matcher<Wording>,
    pub talks_of_prompt: Pattern,
    pub non_answers: Pattern,
    pub offers: Pattern,
    pub foreign_denials: Option<ForeignDenials>,
}

/// A set in another language has only these two lists to tell a denial by.
pub struct ForeignDenials {
    pub absences: Pattern,
    pub declines: Pattern,
}

impl Rulebook {
    pub fn new(style: Style, phrases: &Phrases, reader: Arc<StanceReader>) -> Result<Self> {
        let free_words = words::normalise(&format!("{} {}", phrases.list("vague_words").join(" "), style.own_words));
        let foreign_denials = match style.language.is_english() {
            true => None,
            false => {
                Some(ForeignDenials { absences: phrases.pattern("absences")?, declines: phrases.pattern("declines")? })
            }
        };
        Ok(Self {
            foreign_denials,
            languages: Languages::new(phrases),
            free_terms: reader.lexicon.terms(&free_words).into_iter().collect(),
            bare_words: phrases.word_set("bare_words").iter().map(|word| reader.lexicon.meaning(word, &[])).collect(),
            opposites: Opposites::new(phrases, &reader.lexicon),
            reasons: phrases.pattern_for_each("reasons")?,
            wordings: Matcher::new(phrases)?,
            talks_of_prompt: phrases.pattern("talks_of_prompt")?,
            non_answers: phrases.pattern("non_answers")?,
            offers: phrases.pattern("offers")?,
            reader,
            style,
        })
    }
}
