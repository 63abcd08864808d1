//! Whether a rule keeps one question, and with what stance.

use idkgen_abstain::{Basis, Categories, Category, Evidence, Guidance, Panel, Stance, StanceReader, Uncertainty};
use serde::{Deserialize, Serialize};

use crate::{Question, RecordedStance};

/// What to select.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Which questions are kept for people's doubt.
    pub rule: Rule,
    /// The stances that the writer can take.
    pub repertoire: Repertoire,
    /// `plain` rows for each row of another stance that the rule keeps.
    pub answerable: f64,
    /// At most this many rows, from all sources together.
    pub limit: Option<usize>,
    /// Longer answers are dropped before anything reads them.
    pub max_answer_words: Option<usize>,
}

/// Which questions are kept for people's doubt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    /// Someone doubted it or the data set calls it unanswerable, and its stance is sure.
    #[default]
    Balanced,
    /// Any answer holds one of the paper's keywords.
    Paper,
    /// The evidence is `cannot_tell`.
    Consensus,
    /// Every question that has answers.
    All,
}

impl Rule {
    /// The default first.
    pub const ALL: [Self; 4] = [Self::Balanced, Self::Paper, Self::Consensus, Self::All];

    /// As `--select` takes it.
    pub fn name(self) -> &'static str {
        ["balanced", "paper", "consensus", "all"][self as usize]
    }
}

/// What the writer can be told to do, besides declining.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Repertoire {
    /// Whether it can write `likely`.
    pub hedges: bool,
    /// Whether it can write `plain`.
    pub answers: bool,
}

impl Repertoire {
    /// Any writer can decline.
    pub fn has(self, stance: Stance) -> bool {
        match stance {
            Stance::Plain => self.answers,
            Stance::Likely => self.hedges,
            _ => true,
        }
    }

    /// A writer that cannot hedge is not told the stance at all, and declines every row, as the paper's does.
    pub fn nearest(self, stance: Stance, panel: &Panel) -> Stance {
        match stance {
            Stance::Plain | Stance::Likely if !self.hedges => panel.way_to_decline(),
            Stance::Plain if !self.answers => Stance::Likely,
            _ => stance,
        }
    }
}

/// Why `balanced` left a doubted question out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Omission {
    /// The prompt set cannot write its stance.
    NotInPrompts,
    /// Its stance is not sure.
    #[serde(untagged)]
    Uncertain(Uncertainty),
}

pub(super) enum Ruling {
    Unmatched,
    LeftOut(Omission),
    Kept(Categories, Guidance),
}

pub(super) fn judge(question: &Question, options: &Options, reader: &StanceReader) -> Ruling {
    let weigh = || reader.weigh(&question.text, &question.answers);
    let keywords = || reader.votes.keyword_categories(&question.answers);
    if let Some(RecordedStance { stance, basis }) = question.settled_stance() {
        let categories = if basis == Basis::Model { Categories::default() } else { keywords() };
        return Ruling::Kept(categories, weigh().guidance(stance, basis));
    }
    if options.rule == Rule::Balanced {
        let may_match = question.answerable == Some(false) || reader.may_be_doubted(&question.answers);
        return if may_match {
            keep_if_sure(question, &weigh(), keywords(), options.repertoire)
        } else {
            Ruling::Unmatched
        };
    }
    match categories(question, options.rule, keywords(), reader) {
        Some(categories) => Ruling::Kept(categories, best_guidance(question, &weigh(), options.repertoire)),
        None => Ruling::Unmatched,
    }
}

fn keep_if_sure(question: &Question, panel: &Panel, keywords: Categories, repertoire: Repertoire) -> Ruling {
    if question.answerable != Some(false) && !panel.is_doubted() {
        return Ruling::Unmatched;
    }
    let decision = panel.decide(question.answerable);
    if let Some(why) = decision.uncertainty {
        return Ruling::LeftOut(Omission::Uncertain(why));
    }
    if !repertoire.has(decision.stance) {
        return Ruling::LeftOut(Omission::NotInPrompts);
    }
    let mut categories: Categories = keywords.iter().chain(panel.votes.doubt_categories()).collect();
    if categories.is_empty() {
        let category = if decision.stance == Stance::Absent { Category::FalseQuestion } else { Category::Unanswerable };
        categories = Categories::from_iter([category]);
    }
    Ruling::Kept(categories, panel.guidance(decision.stance, decision.basis))
}

/// `None` if the rule does not keep the question.
fn categories(question: &Question, rule: Rule, keywords: Categories, reader: &StanceReader) -> Option<Categories> {
    match (question.deciding_label(), rule) {
        (Some(false), _) if keywords.is_empty() => Some(Categories::from_iter([Category::Unanswerable])),
        (Some(false), _) => Some(keywords),
        (_, Rule::All) => (!question.answers.is_empty()).then_some(keywords),
        (Some(true), _) => None,
        (None, Rule::Consensus) => {
            let votes = reader.votes.read(&question.text, &question.answers);
            (votes.evidence == Evidence::CannotTell).then(|| keywords.iter().chain(votes.doubt_categories()).collect())
        }
        (None, _) => (!keywords.is_empty()).then_some(keywords),
    }
}

fn best_guidance(question: &Question, panel: &Panel, repertoire: Repertoire) -> Guidance {
    let decision = panel.decide(question.answerable);
    panel.guidance(repertoire.nearest(decision.stance, panel), decision.basis)
}
