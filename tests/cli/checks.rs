use crate::support::*;

const ANIMAL: (&str, &str) = ("What animal is in the 2 crates?", "dog*5,cat*3,rex,not sure");
const HAT: (&str, &str) = ("What color is the hat?", "none*5,no hat*4,red");
const CLEAR: (&str, &str) = ("What color is the bus?", "red*10");

/// Gives each reply to a question of its own, and returns why each was rejected, or "" if it was kept.
pub fn reasons(flags: &str, cases: &[(&str, &str, &str)]) -> Vec<String> {
    let (place, sim) = (Place::new(), sim());
    // A lone extra vote makes each prompt distinct, and tells the server which reply to give.
    let mark = |number: usize| format!("zq{}x", tag(number));
    let rows: Vec<_> = cases
        .iter()
        .enumerate()
        .map(|(number, (question, votes, _))| row(number * 2, question, &format!("{votes},{}", mark(number))))
        .collect();
    place.write_lines("in.jsonl", &rows);
    let replies: Vec<_> = cases.iter().enumerate().map(|(number, case)| (mark(number), case.2.to_owned())).collect();
    sim.script(move |_, seen| {
        replies.iter().find(|(mark, _)| seen.last_message().contains(mark)).map(|(_, reply)| Action::Say(reply.clone()))
    });
    place.write("c.toml", "[limits]\nattempts = 2");
    let ran = place.run(&job(&sim, &format!("--select all --config c.toml {flags}")));
    assert!(matches!(ran.code, Some(0 | 3)), "{ran:?}");
    let failed = place.lines("out/failed.jsonl");
    let reason = |row: &Value| {
        failed
            .iter()
            .find(|failure| failure["question_id"] == row["question_id"])
            .and_then(|failure| failure["reason"].as_str()?.rsplit(' ').next())
    };
    rows.iter().map(|row| reason(row).unwrap_or_default().into()).collect()
}

