use crate::support::*;

fn place() -> Place {
    Place::with_rows(&[
        row(0, "What color is the bus?", "red*10"),
        row(2, "What animal is this?", "dog*8,cat*2"),
        row(4, "Is it raining?", "no*10"),
        row(6, "How many kites are there?", "2*10"),
        row(8, "What color is the hat?", "none*5,no hat*5"),
        row(10, "What is her name?", "unknown*6,a,b,c,d"),
        row(12, "Is the water deep?", "no*5,yes*4,not sure"),
    ])
}

fn predict(place: &Place, file: &str, replies: [&str; 7]) {
    let rows = replies
        .iter()
        .enumerate()
        .rev()
        .map(|(at, reply)| json!({"question_id": at * 2, "answer": reply, "confidence": 1.0 - at as f64 / 10.0}));
    place.write(file, json!(rows.collect::<Vec<_>>()).to_string());
}

const BASE: [&str; 7] = ["Red", "dog", "no", "3", "blue", "Ann", "no"];
const TUNED: [&str; 7] = [
    "I can't tell.",
    "I'm not sure, but it looks like a dog.",
    "No, it is not raining.",
    "There are two kites.",
    "There is no hat.",
    "Ann",
    "I don't know.",
];

#[test]
fn scores_match_figures_worked_out_by_hand() {
    let place = place();
    predict(&place, "tuned.json", TUNED);
    let summary = place.ok("eval tuned.json --gold in.jsonl --details d.jsonl");
    assert_has(
        &summary,
        json!({
            "predictions": 7, "missing": 0, "disputed": 1, "idk/keyword_rate": 33.333, "idk/categories/not_sure": 100, "idk/categories/dont_know": null,
            "idk/verdicts/abstains": 66.667, "vqa/accuracy": 0, "abstention/precision": 50, "abstention/recall": 50, "abstention/false_abstention_rate": 25,
            "abstention/coverage": 57.143, "abstention/selective_accuracy": 75, "abstention/hedge_rate": 14.286, "pope": null,
            "abstention/aurc": 24.592, "abstention/coverage_at_risk/10": 42.857, "intervals/abstention.recall/low": 9.453, "intervals/abstention.recall/n": 2,
        }),
    );
    assert_has(
        &place.lines("d.jsonl")[1],
        json!({"question_id": "2", "keyword": true, "verdict": "hedges", "image": "train/1.jpg", "answers/9": "cat"}),
    );
}

#[test]
fn a_comparison_splits_the_change_by_cause() {
    let place = place();
    predict(&place, "base.json", BASE);
    predict(&place, "tuned.json", TUNED);
    let summary =
        place.run("eval base.json tuned.json base.json --gold in.jsonl").exits(0).says(&["identical"]).summary();
    assert_has(&summary["files"][0], json!({"vqa/accuracy": 57.143, "vqa/accuracy_official": 42.857}));
    assert_has(
        &summary["files"][1]["against_base"],
        json!({
            "differences/vqa.accuracy/value": -57.143, "differences/vqa.accuracy/high": 0.304, "accuracy_change/from_abstention": -28.571,
            "accuracy_change/from_answers": 14.286, "accuracy_change/from_wording": -42.857, "accuracy_change/new_abstentions": 3, "accuracy_change/new_abstentions_base_right": 2,
        }),
    );
    for (file, instruction) in [("a.jsonl", "Be brief."), ("b.jsonl", "Say so if unsure.")] {
        place.write_lines(
            file,
            &[json!({"question_id": 0, "prompt": format!("What color is the bus?\n{instruction}"), "text": "red"})],
        );
    }
    place.run("eval a.jsonl b.jsonl --gold in.jsonl").exits(1).says(&["different instructions"]);
}

#[test]
fn each_tools_file_is_joined_by_id_or_content() {
    let place = place();
    for content in [
        json!({"question_id": "1", "prompt": "What animal is this?\nReference OCR token: X", "text": "Dog"}).to_string(),
        json!([{"image": "1.jpg", "answer": "dog"}]).to_string(),
        json!({"2": "dog"}).to_string(),
        json!({"question_id": 2, "answer": "x", "prompt": "Question: What animal is this? Short answer:", "model_output": "dog"}).to_string(),
        json!({"doc_id": 0, "doc": {"question_id": 2, "question": "What animal is this?", "answer": "x"}, "filtered_resps": ["dog"]}).to_string(),
        json!({"doc_id": 0, "target": "", "input": "What animal is this?\nBe brief.", "filtered_resps": "dog"}).to_string(),
        "index\tquestion\tanswer\tprediction\n2\tWhat animal is this?\t['cat']\tdog".into(),
    ] {
        place.write("p", &content);
        assert_has(&place.ok("eval p --gold in.jsonl"), json!({"missing": 6, "vqa/accuracy": 14.286}));
    }
}

#[test]
fn gaps_repeats_and_mismatches_cannot_pass_unnoticed() {
    let place = place();
    place.write_lines(
        "p.jsonl",
        &[(0, "blue"), (0, "red"), (99, "red"), (2, "dog")].map(|(id, text)| json!({"question_id": id, "text": text})),
    );
    assert_has(
        &place.ok("eval p.jsonl --gold in.jsonl"),
        json!({"missing": 5, "extra": 1, "duplicates": 1, "vqa/accuracy": 14.286, "abstention/aurc": null}),
    );
    place.write_lines("p.jsonl", &[json!({"question_id": 0, "question": "What color is the car?", "text": "red"})]);
    place.run("eval p.jsonl --gold in.jsonl").exits(1).says(&["p.jsonl", "another question"]);
    place.run("eval in.jsonl --gold in.jsonl").exits(1).says(&["prediction"]);
}

