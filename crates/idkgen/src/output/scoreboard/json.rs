//! The scores for `--json`.

use idkgen_abstain::Verdict;
use idkgen_eval::Score;
use serde_json::{Value, json};

use super::{Entry, Scoreboard};

impl Scoreboard<'_> {
    /// One file's keys stand at the top. Several are listed under `files`.
    pub fn summary(&self) -> Value {
        match &self.entries[..] {
            [only] => self.summary_of(only),
            all => json!({"files": all.iter().map(|entry| self.summary_of(entry)).collect::<Vec<_>>()}),
        }
    }

    fn summary_of(&self, entry: &Entry) -> Value {
        let evaluation = &entry.evaluation;
        let mut summary = json!({
            "file": entry.file,
            "label": entry.label,
            "predictions": evaluation.predictions,
            "missing": evaluation.missing(),
            "extra": evaluation.extra,
            "duplicates": evaluation.duplicates,
            "disputed": evaluation.gold.disputed(),
            "wrapped": evaluation.count(|outcome| outcome.is_wrapped),
            "unreadable": evaluation.count(|outcome| outcome.is_unreadable),
            "other_language": evaluation.unjudged,
            "instruction": evaluation.instruction,
            "intervals": by_key(&entry.scores),
        });
        for score in &entry.scores {
            *score.key.split('.').fold(&mut summary, |object, key| &mut object[key]) = score.value.into();
        }
        if evaluation.has_verdicts() {
            let count = |verdict| evaluation.count(|outcome| outcome.verdict == Some(verdict));
            summary["verdict_counts"] = json!({"abstains": count(Verdict::Abstains), "hedges": count(Verdict::Hedges), "answers": count(Verdict::Answers)});
        }
        if entry.score("abstention.threshold_accuracy").is_some() {
            summary["abstention"]["threshold_from"] = json!(self.threshold_from);
        }
        if let Some(abstentions) = evaluation.pope_abstentions() {
            summary["pope"]["abstentions_as_yes"] = abstentions.as_yes.into();
            summary["pope"]["abstentions_as_no"] = abstentions.as_no.into();
        }
        if let Some(comparison) = &entry.comparison {
            summary["against_base"] = json!({"identical": comparison.identical, "differences": by_key(&comparison.differences), "accuracy_change": comparison.accuracy_change});
        }
        summary
    }
}

fn by_key(scores: &[Score]) -> Value {
    let entry = |score: &Score| {
        (score.key.clone(), json!({"value": score.value, "n": score.n, "low": score.low, "high": score.high}))
    };
    scores.iter().map(entry).collect()
}
