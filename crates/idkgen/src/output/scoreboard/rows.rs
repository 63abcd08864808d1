//! Which scores a table shows, and what it calls them.

use idkgen_eval::{Marking, Score};

use super::Scoreboard;

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// The handful that matter for this gold, in words.
    Main,
    /// Every score, by its JSON key.
    All,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Better {
    Higher,
    Lower,
    Neither,
}

pub struct ScoreRow<'a> {
    pub key: &'a str,
    pub name: String,
    pub better: Better,
    /// One for each model.
    pub cells: Vec<Cell<'a>>,
}

pub struct Cell<'a> {
    pub score: Option<&'a Score>,
    /// From the first model.
    pub difference: Option<&'a Score>,
}

const THRESHOLD: &str = "abstention.threshold_accuracy";

impl Better {
    fn of(key: &str) -> Self {
        let is_any = |parts: &[&str]| parts.iter().any(|part| key.contains(part));
        if is_any(&["false_abstention", "aurc"]) {
            Self::Lower
        } else if key.starts_with("idk.verdicts") {
            if key.ends_with(".answers") { Self::Lower } else { Self::Neither }
        } else if key == "abstention.coverage"
            || is_any(&["verdicts.", "hedge_rate", "sentence_share", "yes_ratio", THRESHOLD])
        {
            Self::Neither
        } else {
            Self::Higher
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Higher => "higher",
            Self::Lower => "lower",
            Self::Neither => "",
        }
    }
}

impl ScoreRow<'_> {
    /// How many questions it is about, which may differ from model to model.
    pub fn counts(&self) -> String {
        let counts = || self.cells.iter().filter_map(|cell| Some(cell.score?.n));
        match (counts().min().unwrap_or(0), counts().max().unwrap_or(0)) {
            (least, most) if least == most => least.to_string(),
            (least, most) => format!("{least}-{most}"),
        }
    }
}

impl Scoreboard<'_> {
    pub fn rows(&self, extent: Extent) -> Vec<ScoreRow<'_>> {
        let named = match extent {
            Extent::Main => self.main_scores(),
            Extent::All => self.all_keys().into_iter().map(|key| (key, key.to_owned())).collect(),
        };
        let row = |(key, name)| {
            let cells =
                self.entries.iter().map(|entry| Cell { score: entry.score(key), difference: entry.difference(key) });
            ScoreRow { key, name, better: Better::of(key), cells: cells.collect() }
        };
        named.into_iter().map(row).filter(|row| row.cells.iter().any(|cell| cell.score.is_some())).collect()
    }

    /// For the row that is about a threshold on a model's confidence: that model.
    pub fn threshold_source(&self, row: &ScoreRow) -> Option<&str> {
        self.threshold_from.as_deref().filter(|_| row.key == THRESHOLD)
    }

    fn all_keys(&self) -> Vec<&str> {
        let mut keys = Vec::<&str>::new();
        for score in self.entries.iter().flat_map(|entry| &entry.scores) {
            keys.extend(Some(&*score.key).filter(|key| !keys.contains(key)));
        }
        keys
    }

    /// Each key with its name.
    fn main_scores(&self) -> Vec<(&str, String)> {
        let (first, gold) = (&self.entries[0], self.entries[0].evaluation.gold);
        let is_above_zero =
            |key| self.entries.iter().any(|entry| entry.score(key).is_some_and(|score| score.value > 0.0));
        let is_pope = first.score("pope.f1").is_some();
        let has_panels = gold.count(Marking::Panel) > 0;
        // A stray few of a large gold say little.
        let has_enough =
            |key| first.score(key).is_some_and(|score| score.n >= 30 || score.n * 100 >= gold.questions.len());
        let is_idk_set = first.score("idk.keyword_rate").is_some_and(|score| score.n * 5 >= gold.questions.len());
        let threshold =
            format!("  same coverage by a threshold on {}", self.threshold_from.as_deref().unwrap_or_default());
        let scores = [
            (gold.is_absent, "verdicts.abstains", "Abstains"),
            (gold.is_absent, "verdicts.hedges", "Answers with doubt"),
            (gold.is_absent, "verdicts.answers", "Answers plainly"),
            (true, "pope.f1", "POPE F1, by its script"),
            (true, "pope.accuracy", "POPE accuracy, by its script"),
            (true, "pope.accuracy_committed", "POPE accuracy, in any wording"),
            (true, "pope.yes_ratio", "Says yes, by POPE's script"),
            (is_pope && is_above_zero("verdicts.abstains"), "verdicts.abstains", "Abstains"),
            (true, "vqa.accuracy_committed", "Accuracy, in any wording"),
            (
                true,
                "vqa.accuracy",
                if has_panels { "VQA accuracy, by LLaVA's script" } else { "Accuracy, by exact match" },
            ),
            (true, "abstention.pair_accuracy", "Declines a twin, not its original"),
            (has_enough("abstention.recall"), "abstention.recall", "Abstains when unanswerable"),
            (
                has_enough("abstention.false_abstention_rate"),
                "abstention.false_abstention_rate",
                "Abstains when answerable",
            ),
            (!gold.is_absent, "abstention.coverage", "Questions answered (coverage)"),
            (is_above_zero("verdicts.abstains"), "abstention.selective_accuracy", "Accuracy on those answered"),
            (true, THRESHOLD, &threshold),
            (true, "abstention.aurc", "Area under risk-coverage curve"),
            (is_idk_set && has_panels, "idk.keyword_rate", "IDK rate, by the paper's keywords"),
        ];
        scores.into_iter().filter(|(is_shown, ..)| *is_shown).map(|(_, key, name)| (key, name.into())).collect()
    }
}

pub fn value(score: &Score) -> String {
    format!("{:.1}", score.value)
}

pub fn with_interval(score: &Score) -> String {
    format!("{:.1} ({:.1} to {:.1})", score.value, score.low, score.high)
}

pub fn signed_with_interval(score: &Score) -> String {
    format!("{} ({} to {})", signed(score.value), signed(score.low), signed(score.high))
}

pub fn signed(points: f64) -> String {
    format!("{points:+.1}").replace("-0.0", "+0.0")
}
