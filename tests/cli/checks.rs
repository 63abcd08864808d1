use crate::support::*;

const ANIMAL: (&str, &str) = ("What animal is in the 2 crates?", "dog*3,cat*3,rex,not sure*3");
const CLEAR: (&str, &str) = ("What color is the bus?", "red*10");

#[test]
fn counter_examples_must_be_plain_and_right() {
    each(["The bus is blue.", "The bus is not red."], |wrong| {
        let (place, sim) = (Place::with_rows(&[row(0, ANIMAL.0, ANIMAL.1), row(1, CLEAR.0, CLEAR.1)]), sim());
        let mut replies = ["It is probably red.", wrong, "The bus is red."].into_iter();
        sim.script(move |_, seen| {
            seen.last_message().contains("bus").then(|| Action::Say(replies.next().unwrap().into()))
        });
        assert_has(
            &place.ok(&job(&sim, "")),
            json!({"rejections/doubts/count": 2, "rejections/wrong_answer/count": 2, "dialogues": 1}),
        );
        assert_has(
            &place.lines("out/answers.jsonl")[1],
            json!({"counter_example": true, "responses": ["The bus is red.", "The bus is red."]}),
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
