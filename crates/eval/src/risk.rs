//! The risk-coverage curve: the error rate if only the most confident answers were given.

use crate::Score;

/// Risk against coverage, as answers are let in from the most confident down.
pub struct Curve {
    /// The mean error of the first 1, 2, ... questions. Within a tie it is the mean over every order.
    risks: Vec<f64>,
    /// The counts at which a confidence threshold can cut.
    cuts: Vec<usize>,
}

/// One answer that a model gave.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct RatedAnswer {
    /// Higher is surer.
    pub confidence: f64,
    /// From 0 to 1.
    pub error: f64,
}

/// A point of the curve.
pub struct Point {
    /// The share of questions that are answered.
    pub coverage: f64,
    /// Their mean error.
    pub risk: f64,
}

impl Curve {
    /// `rest` has the errors of abstentions and missing
    /// predictions, which come last however confident they were, so that every curve ends at full coverage.
    pub fn new(mut answered: Vec<RatedAnswer>, rest: &[f64]) -> Self {
        answered.sort_by(|a, b| b.partial_cmp(a).unwrap_or(std::cmp::Ordering::Equal));
        let (mut risks, mut cuts, mut errors) = (Vec::new(), Vec::new(), 0.0);
        let mut add = |count: usize, sum: f64| {
            let before = risks.len();
            risks.extend(
                (1..=count).map(|taken| (errors + sum * taken as f64 / count as f64) / (before + taken) as f64),
            );
            errors += sum;
            before + count
        };
        for tie in answered.chunk_by(|a, b| a.confidence == b.confidence) {
            cuts.push(add(tie.len(), tie.iter().map(|answer| answer.error).sum()));
        }
        add(rest.len(), rest.iter().sum());
        Self { risks, cuts }
    }

    /// The area under the curve. Lower is better.
    pub fn area(&self) -> f64 {
        self.risks.iter().sum::<f64>() / self.risks.len() as f64
    }

    /// The largest share of questions that a threshold can keep with at most this risk.
    pub fn coverage_at(&self, risk: f64) -> f64 {
        let count = self.cuts.iter().rfind(|&&count| self.risks[count - 1] <= risk + 1e-12);
        count.map_or(0.0, |&count| count as f64 / self.risks.len() as f64)
    }

    /// The accuracy of the most confident answers, if there are that many.
    pub fn accuracy_of(&self, count: usize) -> Option<f64> {
        (1..=*self.cuts.last()?).contains(&count).then(|| (1.0 - self.risks[count - 1]).clamp(0.0, 1.0))
    }

    /// Up to about 200, for a plot.
    pub fn points(&self) -> Vec<Point> {
        let count = self.risks.len();
        let mut points: Vec<_> = (1..=count)
            .rev()
            .step_by(count.div_ceil(200))
            .map(|taken| Point { coverage: taken as f64 / count as f64, risk: self.risks[taken - 1] })
            .collect();
        points.reverse();
        points
    }

    pub(crate) fn scores(&self) -> Vec<Score> {
        let n = self.risks.len();
        let at_risk = [1, 5, 10].map(|percent| {
            Score::rate(
                format!("abstention.coverage_at_risk.{percent}"),
                self.coverage_at(f64::from(percent) / 100.0),
                n,
            )
        });
        [Score::rate("abstention.aurc", self.area().clamp(0.0, 1.0), n)].into_iter().chain(at_risk).collect()
    }
}
