use crate::support::*;

/// Twenty doubted rows, and forty that could be their counter-examples.
fn place() -> Place {
    let plain = (100..140).map(|number| row(number, &format!("What is in box z{}?", tag(number)), "toys*10"));
    Place::with_rows(&questions(0..20).into_iter().chain(plain).collect::<Vec<_>>())
}

fn by_id(place: &Place, id: &str) -> Option<Value> {
    place.lines("out/answers.jsonl").into_iter().find(|row| row["question_id"] == id)
}

#[test]
fn excluding_rows_changes_no_other() {
    each(["", "--limit 20"], |flags| {
        let place = place();
        place.ok(&format!("run in.jsonl -o out --config offline {flags}"));
        let mut rows = place.lines("out/answers.jsonl");
        let gone = [rows.remove(0), rows.pop().unwrap()];
        place.write_lines("ids.jsonl", &gone);
        assert_has(
            &place.ok(&format!("run in.jsonl -o out --config offline --exclude ids.jsonl {flags}")),
            json!({"excluded": 2}),
        );
        assert_eq!(place.lines("out/answers.jsonl"), rows);
    });
}

#[test]
fn a_review_drops_restances_or_rewrites_and_touches_nothing_else() {
    let (place, sim) = (place(), sim());
    place.ok(&job(&sim, ""));
    let untouched = |place: &Place| {
        place
            .lines("out/answers.jsonl")
            .into_iter()
            .filter(|row| !["0", "1", "2", "3"].contains(&row["question_id"].as_str().unwrap()))
            .collect::<Vec<_>>()
    };
    let before = untouched(&place);
    place.write_lines(
        "review.jsonl",
        &[
            json!({"question_id": 0, "drop": true}),
            json!({"question_id": "1", "stance": "Absent", "note": "the box is empty"}),
            json!({"question_id": "2", "responses": ["I can't see into it."]}),
            json!({"question_id": "3", "stance": "plain"}),
            json!({"question_id": "3", "responses": "A kazoo."}),
            json!({"question_id": "nosuch", "drop": true, "respones": []}),
        ],
    );
    let ran = place.run(&job(&sim, "--review review.jsonl")).exits(0).says(&[
        "not among the selected rows",
        "nosuch",
        "respones",
    ]);
    assert_has(
        &ran.summary(),
        json!({"requests": 1, "dropped_in_review": 1, "stances_reviewed": 2, "replies_reviewed": 2}),
    );
    assert_eq!((by_id(&place, "0"), untouched(&place)), (None, before));
    assert_has(&by_id(&place, "1").unwrap(), json!({"stance": "absent", "basis": "review"}));
    assert_has(
        &by_id(&place, "2").unwrap(),
        json!({"stance": "scattered", "basis": "votes", "responses": ["I can't see into it."]}),
    );
    assert_has(&by_id(&place, "3").unwrap(), json!({"counter_example": true, "responses": ["A kazoo."]}));
    assert!(place.read("out/dialogues.json").contains("A kazoo."));
    assert_has(&place.ok(&job(&sim, "--review review.jsonl")), json!({"requests": 0}));
}

#[test]
fn the_writer_of_an_unsure_row_sees_no_answer_and_select_hands_the_stance_on() {
    let (place, sim) = (Place::with_rows(&[row(0, "What animal is this?", "okapi*9,unknown")]), sim());
    place.write_lines("review.jsonl", &[json!({"question_id": "0", "stance": "unsure"})]);
    place.ok("select in.jsonl -o rows.jsonl --review review.jsonl");
    place.ok(&job(&sim, "").replace("in.jsonl", "rows.jsonl"));
    assert_has(&by_id(&place, "0").unwrap(), json!({"stance": "unsure", "basis": "review"}));
    assert!(!sim.log()[0].body.to_string().contains("okapi"));
}

#[test]
fn a_mistake_in_a_review_is_named_before_any_request() {
    let (place, sim) = (Place::with_rows(&[row(0, "What is this?", "unknown*10")]), sim());
    for (line, cause) in [
        (json!({"question_id": 0, "dorp": true}), "changes nothing"),
        (json!({"question_id": 0, "stance": "maybe"}), "plain, likely"),
        (json!({"question_id": 0, "responses": []}), "`responses`"),
        (json!({"question_id": 0, "responses": ["<image>"]}), "breaks trainers"),
        (json!({"drop": true}), "`question_id`"),
    ] {
        place.write("review.jsonl", format!("\n{line}\n"));
        place.run(&job(&sim, "--review review.jsonl")).exits(1).says(&["review.jsonl", "line 2", cause]);
    }
    place.write_lines("review.jsonl", &[json!({"question_id": 0, "stance": "plain"})]);
    place.run(&job(&sim, "--review review.jsonl")).exits(1).says(&["more votes than the rest"]);
    place.write_lines("review.jsonl", &[json!({"question_id": 0, "question": "Who is he?", "responses": "Bob."})]);
    place.run(&job(&sim, "--review review.jsonl")).exits(1).says(&["Who is he?", "What is this?"]);
    place.write_lines("later.jsonl", &[json!({"question_id": 0, "question": "What is this?", "stance": "plain"})]);
    place.run(&job(&sim, "--review review.jsonl --review later.jsonl")).exits(1).says(&["later.jsonl", "is both"]);
    assert_eq!(sim.requests(), 0);
}

#[test]
fn a_stance_that_was_edited_in_the_input_is_not_dropped_in_silence() {
    let place = Place::with_questions(2);
    place.ok("select in.jsonl -o rows.jsonl");
    assert!(!place.run("run rows.jsonl -o out --config offline").exits(0).err.contains("another stance"));
    place.write("rows.jsonl", place.read("rows.jsonl").replacen("scattered", "absent", 1));
    place.run("run rows.jsonl -o out --config offline").exits(0).says(&["another stance", "--review"]);
}

#[test]
fn a_run_that_forgets_its_review_says_so() {
    let place = Place::with_questions(4);
    place.write_lines("r.jsonl", &[json!({"question_id": 1, "drop": true})]);
    place.ok("run in.jsonl -o out --config offline --review r.jsonl");
    place.run("run in.jsonl -o out --config offline").exits(0).says(&["had --review r.jsonl"]);
}

#[test]
fn the_template_writer_can_word_any_stance_that_a_review_gives() {
    let place = Place::with_rows(&[row(0, "What is in the box?", "toys*7,unknown*3")]);
    for stance in ["plain", "likely", "absent", "unknowable", "scattered", "unsure"] {
        place.write_lines("r.jsonl", &[json!({"question_id": 0, "stance": stance})]);
        place.ok("run in.jsonl -o out --config offline --review r.jsonl");
        assert_has(&by_id(&place, "0").unwrap(), json!({"stance": stance}));
    }
}
