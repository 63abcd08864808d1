//! The shape of each format. tests/trainers loads them with the trainers themselves.

use crate::support::*;

fn finished(questions: usize) -> Place {
    let place = Place::with_questions(questions);
    place.ok("run in.jsonl -o out --config offline");
    place
}

#[test]
fn each_format_has_its_trainers_shape() {
    let place = finished(4);
    let export = |format: &str, path: &str| place.ok(&format!("export out --format {format} -o {path}"));
    export("llava", "a.json");
    assert_eq!(place.read("a.json"), place.read("out/dialogues.json"));
    place.write("data/dataset_info.json", r#"{"theirs": {}}"#);
    export("sharegpt", "data/idk.json");
    assert_has(
        &place.json("data/dataset_info.json"),
        json!({"theirs": {}, "idk/file_name": "idk.json", "idk/columns/images": "images"}),
    );
    export("swift", "s.jsonl");
    for row in [&place.json("data/idk.json")[0], &place.lines("s.jsonl")[0]] {
        assert_has(
            row,
            json!({"images": ["train/0.jpg"], "messages/0/content": "<image>\nWhat is in box zk?", "messages/2/content": "What is in box zk?", "messages/7/role": "assistant"}),
        );
    }
    export("messages", "m.jsonl");
    assert_has(
        &place.lines("m.jsonl")[0],
        json!({"messages/0/content": [{"type": "image"}, {"type": "text", "text": "What is in box zk?"}]}),
    );
    assert_has(&export("lavis", "l.json"), json!({"rows": 8}));
    assert_has(&place.json("l.json")[7], json!({"question_id": "3", "conversations/2": null}));
    place.write("hub/README.md", "theirs");
    assert_has(&export("parquet", "hub"), json!({"rows": 2, "exchanges": 8}));
    assert!(place.read("hub/README.md") == "theirs" && place.read("hub/idk.card.md").contains("| train | 2 | 8 |"));
}

#[test]
fn paths_are_rewritten_and_checked() {
    let place = finished(2);
    let command = "export out --format llava -o a.json --image-template coco/train2017/{id12}.jpg --images pictures";
    place.run(command).exits(1).says(&["missing", "coco/train2017/000000000000.jpg"]);
    place.write("pictures/coco/train2017/000000000000.jpg", "");
    assert_has(&place.ok(command), json!({"from_validation_split": false}));
    place.write("out/answers.jsonl", place.read("out/answers.jsonl").replace("train/", "val2014/"));
    place.run("export out --format llava -o a.json").exits(0).says(&["validation split"]);
}

#[test]
fn a_split_never_puts_an_image_on_both_sides() {
    let place = finished(60);
    let images = |seed: u8| {
        assert_has(
            &place.ok(&format!(
                "export out --format swift -o s.jsonl --group-by answer --val-fraction 0.3 --seed {seed}"
            )),
            json!({"rows": 60, "exchanges": 120}),
        );
        ["s.jsonl", "s.val.jsonl"]
            .map(|file| place.lines(file).iter().map(|row| row["images"].clone()).collect::<Vec<_>>())
    };
    let [train, validation] = images(1);
    assert!(!validation.is_empty() && validation.iter().all(|image| !train.contains(image)));
    assert!(images(1)[1] == validation && images(2)[1] != validation);
}
