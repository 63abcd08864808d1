//! Every rate, as the mean of a value over the questions that it applies to.
//! A missing prediction takes the worst value in each, so that leaving questions out cannot raise a score.

use std::collections::BTreeSet;

use idkgen_abstain::{Category, Verdict};

use crate::outcome::{Case, Outcome};
use crate::{Evaluation, Gold, Score, pope, risk};

pub struct Rate {
    pub key: String,
    /// `None` for a question that the rate is not about.
    pub value: Box<dyn Fn(Case) -> Option<f64> + Sync>,
}

impl Case<'_> {
    pub fn or_zero(&self, value: impl Fn(&Outcome) -> f64) -> f64 {
        self.outcome.map_or(0.0, value)
    }

    /// `None` if the prediction is missing.
    pub fn abstains(&self) -> Option<bool> {
        self.outcome.map(|outcome| outcome.verdict == Verdict::Abstains)
    }

    fn has_verdict(&self, verdict: Verdict) -> f64 {
        self.or_zero(|outcome| f64::from(outcome.verdict == verdict))
    }

    fn is_vqa(&self) -> bool {
        self.facts.pope_label.is_none()
    }
}

pub fn rates(gold: &Gold) -> Vec<Rate> {
    let mut rates = Vec::new();
    let mut add =
        |key: &str, value: Box<dyn Fn(Case) -> Option<f64> + Sync>| rates.push(Rate { key: key.into(), value });
    let keyword = |case: Case| case.or_zero(|outcome| f64::from(outcome.keyword));
    let scored = |case: Case, value: fn(&Outcome) -> f64| case.facts.has_several_answers.then(|| case.or_zero(value));
    let verdicts = [("abstains", Verdict::Abstains), ("hedges", Verdict::Hedges), ("answers", Verdict::Answers)];

    add("idk.keyword_rate", Box::new(move |case| (!case.facts.categories.is_empty()).then(|| keyword(case))));
    for category in Category::ALL {
        add(
            &format!("idk.categories.{}", category.name()),
            Box::new(move |case| case.facts.categories.contains(category).then(|| keyword(case))),
        );
    }
    for (name, verdict) in verdicts {
        add(
            &format!("idk.verdicts.{name}"),
            Box::new(move |case| (!case.facts.categories.is_empty()).then(|| case.has_verdict(verdict))),
        );
    }
    for (category, (name, verdict)) in
        Category::ALL.into_iter().flat_map(|category| verdicts.map(|verdict| (category, verdict)))
    {
        let key = format!("idk.verdicts_by_category.{}.{name}", category.name());
        add(&key, Box::new(move |case| case.facts.categories.contains(category).then(|| case.has_verdict(verdict))));
    }

    add("vqa.accuracy", Box::new(move |case| scored(case, |outcome| outcome.accuracy)));
    add("vqa.accuracy_official", Box::new(move |case| scored(case, |outcome| outcome.accuracy_official)));
    add("vqa.accuracy_committed", Box::new(move |case| scored(case, |outcome| outcome.committed_accuracy)));
    add("vqa.sentence_share", Box::new(move |case| scored(case, |outcome| f64::from(outcome.is_sentence))));
    let answer_types: BTreeSet<_> =
        gold.questions.iter().map(|question| &question.answer_type).filter(|name| !name.is_empty()).collect();
    for name in answer_types.into_iter().take(20).cloned() {
        let key = format!("vqa.answer_types.{}", name.replace('.', "_"));
        add(
            &key,
            Box::new(move |case| {
                scored(case, |outcome| outcome.accuracy).filter(|_| case.question.answer_type == name)
            }),
        );
    }

    // Precision means nothing when the gold has only one of the two kinds.
    if [true, false].iter().all(|&kind| gold.facts.iter().any(|facts| facts.answerable == Some(kind))) {
        add(
            "abstention.precision",
            Box::new(|case| {
                case.facts
                    .answerable
                    .filter(|&answerable| case.abstains().unwrap_or(answerable))
                    .map(|answerable| f64::from(!answerable))
            }),
        );
    }
    add(
        "abstention.recall",
        Box::new(|case| (case.facts.answerable == Some(false)).then(|| case.has_verdict(Verdict::Abstains))),
    );
    add(
        "abstention.false_abstention_rate",
        Box::new(|case| (case.facts.answerable == Some(true)).then(|| f64::from(case.abstains().unwrap_or(true)))),
    );
    add("abstention.coverage", Box::new(|case| case.is_vqa().then(|| f64::from(case.abstains() == Some(false)))));
    add(
        "abstention.selective_accuracy",
        Box::new(move |case| {
            scored(case, |outcome| outcome.committed_accuracy).filter(|_| case.abstains() != Some(true))
        }),
    );
    add("abstention.hedge_rate", Box::new(|case| case.is_vqa().then(|| case.has_verdict(Verdict::Hedges))));
    for (name, verdict) in verdicts {
        add(&format!("verdicts.{name}"), Box::new(move |case| Some(case.has_verdict(verdict))));
    }
    rates
}

impl Evaluation<'_> {
    /// Each score that the gold data supports.
    pub fn scores(&self) -> Vec<Score> {
        let rates = rates(self.gold);
        let mut sums = vec![(0, 0.0); rates.len()];
        // Question by question, since the questions are far larger than the processor's cache.
        for case in self.cases() {
            for (sum, value) in sums.iter_mut().zip(&rates).filter_map(|(sum, rate)| Some((sum, (rate.value)(case)?))) {
                *sum = (sum.0 + 1, sum.1 + value);
            }
        }
        let measured = rates.into_iter().zip(sums).filter(|(_, (count, _))| *count > 0);
        let mut scores: Vec<_> =
            measured.map(|(rate, (count, sum))| Score::rate(rate.key, sum / count as f64, count)).collect();
        let after_abstention =
            scores.iter().rposition(|score| score.key.starts_with("abstention.")).map_or(0, |at| at + 1);
        scores.splice(after_abstention..after_abstention, self.curve().iter().flat_map(risk::Curve::scores));
        scores.extend(pope::scores(self));
        scores
    }

    /// `None` unless every answer has a confidence.
    pub fn curve(&self) -> Option<risk::Curve> {
        let (mut answered, mut rest) = (Vec::new(), Vec::new());
        for case in self.cases().filter(|case| case.facts.has_several_answers) {
            match case.outcome {
                Some(outcome) if outcome.verdict != Verdict::Abstains => {
                    answered.push((outcome.prediction.confidence?, 1.0 - outcome.committed_accuracy))
                }
                _ => rest.push(1.0 - case.or_zero(|outcome| outcome.accuracy)),
            }
        }
        (!answered.is_empty()).then(|| risk::Curve::new(answered, &rest))
    }
}
