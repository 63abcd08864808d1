//! Rates and their intervals.

use serde::Serialize;

/// For 95%.
const Z: f64 = 1.959_964;

/// A rate or a difference of rates in percent, over `n` questions, with its 95% interval.
#[derive(Clone, Debug, Serialize)]
pub struct Score {
    /// Its dotted path in the JSON summary.
    pub key: String,
    /// In percent, or in points.
    pub value: f64,
    /// How many questions it is about.
    pub n: usize,
    /// The lower end of the interval.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

/// What one question adds to a rate.
#[derive(Clone, Copy, Debug)]
pub struct Mark {
    /// From 0 to 1.
    pub value: f64,
    /// F1 counts a hit twice.
    pub weight: f64,
}

impl From<f64> for Mark {
    fn from(value: f64) -> Self {
        Self { value, weight: 1.0 }
    }
}

/// One question's marks for the base and for the other model. A rate may be about it for only one of them.
pub type Paired = [Option<Mark>; 2];

impl Score {
    /// With Wilson's interval, which for scores between 0 and 1 errs on the wide side.
    pub fn rate(key: impl Into<String>, rate: f64, count: usize) -> Self {
        let n = count as f64;
        let (centre, spread) = (rate + Z * Z / (2.0 * n), Z * (rate * (1.0 - rate) / n + Z * Z / (4.0 * n * n)).sqrt());
        let bound = |offset: f64| 100.0 * ((centre + offset) / (1.0 + Z * Z / n)).clamp(0.0, 1.0);
        Self {
            key: key.into(),
            value: 100.0 * rate,
            n: count,
            low: bound(-spread).min(100.0 * rate),
            high: bound(spread).max(100.0 * rate),
        }
    }

    /// The second rate less the first, or `None` if either is about no question.
    ///
    /// The interval is Bonett and Price's for paired proportions: add one question that each model alone wins, then take
    /// the normal interval. Its variance is by the delta method, which extends it to partial marks and to rates over
    /// different questions.
    pub fn difference(key: &str, pairs: impl Iterator<Item = Paired>) -> Option<Self> {
        let mut pairs: Vec<_> = pairs.filter(|pair| pair.iter().any(Option::is_some)).collect();
        let (n, [base, other]) = (pairs.len(), Mean::of_both(&pairs)?);
        let value = other.value - base.value;
        pairs.extend([[0.0, 1.0], [1.0, 0.0]].map(|pair| pair.map(|value| Some(Mark::from(value)))));
        let [base, other] = Mean::of_both(&pairs)?;
        let variance: f64 = pairs.iter().map(|[a, b]| (other.pull(*b) - base.pull(*a)).powi(2)).sum();
        let (centre, spread) = (other.value - base.value, Z * variance.sqrt());
        let (low, high) = ((centre - spread).clamp(-1.0, value), (centre + spread).clamp(value, 1.0));
        Some(Self { key: key.into(), value: 100.0 * value, n, low: 100.0 * low, high: 100.0 * high })
    }

    /// For scores on parts of a gold that share their images, so the intervals are averaged and not pooled.
    pub(crate) fn mean_of(key: String, parts: &[&Self]) -> Self {
        let mean = |part: fn(&Self) -> f64| parts.iter().map(|score| part(score)).sum::<f64>() / parts.len() as f64;
        let n = parts.iter().map(|score| score.n).sum();
        Self { key, value: mean(|score| score.value), n, low: mean(|score| score.low), high: mean(|score| score.high) }
    }
}

struct Mean {
    value: f64,
    weight: f64,
}

impl Mean {
    fn of_both(pairs: &[Paired]) -> Option<[Self; 2]> {
        let of_side = |side: usize| {
            let marks = || pairs.iter().filter_map(|pair| pair[side]);
            let weight: f64 = marks().map(|mark| mark.weight).sum();
            let sum: f64 = marks().map(|mark| mark.value * mark.weight).sum();
            (weight > 0.0).then(|| Self { value: (sum / weight).clamp(0.0, 1.0), weight })
        };
        Some([of_side(0)?, of_side(1)?])
    }

    /// How far one mark moves it.
    fn pull(&self, mark: Option<Mark>) -> f64 {
        mark.map_or(0.0, |mark| (mark.value - self.value) * mark.weight / self.weight)
    }
}
