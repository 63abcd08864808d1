//! POPE's scores, with its own reading of yes and no.

use crate::outcome::Case;
use crate::scores::Rate;
use crate::{Evaluation, Score};

const NAMES: [&str; 5] = ["accuracy", "precision", "recall", "f1", "yes_ratio"];

/// So "I don't know" is a yes, and "I am not sure" a no.
pub fn says_yes(reply: &str) -> bool {
    let first_sentence = reply.split('.').next().unwrap_or_default().replace(',', "");
    !first_sentence.split(' ').any(|word| matches!(word, "No" | "no" | "not"))
}

/// The label and the prediction. A missing prediction is wrong.
fn pair(case: Case) -> Option<(bool, bool)> {
    let label = case.facts.pope_label?;
    Some((label, case.outcome.map_or(!label, |outcome| outcome.pope_says_yes)))
}

/// F1's slot holds the overlap TP / (TP + FP + FN), a plain rate from which F1 and its interval follow.
fn value(name: &str, (label, said): (bool, bool)) -> Option<f64> {
    let (applies, hit) = match name {
        "accuracy" => (true, label == said),
        "precision" => (said, label),
        "recall" => (label, said),
        "f1" => (label || said, label && said),
        _ => (true, said),
    };
    applies.then_some(f64::from(hit))
}

pub fn scores(evaluation: &Evaluation) -> Vec<Score> {
    let splits = evaluation.gold.pope_splits();
    let of_split = |split: &str, name: &str| {
        let cases = evaluation.cases().filter(|case| case.question.pope_split.as_deref() == Some(split));
        let key = format!("pope.splits.{split}.{name}");
        let score = Score::mean(&key, cases.filter_map(|case| value(name, pair(case)?))).unwrap_or(Score {
            key,
            value: 0.0,
            n: 0,
            low: 0.0,
            high: 100.0,
        });
        let f1 = |overlap: f64| if name == "f1" { 200.0 * overlap / (100.0 + overlap) } else { overlap };
        Score { value: f1(score.value), low: f1(score.low), high: f1(score.high), ..score }
    };
    let by_split: Vec<_> = splits.iter().map(|split| NAMES.map(|name| of_split(split, name))).collect();
    // The splits share their images, so their intervals are averaged, not pooled.
    let means = NAMES.iter().enumerate().filter(|_| !splits.is_empty()).map(|(at, name)| {
        let mean = |part: fn(&Score) -> f64| {
            by_split.iter().map(|scores| part(&scores[at])).sum::<f64>() / splits.len() as f64
        };
        let n = by_split.iter().map(|scores| scores[at].n).sum();
        Score {
            key: format!("pope.{name}"),
            value: mean(|score| score.value),
            n,
            low: mean(|score| score.low),
            high: mean(|score| score.high),
        }
    });
    means.chain(by_split.iter().flatten().cloned()).collect()
}

/// For paired differences, over all splits together.
pub fn rates() -> impl Iterator<Item = Rate> {
    NAMES
        .into_iter()
        .filter(|name| *name != "f1")
        .map(|name| Rate { key: format!("pope.{name}"), value: Box::new(move |case| value(name, pair(case)?)) })
}

impl Evaluation<'_> {
    /// How many abstentions POPE's parser took for a yes, and for a no. `None` if the gold is not POPE's.
    pub fn pope_abstentions(&self) -> Option<[usize; 2]> {
        let pope = self.cases().filter(|case| case.facts.pope_label.is_some());
        let count = |yes| {
            pope.clone()
                .filter(|case| case.abstains() == Some(true) && pair(*case).is_some_and(|(_, said)| said == yes))
                .count()
        };
        pope.clone().next().map(|_| [count(true), count(false)])
    }
}
