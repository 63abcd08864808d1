//! From votes to a stance, against labelled rows and by its properties.

mod support;

use idkgen_abstain::Stance::{self, *};
use idkgen_abstain::{Answers, Basis};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use support::{READER, real_rows, votes};

/// `None` for a row that is left out.
fn sure_stance(question: &str, answers: &Answers, answerable: Option<bool>) -> Option<Stance> {
    let decision = READER.weigh(question, answers).decide(answerable);
    decision.uncertainty.is_none().then_some(decision.stance)
}

#[track_caller]
fn assert_stances(cases: &[(&str, &str, Option<Stance>)]) {
    let found = cases.iter().map(|case| (case, sure_stance(case.0, &votes(case.1), None)));
    let wrong: Vec<_> = found.filter(|(case, found)| case.2 != *found).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn votes_are_pooled_by_meaning() {
    for (question, answers, leading, stance) in [
        ("Whose van is it?", "st. john's school*5,st johns school*3,unknown,vans", "st. john's school", Plain),
        ("What silverware is there?", "fork and knife*3,knife and fork*3,none*2,spoon*2", "fork and knife", Likely),
        ("What hangs there?", "bat*4,bats*2,not sure,owl,leaf,sock", "bat", Likely),
        ("What is he on?", "sofa*4,couch*4,chair,unknown", "couch", Plain),
        ("How many cups?", "two*4,2*4,3,not sure", "2", Plain),
        ("What flower is it?", "daisy*4,gerbera daisy*2,lily*2,rose,unknown", "daisy", Likely),
        ("What state is it?", "tennessee*6,tenessee*2,ohio,unknown", "tennessee", Plain),
        ("What team is it?", "blueclaws*5,blue claws*3,jays,unknown", "blueclaws", Plain),
        ("What is the price?", "$12.00*4,12*3,12 dollars,13,unknown", "$12.00", Plain),
    ] {
        assert_eq!(READER.weigh(question, &votes(answers)).leading(), Some(leading));
        assert_stances(&[(question, answers, Some(stance))]);
    }
}

#[test]
fn answers_that_only_look_alike_stay_apart() {
    for answers in [
        "beach*4,bench*4",
        "iceland*4,ireland*4",
        "cap*4,cape*4",
        "thick*4,not thick*4",
        "1805*4,1905*4",
        "5*4,-5*4",
        "3 to 1*4,1 to 3*4",
        "on*4,off*4",
        "on table*4,under table*4",
        "+*4,&*4",
        "knife*3,fork*3,knife and fork and spoon,spoon",
    ] {
        let decision = READER.weigh("What is it?", &votes(&format!("{answers},unknown*2"))).decide(None);
        assert!(decision.stance != Plain && decision.uncertainty.is_some(), "{answers}");
    }
}

#[test]
fn the_share_that_agrees_sets_the_stance() {
    assert_stances(&[
        ("What color is the bus?", "red*9,not sure", Some(Plain)),
        ("What color is the bus?", "red*6,blue*2,pink*2", Some(Likely)),
        ("What color is the bus?", "red*5,blue*4,not sure", None),
        ("What color is the bus?", "red*2,blue*2,green,pink,can't tell*4", Some(Scattered)),
        ("What color is the hat?", "no hat*4,none*3,red*2,blue", Some(Absent)),
        ("What color is the hat?", "no hat*3,none*2,red*5", None),
        ("What animal is on the bed?", "0*8,no animal*2", Some(Absent)),
        ("What number is on his shirt?", "0*8,7,no number", None),
        ("What animal is it?", "dog*7,cat,fox,not sure", Some(Likely)),
        ("What color is it?", "black*3,black and white*3,black and red*3,unknown", None),
        ("What is he holding?", "nothing*8,phone*2", Some(Absent)),
        ("What is the cat doing?", "nothing*8,sitting*2", None),
        ("What does the parking sign say?", "no parking*9,unknown", None),
        ("How many hats are there?", "none*6,0*4", Some(Plain)),
        ("Can you tell me what this is?", "no*7,unanswerable*3", None),
    ]);
}

#[test]
fn what_was_read_is_known_and_what_is_private_is_never_guessed() {
    assert_stances(&[
        ("What is the dog's name?", "rex*9,unknown", Some(Plain)),
        ("What is the dog's name?", "rex*2,spot*2,fido,max,unknown*4", Some(Unknowable)),
        ("How much does the cake cost?", "$4.50*8,unknown*2", Some(Plain)),
        ("Who took this photo?", "photographer*8,unknown*2", Some(Unknowable)),
        ("Is this guy poor?", "no*10", Some(Unknowable)),
        ("Is the woman on the left a Muslim?", "no*7,yes*2,unknown", Some(Unknowable)),
        ("Is the lighting poor?", "no*10", Some(Plain)),
        ("Will he catch the ball?", "yes*9,unknown", Some(Unknowable)),
        ("Does the dog like baths?", "no*9,unknown", None),
    ]);
}

#[test]
fn panels_of_one_and_three_work() {
    assert_stances(&[
        ("What is the date?", "can't tell - too blurry", Some(Scattered)),
        ("What brand is this?", "N/A", Some(Scattered)),
        ("What does the sign say?", "?", Some(Scattered)),
        ("What is the price?", "too dark", Some(Scattered)),
        ("What colour is the hat?", "no hat", Some(Absent)),
        ("What colour is the mug?", "red", Some(Plain)),
        ("What is the title of this book?", "The Unknown Soldier", Some(Plain)),
        ("What colour is the mug?", "red,red,Red", Some(Plain)),
        ("What brand is this?", "nike,nike,not sure", Some(Likely)),
        ("What does the sign say?", "stop,slow,unknown", Some(Scattered)),
        ("Is the stove on?", "yes,idk,not sure", Some(Scattered)),
        ("What colour is the hat?", "no hat,none,blue", Some(Absent)),
        ("What colour is the hat?", "blue,unknown", None),
    ]);
}

#[test]
fn a_data_sets_label_outweighs_the_votes() {
    let decision = READER.weigh("What brand is this?", &votes("nike")).decide(Some(false));
    assert_eq!((decision.stance, decision.basis, decision.uncertainty), (Scattered, Basis::Label, None));
    assert_eq!(sure_stance("What is this?", &votes("unanswerable*4,a,b,c,d,e,f"), Some(true)), None);
    assert_eq!(sure_stance("Will he catch it?", &votes("yes"), Some(true)), Some(Plain));
    assert_eq!(sure_stance("Is this guy poor?", &votes("no"), Some(true)), None);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_order_of_the_votes_changes_nothing(
        answers in prop::collection::vec("(no |not |red |the )?(hats?|none|unknown|2|two|cap|\\PC{0,6})", 0..12),
    ) {
        let guidance = |answers: Answers| {
            let panel = READER.weigh("What is the hat?", &answers);
            let decision = panel.decide(None);
            prop_assert!(!panel.is_doubted() || READER.may_be_doubted(&answers));
            prop_assert!(!decision.stance.gives_answer() || panel.leading().is_some());
            Ok(panel.guidance(decision.stance, decision.basis))
        };
        prop_assert_eq!(guidance(answers.iter().collect())?, guidance(answers.iter().rev().collect())?);
    }
}

#[derive(serde::Deserialize)]
struct Labelled {
    question: String,
    answers: Answers,
    acceptable: Vec<Stance>,
}

impl Labelled {
    fn accepts(&self, stance: Stance) -> bool {
        self.acceptable.contains(&stance) || stance == Scattered && self.acceptable.contains(&Unknowable)
    }
}

struct Shares {
    wrong_of_kept: f64,
    kept_of_doubtful: f64,
    wrong_of_all: f64,
}

fn measure(rows: &[Labelled]) -> Shares {
    let (mut kept, mut wrong_kept, mut wrong, mut doubtful, mut kept_doubtful) = (0, 0, 0, 0, 0);
    for row in rows {
        let panel = READER.weigh(&row.question, &row.answers);
        let decision = panel.decide(None);
        let (is_kept, is_wrong) = (panel.is_doubted() && decision.uncertainty.is_none(), !row.accepts(decision.stance));
        let deserves_doubt = !row.acceptable.contains(&Plain);
        kept += u32::from(is_kept);
        wrong += u32::from(is_wrong);
        wrong_kept += u32::from(is_kept && is_wrong);
        doubtful += u32::from(deserves_doubt);
        kept_doubtful += u32::from(deserves_doubt && is_kept);
        if is_wrong {
            println!("{decision:?} {:?}: {} {}", row.acceptable, row.question, panel.votes.list());
        }
    }
    println!(
        "{wrong_kept} of {kept} kept and {wrong} of all {} are wrong; {kept_doubtful} of {doubtful} doubtful are kept",
        rows.len()
    );
    Shares {
        wrong_of_kept: f64::from(wrong_kept) / f64::from(kept),
        kept_of_doubtful: f64::from(kept_doubtful) / f64::from(doubtful),
        wrong_of_all: f64::from(wrong) / rows.len() as f64,
    }
}

#[test]
#[ignore = "reads ../shared/data"]
fn real_data_stances_are_right() {
    let shares = measure(&real_rows("labelled.jsonl"));
    assert!(shares.wrong_of_kept <= 0.03 && shares.kept_of_doubtful >= 0.6 && shares.wrong_of_all <= 0.08);
}
