//! Logistic regression over the three verdicts. It has no randomness, and gives the same weights on any machine.

use std::collections::{BTreeMap, BTreeSet};

use idkgen_abstain::Verdict;

use crate::cases::Case;

/// A feature seen in fewer cases is mostly noise.
const FEWEST_CASES: usize = 3;
/// In hundredths. A feature with no weight this large is left out of the file.
const SMALLEST_WEIGHT: i32 = 4;
/// Pulls each weight toward zero.
const PENALTY: f64 = 3.0;
const ROUNDS: usize = 300;
const STEP: f64 = 0.03;
const MOMENTUM: f64 = 0.9;

/// Hundredths of log-odds for each feature, in the order of `Verdict::ALL`.
pub type Weights<'a> = BTreeMap<&'a str, [i32; 3]>;

struct Row<'a> {
    case: &'a Case,
    /// Its features, as indices into the weights.
    columns: Vec<usize>,
}

/// One weight under gradient descent, with AdaGrad's step sizes and momentum.
#[derive(Clone, Copy, Default)]
struct Parameter {
    weight: f64,
    squared_slopes: f64,
    speed: f64,
}

impl Parameter {
    fn descend(&mut self, slope_of_error: f64) {
        let slope = slope_of_error + PENALTY * self.weight;
        self.squared_slopes += slope * slope;
        self.speed = MOMENTUM * self.speed - STEP * slope / (self.squared_slopes.sqrt() + 1e-9);
        self.weight += self.speed;
    }

    fn hundredths(self) -> i32 {
        (self.weight * 100.0).round() as i32
    }
}

pub fn fit<'a>(cases: &[&'a Case]) -> Weights<'a> {
    let names = common_features(cases);
    let column = |name: &String| names.binary_search(&name.as_str()).ok();
    let mut rows = Vec::new();
    for case in cases {
        rows.extend(views(case).map(|view| Row { case, columns: view.iter().filter_map(column).collect() }));
    }

    let mut parameters = vec![[Parameter::default(); 3]; names.len()];
    for _ in 0..ROUNDS {
        let slopes = slopes(&rows, &parameters);
        for (parameter, &slope) in parameters.as_flattened_mut().iter_mut().zip(slopes.as_flattened()) {
            parameter.descend(slope);
        }
    }
    let rounded = parameters.into_iter().map(|row| row.map(Parameter::hundredths));
    let matters = |weights: &[i32; 3]| weights.iter().any(|weight| weight.abs() >= SMALLEST_WEIGHT);
    names.into_iter().zip(rounded).filter(|(_, weights)| matters(weights)).collect()
}

fn views(case: &Case) -> [&BTreeSet<String>; 2] {
    [&case.features.in_english, &case.features.in_any_language]
}

/// In alphabetical order.
fn common_features<'a>(cases: &[&'a Case]) -> Vec<&'a str> {
    let mut counts = BTreeMap::<&str, usize>::new();
    for name in cases.iter().flat_map(|case| views(case)).flatten() {
        *counts.entry(name).or_default() += 1;
    }
    counts.into_iter().filter(|&(_, count)| count >= FEWEST_CASES).map(|(name, _)| name).collect()
}

fn slopes(rows: &[Row], parameters: &[[Parameter; 3]]) -> Vec<[f64; 3]> {
    let mut slopes = vec![[0.0; 3]; parameters.len()];
    for Row { case, columns } in rows {
        let odds = [0, 1, 2].map(|verdict| exp(columns.iter().map(|&at| parameters[at][verdict].weight).sum()));
        let total: f64 = odds.iter().sum();
        for verdict in 0..3 {
            let error = odds[verdict] / total - f64::from(Verdict::ALL[verdict] == case.label);
            for &at in columns {
                slopes[at][verdict] += error * case.set.importance;
            }
        }
    }
    slopes
}

/// (1 + x/n)^n. The last digit of `f64::exp` depends on the platform, which could make `--check` fail on one of them.
fn exp(x: f64) -> f64 {
    const SQUARINGS: u32 = 24;
    (0..SQUARINGS).fold(1.0 + x / f64::from(1 << SQUARINGS), |power, _| power * power)
}
