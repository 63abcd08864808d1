//! `export --preference` and `--short`. tests/trainers loads them with the trainers themselves.

use crate::support::*;

const INSTRUCTION: &str = "\nAnswer the question using a single word or phrase.";

/// A twin with its original, and one row of each other kind.
fn finished(flags: &str) -> Place {
    let place = Place::with_rows(&[
        row(0, "What color is the bus?", "red*10"),
        row(2, "What is this?", "toilet*10"),
        row(4, "What is he holding?", "racket*10"),
        row(6, "What is in the box?", "unknown*6,not sure*3,socks"),
        row(8, "What is on his head?", "none*10"),
        row(10, "What is she holding?", "dog*7,unknown*2,fox"),
    ]);
    place.write_lines(
        "p.jsonl",
        &[json!({"question_id": 2, "text": "toilet"}), json!({"question_id": 4, "text": "A guitar."})],
    );
    place.ok(&format!("run in.jsonl -o out --config offline --twins 1 --predictions p.jsonl --replies 1 {flags}"));
    place
}

/// The rejected reply to each question, by its image.
fn rejected(place: &Place, flags: &str) -> Value {
    place.ok(&format!("export out --format swift -o s.jsonl --preference {flags}"));
    let entry = |row: Value| {
        let question = row["messages"][0]["content"].as_str().unwrap().lines().nth(1).unwrap().to_owned();
        let is_twin = question.contains("bus") && row["images"][0] != "train/0.jpg";
        (if is_twin { "twin".into() } else { question }, row["rejected_response"].clone())
    };
    Value::Object(place.lines("s.jsonl").into_iter().map(entry).collect())
}

#[test]
fn each_kind_of_row_rejects_its_own_kind_of_wrong_reply() {
    let place = finished("");
    let rows = place.lines("out/answers.jsonl");
    let reply = |is_it: &dyn Fn(&Value) -> bool| rows.iter().find(|row| is_it(row)).unwrap()["responses"][0].clone();
    let found = rejected(&place, "");
    assert_has(
        &found,
        json!({
            "twin": reply(&|row| row["question_id"] == "0"),
            "What color is the bus?": reply(&|row| row["basis"] == "twin"),
            "What is he holding?": "A guitar.",
            "What is in the box?": "Socks.",
            "What is she holding?": "Fox.",
            "What is on his head?": null,
        }),
    );
    assert!(found["What is this?"].as_str().unwrap().starts_with('I'));
    assert_has(
        &rejected(&place, "--short 1"),
        json!({"twin": "Red", "What color is the bus?": "Unanswerable", "What is in the box?": "Socks"}),
    );
}

#[test]
fn each_trainer_gets_its_shape() {
    let place = finished("");
    assert_has(&place.ok("export out --format messages -o m.jsonl --preference"), json!({"rows": 6, "unpaired": 1}));
    assert_has(
        &place.lines("m.jsonl")[0],
        json!({"prompt/0/content/0/type": "image", "chosen/0/role": "assistant", "rejected/0/content/0/type": "text", "images": ["train/0.jpg"], "messages": null}),
    );
    place.ok("export out --format sharegpt -o data --preference");
    assert_has(
        &place.json("data/idk.json")[0],
        json!({"messages/0/content": "<image>\nWhat color is the bus?", "messages/1": null, "rejected/role": "assistant"}),
    );
    assert_has(&place.json("data/dataset_info.json"), json!({"idk/ranking": true, "idk/columns/chosen": "chosen"}));
    place.run("export out --format llava -o l.json --preference").exits(1).says(&["messages", "sharegpt", "swift"]);
}

#[test]
fn a_share_of_the_exchanges_asks_for_a_single_word() {
    let place = Place::with_rows(&crate::twins::photos(60));
    place.ok("run in.jsonl -o out --config offline --twins 50");
    assert_has(
        &place.ok("export out --format swift -o s.jsonl --group-by exchange --short 0.25"),
        json!({"rows": 200, "shortened": 50}),
    );
    let mut answers = std::collections::BTreeMap::<String, usize>::new();
    for row in place
        .lines("s.jsonl")
        .iter()
        .filter(|row| row["messages"][0]["content"].as_str().unwrap().ends_with(INSTRUCTION))
    {
        *answers.entry(row["messages"][1]["content"].as_str().unwrap().into()).or_default() += 1;
    }
    assert!(answers.keys().eq(["Unanswerable", "White"]) && answers.values().sum::<usize>() == 50, "{answers:?}");
    place.run("export out --format swift -o s.jsonl --short 25").exits(2).says(&["from 0 to 1"]);
}

#[test]
fn a_reviewers_answer_is_neither_shortened_to_the_votes_nor_rejected() {
    let place = finished("");
    place.write_lines("r.jsonl", &[json!({"question_id": 10, "responses": ["It is probably a vixen."]})]);
    place.ok("run in.jsonl -o out --config offline --review r.jsonl");
    place.ok("export out --format swift -o s.jsonl --short 1");
    assert!(place.read("s.jsonl").contains("vixen") && !place.read("s.jsonl").contains("Dog"));
    assert_has(&rejected(&place, ""), json!({"What is she holding?": null, "What is in the box?": "Socks."}));
}