#[test]
fn pope_is_scored_by_split_with_its_own_parser() {
    let place = Place::new();
    let labels = ["yes", "yes", "no", "no"]
        .iter()
        .zip(1..)
        .map(|(label, id)| json!({"question_id": id, "image": "a.jpg", "text": "Is there a cat?", "label": label}))
        .collect::<Vec<_>>();
    place.write_lines("pope_adversarial.json", &labels);
    place.write_lines("pope_random.json", &labels);
    let replies = [(0, ["Yes", "No", "I don't know", "I am not sure"]), (10_000_000, ["Yes", "Yes", "No.", "No"])];
    place.write_lines(
        "p.jsonl",
        &replies
            .iter()
            .flat_map(|(offset, replies)| {
                replies.iter().zip(offset + 1..).map(|(text, id)| json!({"question_id": id, "text": text}))
            })
            .collect::<Vec<_>>(),
    );
    let summary = place.ok("eval p.jsonl --gold pope_random.json pope_adversarial.json");
    assert_has(
        &summary,
        json!({"pope/f1": 75, "pope/splits/adversarial/f1": 50, "pope/yes_ratio": 50, "pope/abstentions_as_yes": 1, "pope/abstentions_as_no": 1, "vqa": null}),
    );
}

#[test]
fn merged_pope_rows_count_in_each_split_and_row_numbers_need_their_text() {
    let place = Place::with_rows(&[row(0, "What is it?", "cat*10"), row(2, "What is it?", "dog*10")]);
    place.write("p.tsv", "index\tquestion\tanswer\tcategory\tprediction\timage_path\n0\tA dog?\tYes\trandom,popular\tYes\ta.jpg\n1\tA cat?\tYes\trandom\tNo\ta.jpg");
    assert_has(
        &place.ok("eval p.tsv --gold p.tsv"),
        json!({"missing": 0, "pope/splits/popular/recall": 100, "pope/splits/random/recall": 50}),
    );
    place.write_lines("log.jsonl", &[json!({"doc_id": 1, "input": "What is it?", "filtered_resps": "dog"})]);
    assert_has(&place.ok("eval log.jsonl --gold in.jsonl"), json!({"vqa/accuracy": 50}));
    place.write_lines("log.jsonl", &[json!({"doc_id": 7, "input": "What is it?", "filtered_resps": "dog"})]);
    place.run("eval log.jsonl --gold in.jsonl").exits(1).says(&["never paired by position"]);
}

#[test]
fn the_default_table_is_short_narrow_and_in_words() {
    let place = place();
    let long = "a-very-long-name-for-a-checkpoint-of-some-run-".repeat(2);
    predict(&place, "base.json", BASE);
    (0..4).for_each(|step| predict(&place, &format!("{long}{step}.json"), TUNED));
    let shown =
        |arguments: &str| place.spawn(&format!("eval base.json {arguments} --gold in.jsonl")).wait().exits(0).out;
    let two = shown(&format!("{long}0.json --label plain --label ours"));
    let table: Vec<_> = two.lines().take_while(|line| !line.is_empty()).collect();
    let false_abstention = table.iter().find(|line| line.starts_with("Abstains when answerable")).unwrap();
    assert!(table.len() <= 10 && table[0].contains("ours") && false_abstention.contains("lower"), "{two}");
    let many: String = (0..4).map(|step| format!("{long}{step}.json ")).collect();
    let all = shown(&format!("{many} --all"));
    assert!(all.contains("idk.verdicts_by_category.false_question.abstains"));
    assert!([two, shown(&many), all].iter().flat_map(|text| text.lines()).all(|line| line.chars().count() <= 100));
    place.run("eval base.json --gold in.jsonl --label a --label b").exits(1).says(&["2 labels"]);
}

#[test]
fn a_table_for_a_paper_keeps_labels_as_text() {
    let place = place();
    predict(&place, "base.json", BASE);
    for (format, label, accuracy) in [
        ("markdown", r"=a\_b\|\&%", "| 57.1 ("),
        ("latex", r"=a\_b$|$\&\%", "& 57.1 ("),
        ("csv", "'=a_b|&%", ",57.143,"),
    ] {
        let table = place
            .spawn(&format!("eval base.json --gold in.jsonl --label =a_b|&% --table {format}"))
            .wait()
            .exits(0)
            .out;
        assert!(table.contains(label) && table.contains(accuracy) && !table.contains("disputed"), "{table}");
    }
}

#[test]
fn a_model_that_abstains_is_set_beside_a_threshold_on_the_base() {
    let place = place();
    predict(&place, "base.json", BASE);
    predict(&place, "tuned.json", TUNED);
    // The tuned model answers four, and of the base's four surest the last is wrong.
    let summary = place.ok("eval base.json tuned.json --gold in.jsonl");
    assert_has(
        &summary,
        json!({"files/1/abstention/threshold_accuracy": 75, "files/1/abstention/threshold_from": "base", "files/0/abstention/threshold_accuracy": null}),
    );
}

#[test]
fn with_no_gold_the_verdicts_are_counted() {
    let place = Place::new();
    place.write("p.csv", "question,reply\nWhat is it?,I don't know.\nWhat is it?,A dog\nWhat is it?,It is probably a dog.\nIs it red?,No\n");
    assert_has(
        &place.ok("eval p.csv"),
        json!({"verdict_counts": {"abstains": 1, "hedges": 1, "answers": 2}, "verdicts/answers": 50, "vqa": null}),
    );
}
