//! The verdict against model-labelled cases. Phrases are tuned on `verdict_tuning.tsv` alone, so the held-out
//! test prints no case.

use idkgen_data::abstention::{Judge, Phrases};

fn accuracy(cases: &str, show_misses: bool) -> f64 {
    let judge = Judge::new(&Phrases::english()).unwrap();
    let is_right = |line: &&str| {
        let [label, question, reply] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("not three columns: {line}")
        };
        let verdict = format!("{:?}", judge.read(question, reply).verdict).to_lowercase();
        if show_misses && verdict != label {
            println!("{label}, not {verdict}: {question} | {reply}");
        }
        verdict == label
    };
    let (right, all) = (cases.lines().filter(is_right).count(), cases.lines().count());
    println!("{right} of {all} right");
    right as f64 / all as f64
}

#[test]
fn tuning_cases() {
    assert!(accuracy(include_str!("cases/verdict_tuning.tsv"), true) >= 0.9);
}

#[test]
fn held_out_cases() {
    assert!(accuracy(include_str!("cases/verdict_held_out.tsv"), false) >= 0.7);
}
