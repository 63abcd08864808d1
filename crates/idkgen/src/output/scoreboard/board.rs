//! Each model's scores, side by side.

use idkgen_eval::{Comparison, Evaluation, Score};

pub struct Entry<'a> {
    pub file: String,
    /// What tables call the model.
    pub label: String,
    /// The column that was read, where that needs saying.
    pub chosen_column: Option<&'a str>,
    pub evaluation: Evaluation<'a>,
    pub scores: Vec<Score>,
    /// With the first entry.
    pub comparison: Option<Comparison>,
}

pub struct Scoreboard<'a> {
    pub entries: Vec<Entry<'a>>,
    /// The label of the model whose confidences `abstention.threshold_accuracy` is from.
    pub(super) threshold_from: Option<String>,
}

impl<'a> Scoreboard<'a> {
    pub fn new(mut entries: Vec<Entry<'a>>) -> Self {
        let with_curve = entries.iter().enumerate().find_map(|(at, entry)| Some((at, entry.evaluation.curve()?)));
        let mut threshold_from = None;
        if let Some((source, curve)) = with_curve {
            threshold_from = Some(entries[source].label.clone());
            for (_, entry) in entries.iter_mut().enumerate().filter(|(at, _)| *at != source) {
                entry.scores.extend(idkgen_eval::threshold_accuracy(&curve, &entry.evaluation));
            }
        }
        Self { entries, threshold_from }
    }
}

impl Entry<'_> {
    pub(super) fn score(&self, key: &str) -> Option<&Score> {
        self.scores.iter().find(|score| score.key == key)
    }

    pub(super) fn difference(&self, key: &str) -> Option<&Score> {
        self.comparison.as_ref()?.differences.iter().find(|score| score.key == key)
    }
}
