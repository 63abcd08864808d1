use crate::support::*;

fn turns(pairs: &[(&str, &str)]) -> Value {
    pairs
        .iter()
        .flat_map(|(question, answer)| {
            [json!({"from": "human", "value": question}), json!({"from": "gpt", "value": answer})]
        })
        .collect()
}

fn setup(base: &[Value]) -> Place {
    let place = Place::with_questions(8);
    place.ok("run in.jsonl -o out --config offline");
    place.write("base.json", format!("{:#}", json!(base)));
    place
}

fn text_rows(count: usize) -> Vec<Value> {
    (0..count)
        .map(|id| json!({"id": id, "image": null, "model": "kept", "conversations": turns(&[("Hello?", "Hello.")])}))
        .collect()
}

#[test]
fn repeats_shuffles_and_cleans_rows() {
    let place = setup(&text_rows(10));
    let mix = |flags: &str| {
        (
            place.ok(&format!("mix base.json out/dialogues.json --repeat 1,10 -o m.jsonl {flags}")),
            place.lines("m.jsonl"),
        )
    };
    let (summary, rows) = mix("");
    assert_has(&summary, json!({"rows": 50, "sources/1/share": 80}));
    assert!(rows.contains(&json!({"id": "3", "model": "kept", "conversations": turns(&[("Hello?", "Hello.")])})));
    assert_eq!(rows.iter().filter(|row| row["id"] == "idk-0").count(), 10);
    assert!(mix("").1 == rows && mix("--seed 1").1 != rows);
    place.run("mix base.json out/dialogues.json --repeat 1 -o m.json").exits(1).says(&["one for each"]);
}

#[test]
fn samples_by_the_square_root_of_size() {
    let summary = setup(&text_rows(64)).ok("mix base.json out/dialogues.json --sample sqrt --total 50 -o m.json");
    assert_has(&summary, json!({"sources/0/rows_written": 40, "sources/1/rows_written": 10}));
}

#[test]
fn drops_base_exchanges_that_answer_a_declined_question() {
    let first = ("<image>\nwhat is in box zm?\nBe brief.", "Toys");
    let base = [
        ("/data/train/1.jpg", vec![first, ("Is it red?", "No")]),
        ("/data/train/1.jpg", vec![first]),
        ("other/1.jpg", vec![first]),
    ];
    let place = setup(&base.map(|(image, pairs)| json!({"id": "b", "image": image, "conversations": turns(&pairs)})));
    assert_has(
        &place.ok("mix out/dialogues.json base.json --repeat 0,1 -o m.json"),
        json!({"conflicts_dropped": 2, "rows": 2}),
    );
    assert!(
        place
            .json("m.json")
            .as_array()
            .unwrap()
            .iter()
            .any(|row| row["conversations"] == turns(&[("<image>\nIs it red?\nBe brief.", "No")]))
    );
    assert_has(
        &place.ok("mix out/dialogues.json base.json --repeat 0,1 -o m.json --keep-conflicts"),
        json!({"rows": 3}),
    );
}

#[test]
fn a_conflict_is_found_however_the_base_words_its_prompt() {
    let prompts = [
        "<image>\nQuestion: What is in box zm? Short answer:",
        "Be brief.\nWhat is in box zm?\n<image>",
        "<image>\nBased on the image, what is in box zm?",
        "<image>\nOn the left, what is in box zm?",
    ];
    let base = prompts.map(
        |prompt| json!({"image": "train/1.jpg", "conversations": turns(&[(prompt, "Toys"), ("Is it red?", "No")])}),
    );
    let place = setup(&base);
    assert_has(&place.ok("mix base.json out/dialogues.json --repeat 1,0 -o m.jsonl"), json!({"conflicts_dropped": 3}));
    assert!(place.read("m.jsonl").contains("On the left"));
    assert!(place.read("m.jsonl").contains(r"<image>\nBe brief.\nIs it red?"));
    place.write("base.json", place.read("base.json").replace("train/1.jpg", "1.jpg"));
    place
        .run("mix base.json out/dialogues.json --repeat 1,0 -o m.jsonl")
        .exits(1)
        .says(&["base.json", "file name alone"]);
}

#[test]
fn all_rows_get_one_image_column_and_a_tag_for_each_image() {
    let place = Place::with_case("mix-multi-image");
    place.ok("run q.jsonl -o out --config offline");
    for (base, key, other) in [("base.jsonl", "image", "images"), ("base_images.jsonl", "images", "image")] {
        place.ok(&format!("mix out/dialogues.json {base} --repeat 1,1 -o m.jsonl"));
        for row in place.lines("m.jsonl") {
            let tags = row["conversations"].to_string().matches("<image>").count();
            assert!(row[key].as_array().map(Vec::len) == Some(tags) && row.get(other).is_none(), "{row}");
        }
    }
}
