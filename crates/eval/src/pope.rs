//! POPE's scores: on each split, and as the mean of the splits.

use crate::stats::Mark;
use crate::{Case, Evaluation, Score};

#[derive(Clone, Copy, PartialEq)]
enum Measure {
    Accuracy,
    Precision,
    Recall,
    F1,
    YesRatio,
    /// Of what a reply commits to, and not of what POPE's parser makes of it.
    CommittedAccuracy,
}

const MEASURES: [(Measure, &str); 6] = [
    (Measure::Accuracy, "accuracy"),
    (Measure::Precision, "precision"),
    (Measure::Recall, "recall"),
    (Measure::F1, "f1"),
    (Measure::YesRatio, "yes_ratio"),
    (Measure::CommittedAccuracy, "accuracy_committed"),
];

/// What POPE's parser made of the abstentions.
pub struct PopeAbstentions {
    /// Abstentions that it counts as a yes.
    pub as_yes: usize,
    /// Abstentions that it counts as a no.
    pub as_no: usize,
}

impl Measure {
    /// A missing prediction is wrong.
    fn mark(self, case: Case, split: &str) -> Option<Mark> {
        let label = case.facts.pope_label().filter(|_| case.question.pope_split.as_deref() == Some(split))?;
        let said = case.outcome.map_or(!label, |outcome| outcome.pope_says_yes);
        let plain = |hit: bool| Mark::from(f64::from(hit));
        match self {
            Self::Accuracy => Some(plain(label == said)),
            Self::Precision => said.then(|| plain(label)),
            Self::Recall => label.then(|| plain(said)),
            Self::F1 if label && said => Some(Mark { value: 1.0, weight: 2.0 }),
            Self::F1 => (label || said).then(|| plain(false)),
            Self::YesRatio => Some(plain(said)),
            Self::CommittedAccuracy => Some(case.or_zero(|outcome| outcome.committed_accuracy).into()),
        }
    }

    fn score(self, key: String, evaluation: &Evaluation, split: &str) -> Score {
        let values: Vec<_> =
            evaluation.cases().filter_map(|case| self.mark(case, split)).map(|mark| mark.value).collect();
        if values.is_empty() {
            return Score { key, value: 0.0, n: 0, low: 0.0, high: 100.0 };
        }
        let rate = Score::rate(key, values.iter().sum::<f64>() / values.len() as f64, values.len());
        // Unweighted, F1's marks give the overlap TP / (TP + FP + FN): a plain rate, from which F1 and its interval follow.
        let weighted = |overlap: f64| if self == Self::F1 { 200.0 * overlap / (100.0 + overlap) } else { overlap };
        Score { value: weighted(rate.value), low: weighted(rate.low), high: weighted(rate.high), ..rate }
    }
}

/// The means, and then each split's.
fn by_split(evaluations: &[&Evaluation], of_split: impl Fn(Measure, String, &str) -> Option<Score>) -> Vec<Score> {
    let splits = crate::gold::pope_splits(&evaluations[0].gold.questions);
    let has_verdicts = evaluations.iter().all(|evaluation| evaluation.has_verdicts());
    let (mut means, mut parts) = (Vec::new(), Vec::new());
    for (measure, name) in
        MEASURES.into_iter().filter(|(measure, _)| has_verdicts || *measure != Measure::CommittedAccuracy)
    {
        let each = splits.iter().map(|split| of_split(measure, format!("pope.splits.{split}.{name}"), split));
        let Some(each) = each.collect::<Option<Vec<_>>>().filter(|each| !each.is_empty()) else { continue };
        means.push(Score::mean_of(format!("pope.{name}"), &each.iter().collect::<Vec<_>>()));
        parts.extend(each);
    }
    parts.sort_by_key(|score| score.key.rsplit_once('.').map(|(split, _)| split.to_owned()));
    means.into_iter().chain(parts).collect()
}

pub fn scores(evaluation: &Evaluation) -> Vec<Score> {
    by_split(&[evaluation], |measure, key, split| Some(measure.score(key, evaluation, split)))
}

pub fn differences(base: &Evaluation, other: &Evaluation) -> Vec<Score> {
    by_split(&[base, other], |measure, key, split| {
        Score::difference(
            &key,
            base.cases().zip(other.cases()).map(|(a, b)| [measure.mark(a, split), measure.mark(b, split)]),
        )
    })
}

impl Evaluation<'_> {
    /// `None` if the gold is not POPE's.
    pub fn pope_abstentions(&self) -> Option<PopeAbstentions> {
        let pope = self.cases().filter(|case| case.facts.pope_label().is_some());
        let abstentions = pope.clone().filter(|case| case.abstains() == Some(true)).filter_map(|case| case.outcome);
        let as_yes = abstentions.clone().filter(|outcome| outcome.pope_says_yes).count();
        pope.clone().next().map(|_| PopeAbstentions { as_yes, as_no: abstentions.count() - as_yes })
    }
}
