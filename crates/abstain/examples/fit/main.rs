//! Fits `src/english/verdict_weights.tsv` to the cases in `tests/cases`. docs/verdict.md says when to run it.

mod cases;
mod regression;

use std::process::ExitCode;
use std::{env, fs};

use idkgen_abstain::{Judge, Phrases};

use self::cases::{Case, SETS};
use self::regression::{Weights, fit};

const WEIGHTS_FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/english/verdict_weights.tsv");
const HEADER: &str = "# Written by examples/fit. Hundredths of log-odds for: abstains, hedges, answers.\n";
const COMMAND: &str = "cargo run -p idkgen-abstain --example fit";
const FOLDS: usize = 5;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let outcome = match &arguments[..] {
        [] => refit(),
        [flag] if flag == "--check" => check(),
        _ => Err(format!("usage: {COMMAND} [-- --check]").into()),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn refit() -> Result<()> {
    let mut judge = Judge::new(&Phrases::english())?;
    let cases = cases::read(&judge)?;
    let weights = fit(&cases.iter().collect::<Vec<_>>());
    fs::write(WEIGHTS_FILE, table(&weights))?;
    println!("Wrote the weights of {} features.", weights.len());
    cross_validate(&mut judge, &cases);
    Ok(())
}

fn check() -> Result<()> {
    let cases = cases::read(&Judge::new(&Phrases::english())?)?;
    let fitted = table(&fit(&cases.iter().collect::<Vec<_>>()));
    if !fs::read_to_string(WEIGHTS_FILE)?.lines().eq(fitted.lines()) {
        return Err(format!("The verdict's weights are stale. Refit them with `{COMMAND}`.").into());
    }
    println!("The verdict's weights are up to date.");
    Ok(())
}

fn table(weights: &Weights) -> String {
    let mut table = String::from(HEADER);
    for (name, [abstains, hedges, answers]) in weights {
        table += &format!("{name}\t{abstains}\t{hedges}\t{answers}\n");
    }
    table
}

fn cross_validate(judge: &mut Judge, cases: &[Case]) {
    let mut right = Vec::new();
    for fold in 0..FOLDS {
        let (left_out, kept): (Vec<_>, Vec<_>) = cases.iter().partition(|case| case.line % FOLDS == fold);
        judge.set_weights(fit(&kept));
        right.extend(left_out.into_iter().filter(|case| judge.read(&case.question, &case.reply).verdict == case.label));
    }
    println!("Right when left out of the fit, in {FOLDS} folds (the phrases have seen them):");
    for set in &SETS {
        let right = right.iter().filter(|case| case.set.file == set.file).count();
        let all = cases.iter().filter(|case| case.set.file == set.file).count();
        println!("  {}: {right} of {all}, {:.1}%", set.file, 100.0 * right as f64 / all as f64);
    }
}
