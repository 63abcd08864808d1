//! Fits `english/verdict_weights.tsv` to the model-labelled cases, by logistic regression. After changing the cases,
//! the phrases or the features, run `IDKGEN_REFIT=1 cargo test -p idkgen-abstain --lib weights -- --ignored --nocapture`.

use std::collections::{BTreeMap, BTreeSet};

use super::weights::{VERDICTS, Weights, key};
use super::{Judge, features};
use crate::Phrases;

const HARD_CASES: &str = include_str!("../../tests/cases/verdict_tuning.tsv");
const ORDINARY_CASES: &str = include_str!("../../tests/cases/verdict_ordinary.tsv");
const HEADER: &str = "# Written by verdict/training.rs. Hundredths of log-odds for: abstains, hedges, answers.\n";

/// A feature seen in fewer cases is mostly noise.
const FEWEST_CASES: usize = 3;
const SMALLEST_WEIGHT: i32 = 4;
/// Pulls each weight toward zero.
const PENALTY: f64 = 2.0;
const ROUNDS: usize = 400;

struct Case {
    label: usize,
    question: &'static str,
    reply: &'static str,
    features: BTreeSet<String>,
    /// An ordinary reply is far commoner than a hard one.
    importance: f64,
}

fn cases(judge: &Judge, table: &'static str, importance: f64) -> Vec<Case> {
    let case = |line: &'static str| {
        let [label, question, reply] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("not three columns: {line}")
        };
        let label = VERDICTS.iter().position(|verdict| format!("{verdict:?}").eq_ignore_ascii_case(label)).unwrap();
        let asked = judge.asked(question);
        let (topic, mut parts, mut features) = (judge.topic(&asked), judge.parts(reply), BTreeSet::new());
        judge.cast(&mut parts, &topic);
        features::each(reply, &parts, &topic, |words| _ = features.insert(words.join(" ")));
        Case { label, question, reply, features, importance }
    };
    table.lines().map(case).collect()
}

/// The text of a file of weights.
fn fit(cases: &[&Case]) -> String {
    let mut counts = BTreeMap::<&str, usize>::new();
    cases.iter().flat_map(|case| &case.features).for_each(|name| *counts.entry(name).or_default() += 1);
    let names: Vec<_> = counts.into_iter().filter(|(_, count)| *count >= FEWEST_CASES).map(|(name, _)| name).collect();
    let columns = |case: &&Case| case.features.iter().filter_map(|name| names.binary_search(&&name[..]).ok()).collect();
    let rows: Vec<Vec<usize>> = cases.iter().map(columns).collect();

    // Gradient descent with AdaGrad's step sizes and momentum, which has no randomness to seed.
    let mut weights = vec![[0.0_f64; 3]; names.len()];
    let (mut squares, mut speeds) = (weights.clone(), weights.clone());
    for _ in 0..ROUNDS {
        let mut slopes: Vec<_> = weights.iter().map(|row| row.map(|weight| weight * PENALTY)).collect();
        for (case, row) in cases.iter().zip(&rows) {
            let odds = [0, 1, 2].map(|verdict| row.iter().map(|&at| weights[at][verdict]).sum::<f64>().exp());
            for verdict in 0..3 {
                let error = odds[verdict] / odds.iter().sum::<f64>() - f64::from(verdict == case.label);
                row.iter().for_each(|&at| slopes[at][verdict] += error * case.importance);
            }
        }
        let state =
            weights.as_flattened_mut().iter_mut().zip(squares.as_flattened_mut()).zip(speeds.as_flattened_mut());
        for (((weight, square), speed), slope) in state.zip(slopes.as_flattened()) {
            *square += slope * slope;
            *speed = 0.9 * *speed - 0.03 * slope / (square.sqrt() + 1e-9);
            *weight += *speed;
        }
    }
    let rounded =
        names.iter().zip(weights).map(|(name, row)| (name, row.map(|weight| (weight * 100.0).round() as i32)));
    let kept = rounded.filter(|(_, row)| row.iter().any(|weight| weight.abs() >= SMALLEST_WEIGHT));
    kept.fold(HEADER.into(), |table, (name, [abstains, hedges, answers])| {
        table + &format!("{name}\t{abstains}\t{hedges}\t{answers}\n")
    })
}

#[test]
#[ignore = "slow; with IDKGEN_REFIT=1 it rewrites english/verdict_weights.tsv"]
fn the_weights_are_fitted_to_the_cases() {
    const FOLDS: usize = 5;
    let mut judge = Judge::new(&Phrases::english()).unwrap();
    let (hard, ordinary) = (cases(&judge, HARD_CASES, 1.0), cases(&judge, ORDINARY_CASES, 3.0));
    let mut right = 0;
    for fold in 0..FOLDS {
        let in_fold = |wanted: bool| {
            hard.iter().enumerate().filter(move |(at, _)| (at % FOLDS == fold) == wanted).map(|(_, case)| case)
        };
        judge.weights = Weights::parse(&fit(&in_fold(false).chain(&ordinary).collect::<Vec<_>>()));
        right +=
            in_fold(true).filter(|case| judge.read(case.question, case.reply).verdict == VERDICTS[case.label]).count();
    }
    println!("{right} of {} hard cases right when left out of the fit (the phrases have seen them)", hard.len());
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/src/english/verdict_weights.tsv");
    let fitted = fit(&hard.iter().chain(&ordinary).collect::<Vec<_>>());
    if std::env::var_os("IDKGEN_REFIT").is_some() {
        std::fs::write(path, &fitted).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == fitted, "the weights are stale; run this with IDKGEN_REFIT=1");
}

#[test]
fn a_name_has_the_key_of_its_words() {
    assert_eq!(key(&["role refusal but"]), key(&["role", "refusal", "but"]));
}
