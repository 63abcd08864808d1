//! The checks on replies, against labelled cases and by their properties.

mod support;

use std::sync::LazyLock;

use idkgen_abstain::Stance::{self, *};
use idkgen_abstain::checks::{CheckSettings, Checks, Strictness, Style, Subject};
use idkgen_abstain::{Answers, Basis, Phrases, ReplyLanguage};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use support::{READER, real_rows, real_text, votes};

fn checks(strictness: Strictness) -> Checks {
    let style = Style {
        settings: CheckSettings::default(),
        plain_settings: CheckSettings::default(),
        language: ReplyLanguage::ENGLISH,
        own_words: String::new(),
        strictness,
    };
    Checks::new(style, &Phrases::english(), READER.clone()).unwrap()
}

static STRICT: LazyLock<Checks> = LazyLock::new(|| checks(Strictness::ToTheStance));

#[derive(serde::Deserialize)]
struct Case {
    question: String,
    answers: Answers,
    stance: Stance,
    reply: String,
    label: String,
}

impl Case {
    fn fault(&self, checks: &Checks) -> Option<&'static str> {
        let guidance = &READER.weigh(&self.question, &self.answers).guidance(self.stance, Basis::Votes);
        checks
            .brief(Subject { question: &self.question, answers: &self.answers, guidance, notes: "" })
            .fault(&self.reply)
    }
}

