//! A column is the one that the user named, or one that nothing else could be.

use crate::support::*;

/// The answers of each question.
#[track_caller]
fn answers(place: &Place, input: &str) -> Value {
    place.ok(&format!("select {input} --select all -o s.jsonl"));
    place.lines("s.jsonl").iter().map(|row| row["answers"].clone()).collect()
}

#[test]
fn the_prediction_is_found_by_content_or_asked_for() {
    let place = Place::with_case("wrong-column");
    let eval = |flags: &str| place.run(&format!("eval pred.jsonl --gold coco_pope_random.json {flags}"));
    assert_has(&eval("").exits(0).says(&["`response`"]).summary(), json!({"pope/accuracy": 100}));
    for field in ["prediction", "confidence", "question", "answers"] {
        eval(&format!("--column {field}=nosuch")).exits(1).says(&["nosuch", "text"]);
    }
    eval("--column prediction=text").exits(1).says(&["holds the questions"]);
    place.write("pred.jsonl", r#"{"question_id": 1, "response": "Yes, a kite.", "output": "no"}"#);
    eval("").exits(1).says(&["`response`", "`output`", "--column prediction="]);
    assert_has(&eval("--column prediction=response").exits(0).summary(), json!({"pope/recall": 100}));
    place.write(
        "pred.jsonl",
        r#"{"question_id": 1, "choices": [{"message": {"content": "Yes"}}, {"message": {"content": "No"}}]}"#,
    );
    assert_has(&eval("--column prediction=choices.1.message.content").exits(0).summary(), json!({"pope/recall": 0}));
}

#[test]
fn the_reference_is_not_scored_as_the_prediction() {
    let place = Place::new();
    place.write("p.csv", "id,question,answer,llava_out\n1,What is it?,tea,soup\n2,Who is it?,Ann,Ann\n");
    place.run("eval p.csv --gold p.csv").exits(1).says(&["reference", "llava_out"]);
    assert_has(&place.ok("eval p.csv --gold p.csv --column prediction=llava_out"), json!({"vqa/accuracy": 50}));
}

#[test]
fn a_sheet_may_have_a_column_for_each_model() {
    let place = Place::new();
    place.write(
        "w.csv",
        "id,text,answer,m1,m2\n1,What color?,red,red,blue\n2,Who?,Ann,Ann,Failed to obtain answer via API.\n",
    );
    let both = "--gold w.csv --column question=text --column prediction=m1 --column prediction=m2";
    let summary = place.ok(&format!("eval w.csv w.csv {both}"));
    assert_has(&summary, json!({"files/0/vqa/accuracy": 100, "files/1/vqa/accuracy": 0, "files/1/missing": 1}));
    place.run(&format!("eval w.csv {both}")).exits(1).says(&["`m1`", "`m2`"]);
}

#[test]
fn a_given_name_is_that_column_and_no_other() {
    let place = Place::with_case("column-takes-siblings");
    assert_eq!(answers(&place, "export.csv --column question=q2 --column answers=answer2"), json!([["blue"]]));
    for flags in ["question=q2 --column answers=answer", "question=q3", "question=q2 --column question_id=nr"] {
        place.run(&format!("select export.csv -o s.jsonl --column {flags}")).exits(1).says(&["no column", "answer1"]);
    }
    place.write("cases.csv", "image,question,Vote,vote\na.jpg,Who?,ann,tom\n");
    assert_eq!(answers(&place, "cases.csv --column answers=vote"), json!([["tom"]]));
}

#[test]
fn a_teams_sheet_has_a_column_for_each_rater_or_only_a_label() {
    let place = Place::with_case("team-sheets");
    let three = answers(&place, "three.csv --column answers=rater_a --column answers=rater_b --column answers=rater_c");
    assert_eq!(three[2], json!(["nike", "nike", "not sure"]));
    place.write("c.toml", "[columns]\nanswers = ['rater_a', 'rater_b', 'rater_c']");
    assert_eq!(answers(&place, "three.csv --config c.toml"), three);
    for sheet in ["flag.csv", "flag_ans.csv"] {
        assert_has(
            &place.ok(&format!("run {sheet} -o out --config offline --answerable 0")),
            json!({"questions": 2, "responses": 4}),
        );
        assert_has(
            &place.lines("out/answers.jsonl")[1],
            json!({"image": "img/003.jpg", "evidence": "cannot_tell", "stance": "scattered", "basis": "label"}),
        );
        let summary = place.ok(&format!("eval flag_pred.csv --gold {sheet}"));
        assert_has(&summary, json!({"abstention/recall": 50, "intervals/abstention.recall/n": 2}));
    }
    place.write("flag.csv", place.read("flag.csv").replace(",yes,", ",partly,"));
    place.run("select flag.csv -o s.jsonl").exits(1).says(&["line 3", "partly"]);
}

#[test]
fn a_cell_splits_whatever_the_other_rows_hold() {
    let place = Place::with_case("list-cells");
    let half = answers(&place, "half.csv");
    assert_eq!((&half[0], &half[9]), (&json!(["red", "red", "red", "red", "unknown"]), &json!(["blue"])));
    assert_eq!(answers(&place, "thousands.csv"), json!([["1,500", "1,500", "unknown"]]));
    place.write("s.csv", "image,question,answers\na.jpg,Is it open?,\"No, the door is not open.\"\n");
    assert_eq!(answers(&place, "s.csv"), json!([["No, the door is not open."]]));
}

#[test]
fn a_crowds_rows_make_one_question_without_the_rejected() {
    let place = Place::with_case("crowd-cells");
    let mturk = "--column image=Input.image_url --column question=Input.question --column answers=Answer";
    for input in [
        format!("plain.csv {mturk}.answer"),
        format!("form.csv {mturk}.taskAnswers --column question_id=HITId"),
        format!("form.csv {mturk}.taskAnswers.answer"),
    ] {
        assert_eq!(answers(&place, &input), json!([["unknown", "not sure"]]), "{input}");
    }
    for input in ["min.json", "min.csv"] {
        assert_eq!(answers(&place, input), json!([["unknown", "tea", "soda"]]), "{input}");
    }
    place.write("form.csv", place.read("form.csv").replace("\"\"answer\"\"", "\"\"drink\"\""));
    place.run(&format!("select form.csv -o s.jsonl {mturk}.taskAnswers")).exits(1).says(&["line 2", "COLUMN.KEY"]);
}

#[test]
fn a_dotted_path_reaches_what_the_error_lists() {
    let place = Place::with_case("nested-layouts");
    for (input, columns, expected) in [
        (
            "by_image.json --image-template {id}.jpg",
            "question=qas.question",
            json!({"question_id": "91", "image": "4.jpg", "answers": ["Unknown."]}),
        ),
        (
            "tasks.json",
            "question=data.question answers=annotations.result.value.text",
            json!({"question_id": "1", "image": "a.jpg", "answers": ["unknown", "not sure"]}),
        ),
        (
            "flagged.json",
            "answers=answerability.other.answer answerable=answerability.binary",
            json!({"answers": ["not sure"], "answerable": false}),
        ),
    ] {
        let paths: Vec<_> = columns.split(' ').map(|column| column.split_once('=').unwrap().1).collect();
        place.run(&format!("select {input} -o s.jsonl")).exits(1).says(&paths);
        place.ok(&format!("select {input} -o s.jsonl --column {}", columns.replace(' ', " --column ")));
        assert_has(&place.json("s.jsonl"), expected);
    }
    let qas = |answers: [&str; 2]| json!([{"q": "Who?", "a": answers[0]}, {"q": "Why?", "a": answers[1]}]);
    place.write_lines(
        "lines.jsonl",
        &[
            json!({"id": 1, "qas": qas(["ann", "fun"]), "photo": "a.jpg"}),
            json!({"id": 2, "qas": qas(["tom", "pay"]), "photo": "b.jpg"}),
        ],
    );
    assert_eq!(
        answers(&place, "lines.jsonl --column question=qas[].q --column answers=qas.a"),
        json!([["ann"], ["fun"], ["tom"], ["pay"]])
    );
}

#[test]
fn an_images_bytes_are_not_its_path() {
    let place = Place::with_case("base64-image-column");
    place.run("run bench.tsv -o out --config offline --select all").exits(1).says(&["--image-template"]);
    place.ok("select bench.tsv -o s.jsonl --select all --image-template {question_id}.jpg");
    assert_eq!(place.lines("s.jsonl")[0]["image"], "0.jpg");
}

#[test]
fn a_zip_of_splits_says_how_to_pick_one() {
    let place = Place::with_case("zip-of-splits");
    place.run("select Annotations.zip -o s.jsonl").exits(1).says(&["test.json", "val.json", ".zip/train.json"]);
    assert_has(&place.ok("select Annotations.zip/train.json -o s.jsonl"), json!({"questions": 1}));
    place.run("select Annotations.zip/train.json -o Annotations.zip").exits(1).says(&["overwritten"]);
}
