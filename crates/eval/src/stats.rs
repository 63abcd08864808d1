use serde::Serialize;

/// For 95%.
const Z: f64 = 1.959_964;

/// A rate in percent, over `n` questions, with its 95% interval.
#[derive(Clone, Debug, Serialize)]
pub struct Score {
    pub key: String,
    pub value: f64,
    pub n: usize,
    pub low: f64,
    pub high: f64,
}

impl Score {
    /// With Wilson's interval, which for scores between 0 and 1 errs on the wide side. `None` with no values.
    pub(crate) fn mean(key: impl Into<String>, values: impl Iterator<Item = f64>) -> Option<Self> {
        let (count, sum) = values.fold((0, 0.0), |(count, sum), value| (count + 1, sum + value));
        (count > 0).then(|| Self::rate(key, sum / count as f64, count))
    }

    pub(crate) fn rate(key: impl Into<String>, rate: f64, count: usize) -> Self {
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

    /// The second mean less the first, over the same questions. Either may leave some out, so the variance is by
    /// the delta method: the sum of squares of each question's pull on the difference.
    pub(crate) fn difference(key: &str, pairs: impl Iterator<Item = [Option<f64>; 2]> + Clone) -> Option<Self> {
        let [Some(a), Some(b)] = [0, 1].map(|side| Self::mean(key, pairs.clone().filter_map(|pair| pair[side]))) else {
            return None;
        };
        let pull =
            |value: Option<f64>, mean: &Self| value.map_or(0.0, |value| (100.0 * value - mean.value) / mean.n as f64);
        let spread = Z * pairs.clone().map(|[x, y]| (pull(y, &b) - pull(x, &a)).powi(2)).sum::<f64>().sqrt();
        let (value, n) = (b.value - a.value, pairs.filter(|pair| pair.iter().any(Option::is_some)).count());
        Some(Self { key: key.into(), value, n, low: value - spread, high: value + spread })
    }
}
