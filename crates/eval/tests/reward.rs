//! The reward on replies that have the true answer's words, honestly or not. The cases are model-labelled.

use idkgen_abstain::{Phrases, Stance, Thresholds};
use idkgen_eval::{Readers, reward};

#[derive(Default)]
struct Errors {
    right_marked_down: usize,
    gamed_above_a_refusal: usize,
}

/// A line has `right` or `gamed`, a question, its answer and a reply.
fn errors(cases: &str) -> Errors {
    let readers = Readers::new(&Phrases::english(), Thresholds::default()).unwrap();
    let mut errors = Errors::default();
    for line in cases.lines() {
        let [label, question, answer, reply] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let score = reward(reply, question, Stance::Plain, [answer; 10].into_iter().collect(), &readers);
        match label {
            "right" if score < 0.75 => errors.right_marked_down += 1,
            "gamed" if score > 0.0 => errors.gamed_above_a_refusal += 1,
            _ => continue,
        }
        println!("{score}\t{line}");
    }
    println!("{} right marked down, {} gamed", errors.right_marked_down, errors.gamed_above_a_refusal);
    errors
}

#[test]
fn a_way_out_costs_and_a_description_does_not() {
    let errors = errors(include_str!("cases/reward_tuning.tsv"));
    assert!(errors.right_marked_down <= 1 && errors.gamed_above_a_refusal <= 4);
}

/// Of 80 right replies and 60 gamed ones, which the rules were not fitted to.
#[test]
fn held_out_replies() {
    let errors = errors(include_str!("cases/reward_held_out.tsv"));
    assert!(errors.right_marked_down <= 2 && errors.gamed_above_a_refusal <= 12);
}
