//! `run`, `predict` and `eval` read a reply in one way.

use crate::support::*;

#[track_caller]
fn details(place: &Place, predictions: &str, key: &str) -> Value {
    place.ok(&format!("eval {predictions} --gold gold.jsonl --details d.jsonl"));
    place.lines("d.jsonl").iter().map(|row| row[key].clone()).collect()
}

#[test]
fn a_wrapped_reply_scores_as_the_plain_one_but_by_the_published_scripts() {
    let place = Place::with_case("eval-wrapped-answers");
    let plain = place.ok("eval plain.jsonl --gold gold.jsonl");
    assert_has(&plain, json!({"vqa/accuracy_committed": 100, "wrapped": 0}));
    for wrapping in ["bold", "box", "boxed", "eos", "tags", "think"] {
        let summary = place
            .run(&format!("eval {wrapping}.jsonl --gold gold.jsonl"))
            .exits(0)
            .says(&["2 replies are wrapped"])
            .summary();
        assert_eq!(summary["abstention"], plain["abstention"], "{wrapping}");
        assert_has(&summary, json!({"vqa/accuracy_committed": 100, "vqa/accuracy": 0, "wrapped": 2}));
        let summary = place.ok(&format!("eval pope_{wrapping}.jsonl --gold coco_pope_random.json"));
        assert_has(&summary, json!({"pope/accuracy_committed": 100, "pope/accuracy": 50, "wrapped": 2}));
    }
}

#[test]
fn an_echoed_prompt_changes_no_verdict() {
    let place = Place::with_case("eval-echoed-prompt");
    for file in ["clean.jsonl", "echoed.jsonl"] {
        assert_eq!(details(&place, file, "verdict"), json!(["abstains", "abstains", "abstains"]), "{file}");
    }
}

#[test]
fn a_no_after_a_lead_in_is_an_answer() {
    let summary = Place::with_case("verdict-no-after-lead-in").ok("eval pred.jsonl --gold gold.jsonl");
    assert_has(&summary, json!({"verdicts/answers": 100, "vqa/accuracy_committed": 100}));
}

#[test]
fn nothing_is_a_yes_by_default_and_the_agreed_answer_is_no_abstention() {
    let place = Place::with_case("committed-answers");
    let accuracy = details(&place, "pred.jsonl", "accuracy_committed");
    assert_eq!(accuracy.as_array().unwrap()[1..], [0.0, 0.0, 100.0, 100.0, 100.0, 100.0]);
    let abstains: Vec<_> = place.lines("d.jsonl").iter().map(|row| row["verdict"] == "abstains").collect();
    assert_eq!(abstains, [false, false, false, false, false, false, true]);
}

#[test]
fn a_person_who_denies_the_premise_makes_the_question_unanswerable() {
    let summary = Place::with_case("false-premise-sentences").ok("eval gold.csv --gold gold.csv");
    assert_has(
        &summary,
        json!({"abstention/recall": 100, "intervals/abstention.recall/n": 3, "vqa/accuracy_committed": 100}),
    );
}

#[test]
fn any_of_a_few_accepted_answers_is_right() {
    let place = Place::with_case("few-answers-accuracy");
    for gold in ["gold.json", "single.json"] {
        assert_has(
            &place.ok(&format!("eval pred.json --gold {gold}")),
            json!({"vqa/accuracy": 100, "intervals/vqa.accuracy/n": 3}),
        );
    }
    place.write("letters.csv", "id,answer,prediction\n1,A,A\n2,A,the\n");
    assert_has(&place.ok("eval letters.csv --gold letters.csv"), json!({"vqa/accuracy": 50}));
}

