//! `eval`'s results as a table, as notes and as JSON.

use idkgen_data::read::Prediction;
use idkgen_eval::{Comparison, Evaluation, Score};
use serde_json::{Value, json};

pub struct Entry<'a> {
    pub name: String,
    pub evaluation: Evaluation<'a>,
    pub scores: Vec<Score>,
    /// With the first entry.
    pub comparison: Option<Comparison>,
}

pub struct Scoreboard<'a>(pub Vec<Entry<'a>>);

impl Scoreboard<'_> {
    /// The header, then a row for each score.
    pub fn table(&self) -> Vec<Vec<String>> {
        let mut header = vec!["score, in % with its 95% interval".to_owned()];
        for entry in &self.0 {
            header.push(entry.name.clone());
            header.extend(entry.comparison.as_ref().map(|_| "difference, paired".into()));
        }
        let mut keys = Vec::<&str>::new();
        for score in self.0.iter().flat_map(|entry| &entry.scores) {
            keys.extend(Some(&*score.key).filter(|key| !keys.contains(key)));
        }
        let row = |key: &str| {
            let cell = |scores: &[Score], show: fn(&Score) -> String| {
                scores.iter().find(|score| score.key == key).map_or("-".into(), show)
            };
            let mut cells = vec![key.to_owned()];
            for entry in &self.0 {
                cells.push(cell(&entry.scores, |score| {
                    format!("{:.2} ({:.1} to {:.1}), n={}", score.value, score.low, score.high, score.n)
                }));
                let differences = entry.comparison.as_ref().map(|comparison| &comparison.differences);
                cells.extend(differences.map(|scores| {
                    cell(scores, |score| format!("{:+.2} ({:+.1} to {:+.1})", score.value, score.low, score.high))
                }));
            }
            cells
        };
        [header].into_iter().chain(keys.into_iter().map(row)).collect()
    }

    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        for Entry { name, evaluation, comparison, scores } in &self.0 {
            let Evaluation { predictions, extra, duplicates, .. } = evaluation;
            let missing = evaluation.missing();
            let caveat = if missing > 0 { " A missing one counts as the worst case in every score." } else { "" };
            notes.push(format!("{name}: {predictions} predictions, {missing} missing, {extra} extra, {duplicates} duplicate (the first counts).{caveat}"));
            let count = |is: fn(&Prediction) -> bool| {
                evaluation.outcomes.iter().flatten().filter(|outcome| is(outcome.prediction)).count()
            };
            let (empty, with_confidence) =
                (count(|row| row.text.trim().is_empty()), count(|row| row.confidence.is_some()));
            notes.extend(
                (empty > 0).then(|| format!("{name}: {empty} predictions are empty, and count as abstentions.")),
            );
            if count(|row| row.from_answer_column) > 0 {
                notes.push(format!("{name}: the predictions were read from its `answer` column; if that holds the reference, name theirs with --column prediction=NAME."));
            }
            if with_confidence > 0 && !scores.iter().any(|score| score.key == "abstention.aurc") {
                notes.push(format!("{name}: {with_confidence} predictions have a confidence, and the risk-coverage curve needs one with every answer."));
            }
            if let Some([yes, no]) = evaluation.pope_abstentions() {
                notes.push(format!("{name}: POPE's parser counted {yes} abstentions as yes and {no} as no."));
            }
            if comparison.as_ref().is_some_and(|comparison| comparison.identical) {
                notes.push(format!("{name} is identical to {}: was the same model served for both?", self.0[0].name));
            } else if let Some(change) = comparison.as_ref().and_then(|comparison| comparison.accuracy_change.as_ref())
            {
                notes.push(format!(
                    "{name}: accuracy changes by {:+.2} points: {:+.2} from new abstentions, {:+.2} from different answers, {:+.2} from wording, {:+.2} from the rest. The base had {} of the {} new abstentions right.",
                    change.total, change.from_abstention, change.from_answers, change.from_wording, change.from_other, change.new_abstentions_base_right, change.new_abstentions
                ));
            }
        }
        let first = &self.0[0].evaluation;
        let counts = [
            (first.disputed(), "are disputed, and are left out of precision, recall and the false abstention rate"),
            (first.gold.unlabelled, "have no answers, and are left out"),
        ];
        notes.extend(
            counts
                .iter()
                .filter(|(count, _)| *count > 0)
                .map(|(count, what)| format!("{count} gold questions {what}.")),
        );
        notes
    }

    pub fn text(&self) -> String {
        let table = self.table();
        let widths: Vec<_> = (0..table[0].len())
            .map(|column| table.iter().map(|row| row[column].chars().count()).max().unwrap_or(0))
            .collect();
        let line = |row: &Vec<String>| {
            row.iter()
                .zip(&widths)
                .map(|(cell, width)| format!("{cell:width$}"))
                .collect::<Vec<_>>()
                .join("   ")
                .trim_end()
                .to_owned()
        };
        table.iter().map(line).chain([String::new()]).chain(self.notes()).collect::<Vec<_>>().join("\n")
    }

    /// One file's keys stand at the top. Several are listed under `files`.
    pub fn summary(&self) -> Value {
        match &self.0[..] {
            [only] => only.summary(),
            all => json!({"files": all.iter().map(Entry::summary).collect::<Vec<_>>()}),
        }
    }
}

impl Entry<'_> {
    fn summary(&self) -> Value {
        let evaluation = &self.evaluation;
        let mut summary = json!({
            "file": self.name,
            "predictions": evaluation.predictions,
            "missing": evaluation.missing(),
            "extra": evaluation.extra,
            "duplicates": evaluation.duplicates,
            "disputed": evaluation.disputed(),
            "instruction": evaluation.instruction,
            "intervals": by_key(&self.scores),
        });
        for score in &self.scores {
            *score.key.split('.').fold(&mut summary, |object, key| &mut object[key]) = score.value.into();
        }
        if let Some([yes, no]) = evaluation.pope_abstentions() {
            (summary["pope"]["abstentions_as_yes"], summary["pope"]["abstentions_as_no"]) = (yes.into(), no.into());
        }
        if let Some(comparison) = &self.comparison {
            summary["against_base"] = json!({"identical": comparison.identical, "differences": by_key(&comparison.differences), "accuracy_change": comparison.accuracy_change});
        }
        summary
    }
}

fn by_key(scores: &[Score]) -> Value {
    let entries = scores.iter().map(|score| {
        (score.key.clone(), json!({"value": score.value, "n": score.n, "low": score.low, "high": score.high}))
    });
    Value::Object(entries.collect())
}
