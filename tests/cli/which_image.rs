//! One rule for when two rows are about the same image or question, in `--holdout`, `mix` and `eval`.

use crate::support::*;

fn on(image: &str, id: usize) -> Value {
    json!({"question_id": id, "image": image, "question": "What is on the shelf?", "answers": ["unknown"]})
}

#[test]
fn a_file_name_in_another_folder_is_another_image() {
    let place = Place::with_case("same-file-name-other-folder");
    place.ok("run train.json -o out --config offline");
    assert_has(
        &place.ok("mix base.jsonl out/dialogues.json --repeat 1,1 -o m.json"),
        json!({"conflicts_dropped": 0, "rows": 4}),
    );
    assert_has(&place.ok("select train.json --holdout test.json -o s.jsonl"), json!({"held_out": 0}));
}

#[test]
fn a_holdout_matches_paths_and_unique_names_and_stops_at_a_bare_name() {
    let place =
        Place::with_rows(&[on("val2014/COCO_val2014_000000000042.jpg", 1), on("scan1/a.jpg", 2), on("img/42.jpg", 3)]);
    place.write_lines("h.jsonl", &[on("coco/train2017/000000000042.jpg", 1), on("/data/scan1/a.jpg", 2)]);
    place.ok("select in.jsonl --holdout h.jsonl -o s.jsonl");
    assert_eq!(place.json("s.jsonl")["image"], "img/42.jpg");
    assert_has(
        &place.ok("select in.jsonl --holdout h.jsonl -o s.jsonl --image-template x/{name}"),
        json!({"held_out": 2}),
    );
    place.write_lines("h.jsonl", &[on("a.jpg", 1)]);
    place.run("select in.jsonl --holdout h.jsonl -o s.jsonl").exits(1).says(&["scan1/a.jpg", "file name alone"]);
}

#[test]
fn a_validation_split_tells_apart_images_with_one_file_name() {
    let place = Place::with_rows(&(0..40).map(|id| on(&format!("scan{id}/source.jpg"), id)).collect::<Vec<_>>());
    place.ok("run in.jsonl -o out --config offline");
    assert_has(
        &place.ok("export out --format llava -o x.json --val-fraction 0.5"),
        json!({"rows": 40, "files/1/split": "validation"}),
    );
}

#[test]
fn a_template_for_one_data_set_leaves_anothers_paths_alone() {
    let place = Place::with_rows(&[on("img/001.jpg", 1)]);
    place.write_lines(
        "ids.jsonl",
        &[json!({"question_id": 2, "image_id": 7, "question": "Who?", "answers": ["unknown"]})],
    );
    place
        .run("select in.jsonl ids.jsonl -o s.jsonl --image-template COCO_val2014_{id12}.jpg")
        .exits(0)
        .says(&["keep their own paths"]);
    let images: Vec<_> = place.lines("s.jsonl").iter().map(|row| row["image"].clone()).collect();
    assert_eq!(images, ["img/001.jpg", "COCO_val2014_000000000007.jpg"]);
}

#[test]
fn a_join_that_leaves_most_unmatched_or_whose_images_differ_is_refused() {
    let place = Place::with_case("pope-renumbered");
    place.run("eval pred.csv --gold coco_pope_random.json").exits(1).says(&["4 of 4", "POPE/0.jpg", "COCO_val2014"]);
    assert_has(&place.ok("eval pred.csv --gold pred.csv"), json!({"pope/f1": 100}));
    let place = Place::with_case("other-images");
    place.run("eval pred.jsonl --gold gold.jsonl").exits(1).says(&["another image", "test_0.jpg", "val_0.jpg"]);
    place.write("g.csv", "id,image,image_id,question,answer\n7,scan1/7.jpg,7,What is it?,tea");
    place.write("p.csv", "id,image,question,prediction\n7,scan9/7.jpg,What is it?,tea");
    place.run("eval p.csv --gold g.csv").exits(1).says(&["another image"]);
    assert_has(&place.ok("eval pred.jsonl --gold gold.jsonl --column image="), json!({"vqa/accuracy": 100}));
}

#[test]
fn rows_with_different_ids_or_unnamed_images_are_different_questions() {
    let place = Place::with_case("distinct-questions-merged");
    assert_has(
        &place.ok("eval charts.csv --gold charts.csv"),
        json!({"vqa/accuracy": 100, "intervals/vqa.accuracy/n": 3}),
    );
    let summary = place.ok("select embedded.parquet --image-template {question_id}.jpg --select all -o s.jsonl");
    assert_has(&summary, json!({"questions": 3, "images": 3}));
    place.write("votes.csv", "id,image,question,answer\n1,a.jpg,Who?,unknown\n2,a.jpg,Who?,tom\n");
    let ran = place.run("select votes.csv --select all -o s.jsonl").exits(0).says(&["--column question_id="]);
    assert_eq!(ran.summary()["questions"], 2);
    place.ok("select votes.csv -o s.jsonl --select paper --column question_id=");
    assert_eq!(place.json("s.jsonl")["answers"], json!(["unknown", "tom"]));
}

#[test]
fn logs_without_usable_ids_join_by_what_they_have() {
    let summary = Place::with_case("lmms-pope-all-splits").ok("eval samples_pope.jsonl --gold gold.jsonl");
    assert_has(&summary, json!({"pope/accuracy": 100, "missing": 0}));
    let summary = Place::with_case("swift-predictions").ok("eval result.jsonl --gold gold.jsonl");
    assert_has(&summary, json!({"abstention/recall": 100, "missing": 0}));
}

#[test]
fn a_question_that_was_asked_of_other_images_too_is_not_joined_by_its_words() {
    let place = Place::with_rows(&[row(0, "What is it?", "cat*10")]);
    let log = ["dog", "cat"]
        .iter()
        .zip(0..)
        .map(|(reply, id)| json!({"doc_id": id, "target": "answer", "input": "What is it?", "filtered_resps": reply}));
    place.write_lines("log.jsonl", &log.collect::<Vec<_>>());
    place.run("eval log.jsonl --gold in.jsonl").exits(1).says(&["another image"]);
}

/// A join that compared each with each would take minutes.
#[test]
fn many_questions_on_one_image_and_many_images_of_one_name_join() {
    let rows = (0..20_000).flat_map(|at| {
        [("a.jpg".to_owned(), format!("What is in box {at}?")), (format!("s{at}/source.jpg"), "What is it?".into())]
    });
    let place = Place::with_rows(
        &rows
            .map(
                |(image, question)| json!({"image": image, "question": question, "answer": "tea", "prediction": "tea"}),
            )
            .collect::<Vec<_>>(),
    );
    assert_has(&place.ok("eval in.jsonl --gold in.jsonl"), json!({"vqa/accuracy": 100, "predictions": 40_000}));
}
