//! How often the 95% interval of a paired difference holds the truth, by seeded simulation.

use idkgen_eval::{Mark, Paired, Score};

const TRIALS: usize = 1000;

/// The chance of each pair of marks. A model that abstains on a question has none.
type Population = &'static [(f64, [Option<f64>; 2])];

const POPULATIONS: [(&str, Population); 6] = [
    (
        "independent",
        &[
            (0.25, [Some(1.0), Some(1.0)]),
            (0.25, [Some(0.0), Some(0.0)]),
            (0.25, [Some(1.0), Some(0.0)]),
            (0.25, [Some(0.0), Some(1.0)]),
        ],
    ),
    (
        "nearly the same",
        &[(0.6, [Some(1.0), Some(1.0)]), (0.36, [Some(0.0), Some(0.0)]), (0.04, [Some(0.0), Some(1.0)])],
    ),
    ("a large gain", &[(0.05, [Some(1.0), Some(1.0)]), (0.1, [Some(0.0), Some(0.0)]), (0.85, [Some(0.0), Some(1.0)])]),
    (
        "a fair gain",
        &[
            (0.5, [Some(1.0), Some(1.0)]),
            (0.2, [Some(0.0), Some(0.0)]),
            (0.25, [Some(0.0), Some(1.0)]),
            (0.05, [Some(1.0), Some(0.0)]),
        ],
    ),
    (
        "partial marks",
        &[
            (0.5, [Some(1.0), Some(1.0)]),
            (0.2, [Some(0.3), Some(0.9)]),
            (0.2, [Some(0.0), Some(0.6)]),
            (0.1, [Some(0.6), Some(0.0)]),
        ],
    ),
    (
        "one abstains",
        &[
            (0.45, [Some(1.0), Some(1.0)]),
            (0.15, [Some(0.0), Some(0.0)]),
            (0.3, [Some(0.0), None]),
            (0.1, [Some(1.0), None]),
        ],
    ),
];

fn true_difference(population: Population) -> f64 {
    let mean = |side: usize| {
        let marked = || population.iter().filter_map(|(chance, marks)| Some((chance, marks[side]?)));
        marked().map(|(chance, mark)| chance * mark).sum::<f64>() / marked().map(|(chance, _)| chance).sum::<f64>()
    };
    100.0 * (mean(1) - mean(0))
}

fn draw(population: Population, random: &mut fastrand::Rng) -> Paired {
    let mut left = random.f64();
    let is_drawn = |(chance, _): &&(f64, _)| {
        left -= chance;
        left < 0.0
    };
    population.iter().find(is_drawn).unwrap_or(&population[0]).1.map(|mark| mark.map(Mark::from))
}

#[test]
fn intervals_are_possible_and_hold_the_truth() {
    let mut random = fastrand::Rng::with_seed(1);
    for (name, population) in POPULATIONS {
        for n in [1, 2, 5, 10, 30, 200] {
            let sample = |_| Score::difference("", (0..n).map(|_| draw(population, &mut random)));
            let (scores, truth): (Vec<_>, _) = ((0..TRIALS).filter_map(sample).collect(), true_difference(population));
            for Score { value, low, high, .. } in &scores {
                assert!(
                    -100.0 <= *low && low <= value && value <= high && *high <= 100.0 && low < high,
                    "{name}, n={n}"
                );
            }
            let coverage = scores.iter().filter(|score| (score.low..=score.high).contains(&truth)).count() as f64
                / scores.len() as f64;
            println!("{name}, n={n}: {coverage:.3}");
            // Wide enough, and on a large sample not much wider than that.
            assert!(coverage >= 0.93 && (n < 200 || coverage <= 0.985), "{name}, n={n}: {coverage}");
        }
    }
}