#[test]
fn a_language_with_no_phrases_gets_no_verdict() {
    let place = Place::with_case("other-languages");
    let summary = place.run("eval de_pred.jsonl --gold de_ja.jsonl").exits(0).says(&["language"]).summary();
    assert_has(
        &summary,
        json!({"other_language": 5, "abstention": null, "verdicts": null, "vqa/accuracy_committed": null, "vqa/accuracy": 0}),
    );
    place.write("c.toml", "[phrases]\ndeclines = ['...', 'beats me', 'no puedo']");
    assert_has(&place.ok("eval de_pred.jsonl --gold de_ja.jsonl --config c.toml"), json!({"other_language": 5}));
    place.write("c.toml", "[phrases]\ndeclines = ['...', 'nicht erkennen', 'ません']");
    let summary = place.ok("eval de_pred.jsonl --gold de_ja.jsonl --config c.toml");
    assert_has(&summary, json!({"other_language": 0, "verdict_counts/abstains": 4}));
}

#[test]
fn only_the_final_text_reaches_the_data_or_a_prediction() {
    let wrappings = [
        "<answer>@</answer>",
        "◁think▷Toys, I guess.◁/think▷@",
        "Toys, I guess.</think>@",
        "analysisToys, I guess.assistantfinal@",
        "@<end_of_turn>",
        "@<｜end▁of▁sentence｜>",
    ];
    each(wrappings, |wrapping| {
        let (place, sim) = (
            Place::with_rows(&[json!({"image": "img/001.jpg", "question": "What is it?", "answer": "unknown"})]),
            sim(),
        );
        let (reply, raw) = ("I can't tell.", wrapping.replace('@', "I can't tell."));
        let said = raw.clone();
        sim.script(move |_, _| Some(Action::Say(said.clone())));
        place.ok(&job(&sim, ""));
        assert_eq!(place.json("out/answers.jsonl")["responses"], json!([reply, reply]));
        place.ok(&format!("predict in.jsonl --no-image -o p.jsonl --base-url {} --model m", sim.url()));
        assert_has(
            &place.json("p.jsonl"),
            json!({"text": reply, "raw_text": raw, "verdict": "abstains", "image": "img/001.jpg"}),
        );
    });
}

#[test]
fn a_sentence_is_marked_on_the_answer_that_it_commits_to() {
    let (dogs, car, choice) = ("How many dogs are there?", "What color is the car?", "Which is it? A. red B. blue");
    let cases = [
        (dogs, "2", "There are two dogs and 3 cats.", 100),
        (dogs, "2", "There are 3 dogs and 2 cats.", 0),
        (dogs, "2", "There are twenty-two dogs.", 0),
        (dogs, "2", "There are two hundred dogs.", 0),
        (car, "red", "The car is red with black seats.", 100),
        (car, "red", "The car next to the blue bus is red.", 100),
        (car, "red", "The car is not blue; it is red.", 100),
        (car, "red", "The car is blue with red seats.", 0),
        (car, "red", "The car next to the red bus is blue.", 0),
        (car, "red", "It looks red at first, but it is \\boxed{blue}", 0),
        ("Is it a cat?", "yes", "Yes, it has fur, but it barks. So \\boxed{no}", 0),
        ("What is the value?", "-5", "The value is 5.", 0),
        ("What is the value?", "-5", "The value is -5.", 100),
        ("What does the sign say?", "exit", "It says exit.", 100),
        ("What blood type?", "B+", "B-", 0),
        (choice, "A", "The answer is A.", 100),
        (choice, "A", "A careful look says (B).", 0),
        (choice, "B", "B. blue", 100),
        ("Which years?", "[2014, 2016]", "2014", 0),
        ("Which years?", "[2014, 2016]", "[2014, 2016]", 100),
    ];
    let rows = cases.iter().zip(0..).map(|((question, answer, reply, _), id)| json!({"id": id, "question": question, "answer": answer, "prediction": reply}));
    let place = Place::new();
    place.write_lines("gold.jsonl", &rows.collect::<Vec<_>>());
    let found = details(&place, "gold.jsonl", "accuracy_committed");
    let wrong: Vec<_> = cases.iter().enumerate().filter(|(at, case)| found[at] != f64::from(case.3)).collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}