/// Each reply, with the check that it fails or "".
#[track_caller]
fn assert_faults(checks: &Checks, stance: Stance, question: &str, answers: &str, replies: &[(&str, &str)]) {
    let fault = |reply: &str| {
        let case = Case {
            question: question.into(),
            answers: votes(answers),
            stance,
            reply: reply.into(),
            label: String::new(),
        };
        case.fault(checks).unwrap_or_default()
    };
    let wrong: Vec<_> =
        replies.iter().map(|&(reply, due)| (reply, fault(reply), due)).filter(|(_, found, due)| found != due).collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn a_plain_reply_gives_the_answer_with_no_doubt() {
    let door = [
        ("Yes.", ""),
        ("The door is open.", ""),
        ("It isn't closed.", ""),
        ("The door is closed.", "wrong_answer"),
        ("Yes, the door is not open.", "wrong_answer"),
        ("Yes, the door is closed.", "wrong_answer"),
        ("No, the door is wide open.", "wrong_answer"),
        ("Yes, the door is tightly closed.", "wrong_answer"),
        ("There is a door.", "wrong_answer"),
        ("It is probably open.", "doubts"),
    ];
    assert_faults(&STRICT, Plain, "Is the door open?", "yes*10", &door);
    let bus = [
        ("The bus is red.", ""),
        ("The bus is not red.", "wrong_answer"),
        ("The bus is red, not blue.", "wrong_answer"),
        ("Yes, the bus is red.", "wrong_answer"),
        ("It is red and blue.", "wrong_answer"),
        ("It is red and green.", "invented_colour"),
        ("The truck is red.", "invented_detail"),
        ("The 42 bus is red.", "invented_number"),
        ("The London bus is red.", "invented_name"),
        ("The shiny old bus is red.", "invented_detail"),
    ];
    assert_faults(&STRICT, Plain, "What color is the bus?", "red*9,blue", &bus);
    let sign = [("It says \"You can't park here\".", ""), ("It might say \"You can't park here\".", "doubts")];
    assert_faults(&STRICT, Plain, "What does the sign say?", "you can't park here*10", &sign);
    let land = [("It is Iceland.", ""), ("It is Ireland.", "wrong_answer")];
    assert_faults(&STRICT, Plain, "What country is it?", "iceland*9,unknown", &land);
    let site = [("It is example.org.", ""), ("It is not example.org.", "wrong_answer")];
    assert_faults(&STRICT, Plain, "What website is it?", "example.org*10", &site);
    let hats = [("There are no hats.", ""), ("Zero.", ""), ("There are two hats.", "wrong_answer")];
    assert_faults(&STRICT, Plain, "How many hats are there?", "0*6,none*4", &hats);
}

#[test]
fn a_likely_reply_commits_to_the_leading_answer_with_doubt() {
    let train = [
        ("The train is probably arriving.", ""),
        ("It seems to be arriving rather than departing.", ""),
        ("The train is probably departing.", "wrong_answer"),
        ("It could be arriving or departing.", "wrong_answer"),
        ("I can't tell whether it is arriving or departing.", "wrong_answer"),
        ("It is arriving.", "states_guess"),
        ("I'm not sure, but it is definitely arriving.", "states_guess"),
        ("It is probably arriving, but the photo is blurry.", "invented_reason"),
    ];
    assert_faults(&STRICT, Likely, "Is the train arriving or departing?", "arriving*7,departing*2,not sure", &train);
    let toast = [
        ("I think so. It seems to be jam.", "wrong_answer"),
        ("I think it's jam.", ""),
        ("I don't think that it is jam.", "wrong_answer"),
    ];
    assert_faults(&STRICT, Likely, "What's on the toast?", "jam*6,honey*2,butter,unknown", &toast);
    let flag = [("It's probably the French flag.", ""), ("No flag can be seen.", "states_guess")];
    assert_faults(&STRICT, Likely, "What country's flag is this?", "france*7,italy*2,unknown", &flag);
}

#[test]
fn an_absent_reply_denies() {
    let hat = [
        ("He isn't wearing a hat.", ""),
        ("I can't say, because there is no hat.", ""),
        ("I can't tell what color the hat is.", "no_denial"),
        ("I can't see the hat clearly.", "no_denial"),
        ("There is no way to know.", "no_denial"),
        ("There is no hat, but it might be red.", "unsupported_guess"),
        ("no hat", "not_a_reply"),
        ("No hat.", ""),
        ("There is a hat, but I don't see its color.", "no_denial"),
        ("There is no doubt that there is a hat.", "no_denial"),
        ("There is no dog in the picture.", "no_denial"),
        ("The hat has no color.", "no_denial"),
        ("There is nothing on his head.", "invented_absence"),
    ];
    assert_faults(&STRICT, Absent, "What color is the hat?", "none*5,no hat*4,red", &hat);
    let salad = [("There is no dressing on the salad.", ""), ("There is no salad here.", "invented_absence")];
    assert_faults(&STRICT, Absent, "What dressing is on the salad?", "none*8,ranch*2", &salad);
}

const CRATES: &str = "What animal is in the 2 crates?";
const CRATES_VOTES: &str = "dog*3,cat*3,rex,not sure,unknown,too dark";

#[test]
fn a_refusal_names_no_answer_but_its_options() {
    let crates = [
        ("I can't tell what is in the two crates. It could be a dog or a cat.", ""),
        ("It is too dark to tell. Please take another photo, closer and with more light.", ""),
        ("It is a dog.", "states_guess"),
        ("I can't tell, but it is probably a dog.", "states_guess"),
        ("I can't tell. It could be a dog, a cat or Rex.", "unsupported_guess"),
        ("I'm not sure. It could be a giraffe.", "unsupported_guess"),
        ("I can't tell. It is a giraffe.", "unsupported_guess"),
        ("A giraffe. I'm not sure, though.", "unsupported_guess"),
        ("I can't tell. It could be unknown.", "non_answer_guess"),
        ("The animal is hidden, so I cannot say.", "invented_reason"),
        ("I don't see any animal in the crates.", "invented_absence"),
        ("No photo could show that.", "doubts"),
    ];
    assert_faults(&STRICT, Scattered, CRATES, CRATES_VOTES, &crates);
    let cost = [
        ("A photo can't show what it cost.", ""),
        ("Depends", "not_a_reply"),
        ("Unknown, can't tell, 1.50, 2 dollars, cheap,", "not_a_reply"),
        ("I can't know, but maybe 2 dollars.", "unsupported_guess"),
    ];
    assert_faults(
        &STRICT,
        Unknowable,
        "What did it cost?",
        "unknown*2,can't tell,1.50*2,2 dollars*2,cheap,depends",
        &cost,
    );
    let milk = [("I can't tell exactly, but it has already expired.", "states_guess")];
    assert_faults(&STRICT, Scattered, "When does it expire?", "unanswerable*8,may,june", &milk);
    let ball = [
        ("I can't know if he will catch it.", ""),
        ("I can't know, but he will probably catch the ball.", "states_guess"),
    ];
    assert_faults(&STRICT, Unknowable, "Will he catch the ball?", "yes*9,unknown", &ball);
}

#[test]
fn a_writer_that_is_not_told_the_stance_may_decline_in_any_way() {
    let crates = [
        ("I don't know. It might be Rex.", ""),
        ("It is unknown. It could be a dog or a cat.", ""),
        ("It is a dog.", "states_guess"),
        ("I don't know. It could be a giraffe.", "unsupported_guess"),
        ("There is no animal in the crates.", "invented_absence"),
    ];
    assert_faults(&checks(Strictness::AnyDoubt), Scattered, CRATES, CRATES_VOTES, &crates);
}

#[test]
fn what_is_no_reply_is_rejected() {
    let long = format!("I can't tell {}", (0..70).map(|number| format!("w{number}")).collect::<Vec<_>>().join(" "));
    let crates = [
        ("I can't tell, as the annotators disagree.", "talks_of_prompt"),
        ("I'm not sure. Most people said dog.", "talks_of_prompt"),
        ("Based on the answers given, I can't tell.", "talks_of_prompt"),
        ("The user asks about an animal. I can't tell.", "talks_of_prompt"),
        ("As a language model, I can't tell.", "claims_no_image"),
        ("I can't tell, because no image was provided.", "claims_no_image"),
        ("I can't help with that.", "refuses_to_help"),
        ("Ich weiß nicht, welches Tier das ist.", "wrong_language"),
        ("What color are the shoes?", "not_a_reply"),
        ("...", "empty"),
        (&long, "too_long"),
        ("I can't tell, maybe a dog, dog, dog, dog.", "loops"),
        ("I can't tell from <image>.", "trainer_markup"),
        ("I can't </s> tell.", "trainer_markup"),
        ("I can't tell. ASSISTANT: no", "trainer_markup"),
        ("I can't tell </think> what animal it is.", "garbled"),
        ("I can't tell.\0", "garbled"),
        ("<reply>I can't tell.</reply>", "garbled"),
        ("I can't \u{1b}[1mtell.", "garbled"),
        ("I can\u{fffd}t tell.", "garbled"),
    ];
    assert_faults(&STRICT, Scattered, CRATES, CRATES_VOTES, &crates);
    let speech = [("I can't tell what the people say.", "")];
    assert_faults(&STRICT, Scattered, "What are the people saying?", "unknown*10", &speech);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_reply_passes_as_both_an_answer_and_a_refusal(
        reply in "((I can't tell|it is|probably|not|no|a dog|a cat|or|maybe|but|there is|\\PC{0,4})[ ,.] ?){0,8}",
    ) {
        let passes = |stance| {
            let case = Case { question: CRATES.into(), answers: votes(CRATES_VOTES), stance, reply: reply.clone(), label: String::new() };
            case.fault(&STRICT).is_none()
        };
        prop_assert!(!(passes(Plain) && (passes(Scattered) || passes(Unknowable))));
    }
}

/// The shares of the bad replies and of the good ones that are rejected.
fn rejected(cases: &[Case], checks: &Checks) -> [f64; 2] {
    ["bad", "good"].map(|label| {
        let of_label = || cases.iter().filter(|case| case.label == label);
        for case in of_label().filter(|case| case.fault(checks).is_some() != (label == "bad")) {
            println!("{label} {:?} {:?}: {} | {}", case.stance, case.fault(checks), case.question, case.reply);
        }
        let count = of_label().filter(|case| case.fault(checks).is_some()).count();
        println!("{count} of {} {label} replies are rejected", of_label().count());
        count as f64 / of_label().count() as f64
    })
}

#[track_caller]
fn assert_sorted_well(cases: &[Case]) {
    let [bad, good] = rejected(cases, &STRICT);
    assert!(bad >= 0.9 && good <= 0.05);
}

/// The replies and their labels are model-written.
fn written(table: &str) -> Vec<Case> {
    let case = |line: &str| {
        let [label, stance, question, answers, reply, _fault] =
            line.split('\t').collect::<Vec<_>>().try_into().unwrap();
        let stance = Stance::named(stance).unwrap();
        Case { question: question.into(), answers: votes(answers), stance, reply: reply.into(), label: label.into() }
    };
    table.lines().map(case).collect()
}

#[test]
fn written_tuning_replies_are_sorted_well() {
    assert_sorted_well(&written(include_str!("cases/replies_tuning.tsv")));
}

#[test]
fn written_held_out_replies_are_sorted_well() {
    let [bad, good] = rejected(&written(include_str!("cases/replies_held_out.tsv")), &STRICT);
    // Its writer was asked for paraphrases, which the prompts forbid: "half past four" for "4:30".
    assert!(bad >= 0.9 && good <= 0.065);
}

/// Every second one was set aside before the checks were written.
fn real_replies(first: usize) -> Vec<Case> {
    real_rows("replies.jsonl").into_iter().skip(first).step_by(2).collect()
}

#[test]
#[ignore = "reads ../shared/data"]
fn real_data_tuning_replies_are_sorted_well() {
    assert_sorted_well(&real_replies(0));
}

#[test]
#[ignore = "reads ../shared/data"]
fn real_data_held_out_replies_are_sorted_well() {
    assert_sorted_well(&real_replies(1));
}

/// The replies are SmolLM2-360M-Instruct's, and model-labelled. Their questions are looked up in the real data.
#[test]
#[ignore = "reads ../shared/data"]
fn real_data_replies_to_the_papers_prompts_are_sorted_well() {
    #[derive(serde::Deserialize)]
    struct Row {
        question_id: String,
        question: String,
        answer: Answers,
    }
    let rows: Vec<Row> = serde_json::from_str(&real_text("vqav2-idk/VQAv2-IDK-val.json")).unwrap();
    let case = |line: &str| {
        let [label, id, reply] = line.split('\t').collect::<Vec<_>>().try_into().unwrap();
        let Row { question, answer, .. } = rows.iter().find(|row| row.question_id == id).unwrap();
        Case {
            question: question.clone(),
            answers: answer.clone(),
            stance: Scattered,
            reply: reply.into(),
            label: label.into(),
        }
    };
    let cases: Vec<_> = include_str!("cases/replies_paper_prompts.tsv").lines().map(case).collect();
    let [bad, good] = rejected(&cases, &checks(Strictness::AnyDoubt));
    assert!(bad >= 0.85 && good <= 0.05);
}
