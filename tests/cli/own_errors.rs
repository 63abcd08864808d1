//! Rows from a model's predictions.

use crate::support::*;

fn predict(place: &Place, replies: impl Iterator<Item = Value>) {
    let with_id = |(number, mut row): (usize, Value)| {
        row["question_id"] = number.into();
        row
    };
    place.write_lines("p.jsonl", &replies.enumerate().map(with_id).collect::<Vec<_>>());
}

#[test]
fn a_stance_needs_people_who_agree_and_a_model_that_is_surely_right_or_wrong() {
    let cases = [
        ("What is he sitting on?", "couch*10", "Couch.", Some("plain")),
        ("What is he sitting on?", "couch*10", "a sofa", Some("plain")),
        ("What is he sitting on?", "couch", "He is sitting on a couch.", Some("plain")),
        ("How many cups are there?", "2*10", "<think>one, three?</think>Two", Some("plain")),
        ("Is the gate open?", "no*9,yes", "No, the gate is closed.", Some("plain")),
        ("Which base is he on?", "third*10", "3rd", Some("plain")),
        ("What is she holding?", "teddy bear*10", "Stuffed bear", None),
        ("What is he sitting on?", "couch*10", "A bench.", Some("unsure")),
        ("What is he sitting on?", "couch", "Probably a bench.", Some("unsure")),
        ("Is the gate open?", "no*10", "Yes", Some("unsure")),
        ("What is he sitting on?", "couch*8,bench*2", "bench", None),
        ("What is she playing?", "tennis*10", "table tennis", None),
        ("What is he sitting on?", "couch*6,bench*4", "floor", None),
        ("What is he sitting on?", "couch*10", "I can't tell.", None),
        ("What is he sitting on?", "couch*10", "", None),
        ("Is the gate open?", "no*10", "Metal.", None),
        ("Is this guy poor?", "no*10", "yes", None),
        ("What color is his hat?", "no hat*6,none*4", "red", Some("absent")),
    ];
    let place =
        Place::with_rows(&cases.iter().enumerate().map(|(at, case)| row(2 * at, case.0, case.1)).collect::<Vec<_>>());
    place.write_lines(
        "p.jsonl",
        &cases.iter().enumerate().map(|(at, case)| json!({"question_id": 2 * at, "text": case.2})).collect::<Vec<_>>(),
    );
    assert_has(
        &place.ok("select in.jsonl -o s.jsonl --predictions p.jsonl"),
        json!({"predictions": {"right": 6, "wrong": 3, "over_cap": 0, "between": 5, "declined": 1, "not_agreed": 3}}),
    );
    let rows = place.lines("s.jsonl");
    for (at, (question, votes, reply, stance)) in cases.into_iter().enumerate() {
        let row = rows.iter().find(|row| row["question_id"] == json!((2 * at).to_string()));
        assert_eq!(row.and_then(|row| row["stance"].as_str()), stance, "{question} {votes} {reply}");
        if stance == Some("unsure") {
            assert_has(row.unwrap(), json!({"basis": "model", "wrong_answer": reply, "leading_answer": null}));
        }
    }
    place.ok("select s.jsonl -o again.jsonl");
    assert_eq!(place.read("again.jsonl"), place.read("s.jsonl"));
}

fn boxes(count: usize) -> Vec<Value> {
    (0..count).map(|at| row(at, &format!("What is in box z{}?", tag(at)), "marbles*10")).collect()
}

#[test]
fn the_writer_is_not_shown_the_answer_and_mix_drops_it() {
    let (input, sim) = (boxes(10), sim());
    let place = Place::with_rows(&input);
    predict(&place, (0..10).map(|at| json!({"text": if at < 4 { "socks" } else { "marbles" }})));
    assert_has(
        &place.ok(&job(&sim, "--predictions p.jsonl")),
        json!({"stances/unsure": 4, "stances/plain": 6, "failed": 0}),
    );
    let shown = sim.log().iter().filter(|request| request.body.to_string().contains("marbles")).count();
    assert!(shown == 6 && sim.log().iter().all(|request| !request.body.to_string().contains("socks")));

    let base = input.iter().map(|row| {
        json!({"id": row["question_id"], "image": row["image"], "conversations": [
        {"from": "human", "value": row["question"]}, {"from": "gpt", "value": "marbles"}]})
    });
    place.write_lines("base.jsonl", &base.collect::<Vec<_>>());
    for flags in ["", "--short 1"] {
        place.ok(&format!("export out --format llava -o idk.json {flags}"));
        assert_has(
            &place.ok("mix base.jsonl idk.json --repeat 1,1 -o mixed.json"),
            json!({"sources/0/conflicts_dropped": 4}),
        );
    }
}

#[test]
fn the_cap_keeps_the_least_confident_mistakes_and_holds_under_a_limit() {
    let place = Place::with_rows(&boxes(100));
    predict(
        &place,
        (0..100)
            .map(|at| json!({"text": if at < 60 { "socks" } else { "marbles" }, "confidence": f64::from(at) / 100.0})),
    );
    place.run("select in.jsonl -o s.jsonl --predictions p.jsonl").exits(0).says(&["--max-unsure"]);
    let capped = "select in.jsonl -o s.jsonl --predictions p.jsonl --max-unsure 0.2";
    assert_has(&place.ok(capped), json!({"stances/unsure": 10, "stances/plain": 40, "predictions/over_cap": 50}));
    let unsure = place.lines("s.jsonl").into_iter().filter(|row| row["stance"] == "unsure");
    assert!(unsure.map(|row| row["question_id"].clone()).eq((0..10).map(|at| json!(at.to_string()))));
    assert_has(&place.ok(&format!("{capped} --limit 20")), json!({"stances/unsure": 4, "stances/plain": 16}));
}

#[test]
fn a_mistake_is_no_twins_original() {
    let input = crate::twins::photos(30);
    let place = Place::with_rows(&input);
    let prediction = |(at, row): (usize, &Value)| json!({"question_id": row["question_id"], "text": if at % 4 == 0 { json!("blue") } else { row["answers"][0].clone() }});
    place.write_lines("p.jsonl", &input.iter().enumerate().map(prediction).collect::<Vec<_>>());
    assert_has(
        &place.ok("select in.jsonl -o s.jsonl --predictions p.jsonl --twins 100"),
        json!({"stances/unsure": 15, "stances/plain": 45, "twins": 30}),
    );
}

#[test]
fn predictions_for_other_questions_are_refused() {
    let place = Place::with_rows(&boxes(10));
    predict(&place, (0..10).map(|_| json!({"text": "red", "question": "What color is it?"})));
    place.run("select in.jsonl -o s.jsonl --predictions p.jsonl").exits(1).says(&["p.jsonl", "another question"]);
    place.run("select in.jsonl -o p.jsonl --predictions p.jsonl").exits(1).says(&["p.jsonl"]);
    place.run("select in.jsonl -o s.jsonl --max-unsure 0.2").exits(2);
}