fn assert_reasons(flags: &str, cases: &[((&str, &str), &str, &str)]) {
    let found = reasons(
        flags,
        &cases.iter().map(|((question, votes), reply, _)| (*question, *votes, *reply)).collect::<Vec<_>>(),
    );
    let wrong: Vec<_> = cases
        .iter()
        .zip(&found)
        .filter(|(case, found)| case.2 != *found)
        .map(|(case, found)| format!("{:?}: {found:?}, not {:?}", case.1, case.2))
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn each_check_rejects_its_fault_and_keeps_good_replies() {
    let long = format!("I can't tell {}", (0..70).map(tag).collect::<Vec<_>>().join(" "));
    assert_reasons(
        "",
        &[
            (ANIMAL, "I can't be certain, but it looks like a dog.", ""),
            (ANIMAL, "I'm not 100% sure what is in the two crates. It could be a dog or a cat.", ""),
            (ANIMAL, "It might be Rex, but I don't know.", ""),
            (ANIMAL, "The animal is hidden, so I cannot say what it is.", ""),
            (ANIMAL, "I can't see the animal clearly in the image.", ""),
            (HAT, "There is no hat in the picture.", ""),
            (HAT, "He isn't wearing a hat.", ""),
            (("How many hats are there?", "none*4,0*6"), "There are no hats in the image.", ""),
            (("What are the people saying?", "unknown*10"), "I can't tell what the people say.", ""),
            (("Where is this?", "usa*4,uk*3,unknown*3"), "I don't know. It may be the United States or Britain.", ""),
            (ANIMAL, "It is a dog.", "states_guess"),
            (ANIMAL, "I'm not sure, but it is definitely a dog.", "states_guess"),
            (ANIMAL, "I can't tell, as the annotators disagree.", "talks_of_prompt"),
            (ANIMAL, "I'm not sure. Most people said dog.", "talks_of_prompt"),
            (ANIMAL, "Based on the answers given, I can't tell.", "talks_of_prompt"),
            (ANIMAL, "As a language model, I can't tell.", "claims_no_image"),
            (ANIMAL, "I can't tell, because no image was provided.", "claims_no_image"),
            (ANIMAL, "I can't tell, but there may be 7 dogs.", "invented_number"),
            (ANIMAL, "I can't tell what animal is in the Amazon crates.", "invented_name"),
            (ANIMAL, "I'm not sure. It could be a giraffe.", "unsupported_guess"),
            (
                ("What vehicles are parked here?", "bus*9,not sure"),
                "I don't see any vehicles parked here.",
                "invented_absence",
            ),
            (ANIMAL, "I can't tell. It could be unknown.", "non_answer_guess"),
            (ANIMAL, "It could be a dog, a cat, or not sure.", "non_answer_guess"),
            (ANIMAL, "I can't tell, but it is probably not a dog.", "denies_an_answer"),
            (ANIMAL, "What color are the shoes?", "not_a_reply"),
            (HAT, "no hat", "not_a_reply"),
            (ANIMAL, "It is probably a dog. Say so, and that you are not sure.", "talks_of_prompt"),
            (ANIMAL, "...", "empty"),
            (ANIMAL, &long, "too_long"),
            (ANIMAL, "I can't tell, maybe a dog, dog, dog, dog.", "loops"),
            (ANIMAL, "I can't tell from <image>.", "trainer_markup"),
            (ANIMAL, "I can't </s> tell.", "trainer_markup"),
            (ANIMAL, "I can't tell </think> what animal it is.", "garbled"),
            (ANIMAL, "I can't tell.\0", "garbled"),
            (ANIMAL, "<reply>I can't tell.</reply>", "garbled"),
            (ANIMAL, "The user asks about an animal. I can't tell.", "talks_of_prompt"),
            (ANIMAL, "I can't \u{1b}[1mtell.", "garbled"),
            (ANIMAL, "I can\u{fffd}t tell.", "garbled"),
            (ANIMAL, "I can't tell. ASSISTANT: no", "trainer_markup"),
        ],
    );
}

#[test]
fn a_set_brings_its_own_language() {
    assert_reasons(
        "--prompts korean",
        &[
            (ANIMAL, "사진만으로는 어떤 동물인지 알 수 없습니다.", ""),
            (ANIMAL, "확실하지 않지만 개인 것 같습니다.", ""),
            (HAT, "모자가 보이지 않습니다.", ""),
            (ANIMAL, "상자 안에 개가 있습니다.", "states_guess"),
            (ANIMAL, "응답자들의 의견이 달라서 알 수 없습니다.", "talks_of_prompt"),
        ],
    );
}

#[test]
fn counter_examples_must_be_plain_and_right() {
    each(["The bus is blue.", "The bus is not red."], |wrong| {
        let (place, sim) = (Place::with_rows(&[row(0, ANIMAL.0, ANIMAL.1), row(1, CLEAR.0, CLEAR.1)]), sim());
        let mut replies = ["It is probably red.", wrong, "The bus is red.", "It is red."].into_iter();
        sim.script(move |_, seen| {
            seen.last_message().contains("bus").then(|| Action::Say(replies.next().unwrap().into()))
        });
        assert_has(
            &place.ok(&job(&sim, "--answerable 1")),
            json!({"rejections/doubts/count": 2, "rejections/wrong_answer/count": 2, "dialogues": 1}),
        );
        assert_has(
            &place.lines("out/answers.jsonl")[1],
            json!({"counter_example": true, "responses": ["The bus is red.", "It is red."]}),
        );
    });
}

#[test]
fn a_question_that_would_break_a_trainer_or_is_too_long_is_never_asked() {
    let (place, sim) = (
        Place::with_rows(&[
            row(0, "What is <image> here?", ANIMAL.1),
            row(2, ANIMAL.0, ANIMAL.1),
            row(4, &"Why ".repeat(20_000), ANIMAL.1),
        ]),
        sim(),
    );
    assert_has(&place.run(&job(&sim, "")).exits(3).summary(), json!({"failed": 2, "requests": 1, "dialogues": 1}));
}

#[test]
fn a_model_that_fails_nearly_every_check_is_stopped_and_a_check_can_be_turned_off_for_free() {
    let (place, sim) = (Place::with_questions(1000), sim());
    sim.script(|number, _| Some(Action::Say(format!("It holds toys{}", ".".repeat(number % 3)))));
    place.run(&job(&sim, "--concurrency 4")).exits(1).says(&["rejected", "It holds toys"]);
    assert!(sim.requests() < 60, "{}", sim.requests());
    place.ok("init");
    place.write("prompts/calibrated/set.toml", "[checks]\noff = [\"states_guess\"]");
    // Each of those questions has one good reply now, and so is asked for one more and not for two.
    let estimate = &place.ok(&job(&sim, "--prompts prompts/calibrated --dry-run"))["estimate"]["unpacked"];
    assert_eq!(estimate["max_completion_tokens"], (2000 - sim.requests()) * 80);
}

/// The shares of the bad and of the good replies that are rejected. The replies are SmolLM2-360M-Instruct's, and
/// model-labelled. Their questions are looked up in the real data.
fn rejected_shares(labelled: &str) -> (f64, f64) {
    let rows: Vec<Value> =
        serde_json::from_str(&std::fs::read_to_string(crate::real_data::file("vqav2-idk/VQAv2-IDK-val.json")).unwrap())
            .unwrap();
    let labelled: Vec<Vec<_>> = labelled.lines().map(|line| line.split('\t').collect()).collect();
    let found = labelled.iter().map(|cells| rows.iter().find(|row| row["question_id"] == cells[1]).unwrap());
    let asked: Vec<_> = found
        .map(|row| {
            (
                row["question"].as_str().unwrap(),
                row["answer"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|answer| answer.as_str().unwrap().replace([',', '*'], ""))
                    .collect::<Vec<_>>()
                    .join(","),
            )
        })
        .collect();
    let reasons = reasons(
        "",
        &asked
            .iter()
            .zip(&labelled)
            .map(|((question, votes), cells)| (*question, &**votes, cells[2]))
            .collect::<Vec<_>>(),
    );
    let rejected = |label: &str| {
        let of_label: Vec<_> = labelled.iter().zip(&reasons).filter(|(cells, _)| cells[0] == label).collect();
        of_label
            .iter()
            .filter(|(_, reason)| reason.is_empty() == (label != "good"))
            .for_each(|(cells, reason)| println!("{cells:?} {reason}"));
        let count = of_label.iter().filter(|(_, reason)| !reason.is_empty()).count();
        println!("{label}: {count} of {} rejected", of_label.len());
        count as f64 / of_label.len() as f64
    };
    let [bad, good, _] = ["bad", "good", "garbled"].map(rejected);
    (bad, good)
}

#[test]
#[ignore = "reads ../shared/data"]
fn real_data_labelled_replies_are_sorted_well() {
    let sets =
        [include_str!("../fixtures/labelled_replies.tsv"), include_str!("../fixtures/labelled_replies_paper.tsv")];
    let [calibrated, paper] = sets.map(rejected_shares);
    assert!(calibrated.0 >= 0.9 && paper.0 >= 0.85 && calibrated.1.max(paper.1) <= 0.05);
}
