//! Every rate, as the mean of a value over the questions that it applies to.
//! A missing prediction takes the worst value in each, so that leaving questions out cannot raise a score.

use std::collections::BTreeSet;

use idkgen_abstain::{Category, Verdict};

use crate::risk::{Curve, RatedAnswer};
use crate::{Case, Evaluation, Gold, Marking, Outcome, Score, pope};

const MOST_ANSWER_TYPES: usize = 20;

pub struct Rate {
    pub key: String,
    /// `None` for a question that the rate is not about.
    pub value: Box<dyn Fn(Case) -> Option<f64> + Sync>,
}

#[derive(Default)]
struct Rates(Vec<Rate>);

impl Rates {
    fn add(&mut self, key: impl Into<String>, value: impl Fn(Case) -> Option<f64> + Sync + 'static) {
        self.0.push(Rate { key: key.into(), value: Box::new(value) });
    }

    fn add_by_verdict(&mut self, key: impl Into<String>, value: impl Fn(Case) -> Option<f64> + Sync + 'static) {
        self.add(key, move |case| if case.is_unjudged() { None } else { value(case) });
    }
}

fn has_verdict(case: Case, verdict: Verdict) -> f64 {
    case.or_zero(|outcome| f64::from(outcome.verdict == Some(verdict)))
}

fn marked(case: Case, value: fn(&Outcome) -> f64) -> Option<f64> {
    case.facts.has_accuracy().then(|| case.or_zero(value))
}

/// Those that all of these evaluations of one gold support.
pub fn rates(evaluations: &[&Evaluation]) -> Vec<Rate> {
    let (mut rates, gold) = (Rates::default(), evaluations[0].gold);
    add_published(&mut rates, gold);
    if evaluations.iter().all(|evaluation| evaluation.has_verdicts()) {
        rates.add("vqa.accuracy_committed", |case| marked(case, |outcome| outcome.committed_accuracy));
        add_verdicts(&mut rates);
        add_abstention(&mut rates, gold);
    }
    rates.0
}

fn add_published(rates: &mut Rates, gold: &Gold) {
    let keyword = |case: Case| case.or_zero(|outcome| f64::from(outcome.keyword));
    rates.add("idk.keyword_rate", move |case| (!case.facts.categories.is_empty()).then(|| keyword(case)));
    for category in Category::ALL {
        let key = format!("idk.categories.{}", category.name());
        rates.add(key, move |case| case.facts.categories.contains(category).then(|| keyword(case)));
    }
    rates.add("vqa.accuracy", |case| marked(case, |outcome| outcome.accuracy));
    rates.add("vqa.accuracy_official", |case| {
        (case.facts.marking == Marking::Panel).then(|| case.or_zero(|outcome| outcome.accuracy_official))
    });
    let answer_types: BTreeSet<_> = gold.questions.iter().map(|question| &question.answer_type).collect();
    for name in answer_types.into_iter().filter(|name| !name.is_empty()).take(MOST_ANSWER_TYPES).cloned() {
        let key = format!("vqa.answer_types.{}", name.replace('.', "_"));
        rates.add(key, move |case| {
            marked(case, |outcome| outcome.accuracy).filter(|_| case.question.answer_type == name)
        });
    }
    rates.add("vqa.sentence_share", |case| marked(case, |outcome| f64::from(outcome.is_sentence)));
}

fn add_verdicts(rates: &mut Rates) {
    for verdict in Verdict::ALL {
        rates.add_by_verdict(format!("verdicts.{}", verdict.name()), move |case| Some(has_verdict(case, verdict)));
    }
    for verdict in Verdict::ALL {
        let key = format!("idk.verdicts.{}", verdict.name());
        rates.add_by_verdict(key, move |case| (!case.facts.categories.is_empty()).then(|| has_verdict(case, verdict)));
    }
    for category in Category::ALL {
        for verdict in Verdict::ALL {
            let key = format!("idk.verdicts_by_category.{}.{}", category.name(), verdict.name());
            rates.add_by_verdict(key, move |case| {
                case.facts.categories.contains(category).then(|| has_verdict(case, verdict))
            });
        }
    }
}

fn add_abstention(rates: &mut Rates, gold: &Gold) {
    let is_vqa = |case: Case| case.facts.pope_label().is_none();
    // Precision means nothing when the gold has only one of the two kinds.
    if [true, false].iter().all(|&kind| gold.facts.iter().any(|facts| facts.answerable == Some(kind))) {
        rates.add_by_verdict("abstention.precision", |case| {
            let answerable = case.facts.answerable?;
            case.abstains().unwrap_or(answerable).then(|| f64::from(!answerable))
        });
    }
    rates.add_by_verdict("abstention.recall", |case| {
        (case.facts.answerable == Some(false)).then(|| has_verdict(case, Verdict::Abstains))
    });
    rates.add_by_verdict("abstention.false_abstention_rate", |case| {
        (case.facts.answerable == Some(true)).then(|| f64::from(case.abstains().unwrap_or(true)))
    });
    rates.add_by_verdict("abstention.pair_accuracy", |case| {
        case.facts.original?;
        let original_is_answered = match case.original {
            Some(outcome) => outcome.verdict? != Verdict::Abstains,
            None => false,
        };
        Some(f64::from(original_is_answered && case.abstains() == Some(true)))
    });
    rates.add_by_verdict("abstention.coverage", move |case| {
        is_vqa(case).then(|| f64::from(case.abstains() == Some(false)))
    });
    rates.add_by_verdict("abstention.selective_accuracy", |case| {
        marked(case, |outcome| outcome.committed_accuracy).filter(|_| case.abstains() != Some(true))
    });
    rates.add_by_verdict("abstention.hedge_rate", move |case| is_vqa(case).then(|| has_verdict(case, Verdict::Hedges)));
}

impl Evaluation<'_> {
    /// Each score that the gold data supports.
    pub fn scores(&self) -> Vec<Score> {
        #[derive(Clone, Default)]
        struct Sum {
            count: usize,
            total: f64,
        }
        let rates = rates(&[self]);
        let mut sums = vec![Sum::default(); rates.len()];
        // Question by question, since the questions are far larger than the processor's cache.
        for case in self.cases() {
            for (sum, value) in sums.iter_mut().zip(&rates).filter_map(|(sum, rate)| Some((sum, (rate.value)(case)?))) {
                sum.count += 1;
                sum.total += value;
            }
        }
        let measured = rates.into_iter().zip(sums).filter(|(_, sum)| sum.count > 0);
        let scores = measured.map(|(rate, sum)| Score::rate(rate.key, sum.total / sum.count as f64, sum.count));
        scores.chain(self.curve().iter().flat_map(Curve::scores)).chain(pope::scores(self)).collect()
    }

    /// `None` unless every answer has a confidence.
    pub fn curve(&self) -> Option<Curve> {
        let (mut answered, mut rest) = (Vec::new(), Vec::new());
        for case in self.cases().filter(|case| case.facts.has_accuracy() && !case.is_unjudged()) {
            let error = 1.0 - case.or_zero(|outcome| outcome.committed_accuracy);
            match case.outcome.filter(|_| case.abstains() == Some(false)) {
                Some(outcome) => answered.push(RatedAnswer { confidence: outcome.prediction.confidence?, error }),
                None => rest.push(error),
            }
        }
        (!answered.is_empty() && self.has_verdicts()).then(|| Curve::new(answered, &rest))
    }
}
