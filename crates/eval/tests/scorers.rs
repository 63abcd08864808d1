//! Properties of the scorers.

use idkgen_abstain::{Answers, Phrases, Thresholds};
use idkgen_data::read::Prediction;
use idkgen_eval::accuracy::{always, normalise_always, official};
use idkgen_eval::risk::{Curve, RatedAnswer};
use idkgen_eval::{Evaluation, Gold, Readers};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn answers(matching: usize, answer: &str) -> Answers {
    (0..10).map(|at| if at < matching { answer.into() } else { format!("other {at}") }).collect()
}

#[test]
fn matches_score_as_published() {
    for (matching, score) in [(0, 0.0), (1, 0.3), (2, 0.6), (3, 0.9), (4, 1.0), (10, 1.0)] {
        assert!((always("The Dog.", &answers(matching, "dog")) - score).abs() < 1e-9, "{matching}");
    }
    assert_eq!((official("Yes", &answers(10, "yes")), official("Yes", &answers(9, "yes"))), (0.0, 1.0));
    for (raw, normal) in [
        ("None", "0"),
        ("dont", "don't"),
        ("1,000", "1000"),
        ("3.50.", "3.50"),
        ("t-shirt", "t shirt"),
        ("a man's hat", "man 's hat"),
        ("4:30", "4:30"),
    ] {
        assert_eq!(normalise_always(raw), normal);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn accuracy_is_a_share_and_ignores_the_order_of_answers(prediction in "[ab.,' -]{0,4}", mut given in prop::collection::vec("[ab.,' -]{0,4}", 1..11)) {
        let score = |given: &[String]| [always, official].map(|score| score(&prediction, &given.iter().collect()));
        let before = score(&given);
        given.sort();
        prop_assert_eq!(score(&given), before);
        prop_assert!(before.iter().all(|score| (0.0..=1.0).contains(score)));
    }

    #[test]
    fn tied_confidences_give_the_same_curve_in_any_order(mut answered in prop::collection::vec((0..3u8, 0..2u8), 1..30)) {
        let curve = |answered: &[(u8, u8)]| Curve::new(answered.iter().map(|&(confidence, error)| RatedAnswer { confidence: confidence.into(), error: error.into() }).collect(), &[]);
        let before = curve(&answered);
        answered.reverse();
        prop_assert_eq!((before.area(), before.coverage_at(0.1)), (curve(&answered).area(), curve(&answered).coverage_at(0.1)));
        let mean = answered.iter().map(|&(_, error)| f64::from(error)).sum::<f64>() / answered.len() as f64;
        prop_assert!((before.points().last().unwrap().risk - mean).abs() < 1e-9);
    }

    #[test]
    fn leaving_predictions_out_never_raises_a_score(rows in prop::collection::vec((any::<bool>(), "red|blue|I can't tell\\.", any::<bool>()), 1..20)) {
        static READERS: std::sync::LazyLock<Readers> =
            std::sync::LazyLock::new(|| Readers::new(&Phrases::english(), Thresholds::default()).unwrap());
        let question = |(id, row): (usize, &(bool, String, bool))| idkgen_data::Question {
            id: id.to_string().into(), text: "What color is it?".into(), answers: answers(10, if row.0 { "red" } else { "unknown" }), ..Default::default()
        };
        let gold = Gold::new(rows.iter().enumerate().map(question).collect(), &READERS);
        let scores = |all: bool| {
            let kept = rows.iter().enumerate().filter(|(id, row)| all || *id == 0 || row.2);
            let predictions: Vec<_> = kept.map(|(id, row)| Prediction { id: id.to_string().into(), text: row.1.as_str().into(), ..Default::default() }).collect();
            Evaluation::new(&gold, &predictions, &READERS).unwrap().scores()
        };
        let whole = scores(true);
        for (part, whole) in scores(false).iter().filter_map(|part| Some((part, whole.iter().find(|whole| whole.key == part.key)?))) {
            let gain = if part.key.contains("false_abstention") { whole.value - part.value } else { part.value - whole.value };
            prop_assert!(gain < 1e-9 && part.low <= part.value && part.value <= part.high, "{:?}", part);
        }
    }
}
