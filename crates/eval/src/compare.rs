//! One model against another on the same questions.

use serde::Serialize;

use crate::risk::Curve;
use crate::scores::Rate;
use crate::{Error, Evaluation, Mark, Result, Score, pope, scores};

/// How a model differs from the base.
#[derive(Debug)]
pub struct Comparison {
    /// Whether every prediction has the same text.
    pub identical: bool,
    /// The other model's rate less the base's, with a paired interval.
    pub differences: Vec<Score>,
    /// `None` if the gold supports no VQA accuracy.
    pub accuracy_change: Option<AccuracyChange>,
}

/// In points of `vqa.accuracy`. The four causes add up to `total`.
#[derive(Debug, Default, Serialize)]
pub struct AccuracyChange {
    pub total: f64,
    /// Questions that the base answered and the other abstains on.
    pub from_abstention: f64,
    /// Both answer, and commit to different things.
    pub from_answers: f64,
    /// Both answer, and exact matching fails on a sentence.
    pub from_wording: f64,
    /// The base abstained, or a prediction is missing.
    pub from_other: f64,
    pub new_abstentions: usize,
    pub new_abstentions_base_right: usize,
}

/// Both must be of one gold. Fails if they were made with different instructions.
pub fn compare(base: &Evaluation, other: &Evaluation) -> Result<Comparison> {
    if let Some((a, b)) = base.instruction.as_ref().zip(other.instruction.as_ref()).filter(|(a, b)| a != b) {
        return Err(Error(format!(
            "they were made with different instructions ({a:?} and {b:?}), so their scores do not compare; predict again with one --instruction, or evaluate each alone"
        )));
    }
    let pairs = || base.cases().zip(other.cases());
    let difference = |rate: Rate| {
        Score::difference(&rate.key, pairs().map(|(a, b)| [a, b].map(|case| (rate.value)(case).map(Mark::from))))
    };
    let differences = scores::rates(&[base, other])
        .into_iter()
        .filter_map(difference)
        .chain(pope::differences(base, other))
        .collect();
    let identical = pairs().all(|(a, b)| {
        a.outcome.map(|outcome| &outcome.prediction.text) == b.outcome.map(|outcome| &outcome.prediction.text)
    });

    let scored = || pairs().filter(|(case, _)| case.facts.has_accuracy());
    let (mut change, count) = (AccuracyChange::default(), scored().count());
    for (a, b) in scored() {
        let points = |value: fn(&crate::Outcome) -> f64| 100.0 * (b.or_zero(value) - a.or_zero(value)) / count as f64;
        let (raw, committed) = (points(|outcome| outcome.accuracy), points(|outcome| outcome.committed_accuracy));
        change.total += raw;
        match (a.abstains(), b.abstains()) {
            (Some(false), Some(true)) => {
                change.from_abstention += raw;
                change.new_abstentions += 1;
                change.new_abstentions_base_right += usize::from(a.outcome.is_some_and(crate::Outcome::is_right));
            }
            (Some(false), Some(false)) => {
                change.from_answers += committed;
                change.from_wording += raw - committed;
            }
            _ => change.from_other += raw,
        }
    }
    Ok(Comparison {
        identical,
        differences,
        accuracy_change: (count > 0 && base.has_verdicts() && other.has_verdicts()).then_some(change),
    })
}

/// The accuracy that the model of the curve reaches by answering only its surest, as many as `abstaining` answers.
pub fn threshold_accuracy(curve: &Curve, abstaining: &Evaluation) -> Option<Score> {
    let marked = || abstaining.cases().filter(|case| case.facts.has_accuracy());
    let answered = marked().filter(|case| case.abstains() == Some(false)).count();
    let abstains = abstaining.has_verdicts() && marked().any(|case| case.abstains() == Some(true));
    let accuracy = curve.accuracy_of(answered).filter(|_| abstains)?;
    Some(Score::rate("abstention.threshold_accuracy", accuracy, answered))
}
