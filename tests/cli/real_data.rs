//! The figures that the public data's sources give. `.ci/run` runs these; a fresh clone has no `../shared`.

use crate::support::*;

const VAL: &str = "vqav2-idk/VQAv2-IDK-val.json";

/// Paths under the data folder, separated by spaces.
pub fn file(names: &str) -> String {
    names.split(' ').map(|name| format!("{ROOT}/../shared/data/{name}")).collect::<Vec<_>>().join(" ")
}

fn pair(pattern: &str) -> String {
    file(&["questions", "annotations"].map(|half| pattern.replace('*', half)).join(" "))
}

fn okvqa() -> String {
    file("okvqa/OpenEnded_mscoco_val2014_questions.json.gz okvqa/val_annotations_rebuilt.json.gz")
}

fn assert_the_papers_counts(summary: &Value) {
    let categories = json!({"unanswerable": 2357, "false_question": 2289, "dont_know": 1343, "not_sure": 1220});
    assert_has(summary, json!({"questions": 6624, "responses": 13248, "dialogues": 5496, "categories": categories}));
}

#[test]
#[ignore = "reads ../shared/data"]
fn the_papers_validation_set_offline() {
    let place = Place::new();
    assert_the_papers_counts(&place.ok(&format!("run {} -o out --config paper --config offline", file(VAL))));
    assert!(place.lines("out/answers.jsonl").iter().all(|row| row["stance"] != "plain" && row["stance"] != "likely"));
    assert_the_papers_counts(&place.ok(&format!("run {} -o out --config offline --select paper", file(VAL))));
}

#[test]
#[ignore = "reads ../shared/data"]
fn the_papers_validation_set_on_the_default_model_at_a_quarter_of_the_price() {
    let [default, plain] = [(); 2].map(|()| Sim::start(Settings::default()));
    let summary =
        Place::new().with_default(&default).ok(&format!("run {} -o out --select paper --max-cost 5", file(VAL)));
    assert_the_papers_counts(&summary);
    assert_within(0.001, &summary["cost_usd"], default.bill());

    let place = Place::new().with_default(&plain);
    place.write("c.toml", crate::models::NO_BREAKPOINT);
    place.ok(&format!("run {} -o out --select paper --config c.toml", file(VAL)));
    assert!(default.bill() * 4.0 <= plain.bill(), "{} and {}", default.bill(), plain.bill());
}

#[test]
#[ignore = "reads ../shared/data"]
fn the_papers_validation_set_in_shards() {
    let place = Place::new();
    assert_the_papers_counts(&crate::cache::run_in_three_shards(&place, &(file(VAL) + " --config paper")));
    assert_eq!(place.read("out/failed.jsonl"), "");
}

#[test]
#[ignore = "reads ../shared/data"]
fn the_papers_validation_set_in_batches_with_kills() {
    let place = Place::new();
    let distinct =
        place.ok(&format!("run {} -o out --select paper --dry-run", file(VAL)))["estimate"]["unpacked"]["requests"]
            .as_u64()
            .unwrap();
    crate::batch::survives_kills(&place, &(file(VAL) + " --select paper"), distinct as usize);
    assert_the_papers_counts(&place.json("out/run.json"));
}

#[test]
#[ignore = "reads ../shared/data"]
fn each_data_set_selects_its_known_count() {
    let train = pair("vqav2/subset_train_*.json.gz") + " --image-template {id12}.jpg";
    for (inputs, questions, images) in [
        (train.clone(), 1224, 1186),
        (train + " --config paper", 1219, 1181),
        (file("vqav2/val5846_two_models.csv.gz") + " --image-template {id}.jpg", 435, 428),
        (pair("vizwiz/val_*_vqa_format.json.gz"), 2745, 2745),
        (file("vizwiz/val_2018_native.json.gz"), 1532, 1532),
        (pair("textvqa/val_*_vqa_format.json.gz"), 490, 464),
        (okvqa(), 4, 4),
        (file("aokvqa/aokvqa_v1p0_val.json.gz"), 11, 11),
        (file(VAL) + " --holdout " + &file("okvqa/OpenEnded_mscoco_val2014_questions.json.gz"), 5848, 5496 - 667),
    ] {
        assert_has(
            &Place::new().ok(&format!("select {inputs} -o rows.jsonl --select paper")),
            json!({"questions": questions, "images": images}),
        );
    }
}

/// The labels are a model's, made from the question and the votes. The rules were not tuned on these rows.
#[test]
#[ignore = "reads ../shared/data"]
fn stances_agree_with_the_labels() {
    let labels: Vec<Vec<_>> =
        include_str!("../fixtures/acceptable_stances.tsv").lines().map(|line| line.split('\t').collect()).collect();
    let sources = [
        ("vqav2", file(VAL)),
        ("vizwiz", pair("vizwiz/val_*_vqa_format.json.gz")),
        ("textvqa", pair("textvqa/val_*_vqa_format.json.gz")),
    ];
    for (rule, most_wrong) in [("balanced", 0.04), ("paper", 0.08)] {
        let (mut kept, mut wrong, mut doubtful, mut doubtful_kept) = (0, 0, 0, 0);
        for (source, inputs) in &sources {
            let place = Place::new();
            place.ok(&format!("select {inputs} -o rows.jsonl --select {rule} --answerable 0"));
            let rows = place.lines("rows.jsonl");
            for label in labels.iter().filter(|label| label[0] == *source) {
                let stance =
                    rows.iter().find(|row| row["question_id"] == label[1]).and_then(|row| row["stance"].as_str());
                let (acceptable, deserves_doubt) =
                    (label[2].replace("unknowable", "unknowable scattered"), !label[2].contains("plain"));
                kept += u32::from(stance.is_some());
                wrong += u32::from(stance.is_some_and(|stance| !acceptable.contains(stance)));
                doubtful += u32::from(deserves_doubt);
                doubtful_kept += u32::from(deserves_doubt && stance.is_some());
            }
        }
        println!("{rule}: {wrong} of {kept} are wrong; {doubtful_kept} of {doubtful} doubtful ones are kept");
        assert!(
            f64::from(wrong) <= most_wrong * f64::from(kept) && f64::from(doubtful_kept) >= 0.6 * f64::from(doubtful)
        );
    }
}

#[test]
#[ignore = "reads ../shared/data"]
fn consensus_agrees_with_vizwizs_label() {
    let place = Place::new();
    place.ok(&format!("select {} -o rows.jsonl --select consensus", file("vizwiz/val_2018_native.json.gz")));
    let rows = place.lines("rows.jsonl");
    let f1 = 2.0 * rows.iter().filter(|row| row["answerable"] == false).count() as f64 / (rows.len() + 921) as f64;
    assert!(f1 >= 0.8, "{f1}");
}

#[test]
#[ignore = "reads ../shared/data"]
fn scores_match_the_published_ones() {
    let pope = |version: &str| {
        file(
            &["random", "popular", "adversarial"]
                .map(|split| format!("pope/labels_{version}/coco_pope_{split}.json.gz"))
                .join(" "),
        )
    };
    let (textvqa, place) = (pair("textvqa/val_*_vqa_format.json.gz"), Place::new());
    let by_split = json!({"pope/f1": 85.947, "pope/splits/random/f1": 87.136, "pope/splits/popular/f1": 86.246, "pope/splits/adversarial/f1": 84.459});
    for (predictions, gold, expected) in [
        (
            "textvqa/pred_llava-v1.5-13b.jsonl.gz",
            textvqa.clone(),
            json!({"vqa/accuracy": 61.254, "vqa/accuracy_official": 49.094}),
        ),
        (
            "textvqa/vlmevalkit_vila_13b.xlsx.gz",
            textvqa,
            json!({"vqa/accuracy": 61.028, "vqa/accuracy_official": 48.388}),
        ),
        ("pope/pred_llava-v1.5-13b.jsonl.gz", pope("2023-08"), by_split.clone()),
        ("pope/pred_llava-v1.5-13b.jsonl.gz", pope("2023-08") + " " + &file("pope/llava_pope_test.jsonl.gz"), by_split),
        (
            "vqav2/val5846_pred_moe_rebuilt.json",
            pair("vqav2/val5846_*_rebuilt.json.gz"),
            json!({"vqa/accuracy": 74.738, "vqa/accuracy_official": 74.738}),
        ),
        (
            "okvqa/pred_with_confidence_rebuilt.json.gz",
            okvqa(),
            json!({"vqa/accuracy": 46.698, "vqa/accuracy_official": 37.979}),
        ),
        ("okvqa/pred_pica_full.json", okvqa(), json!({"vqa/accuracy": 48.482})),
    ] {
        assert_has(&place.ok(&format!("eval {} --gold {gold}", file(predictions))), expected);
    }
    place
        .run(&format!("eval {} --gold {}", file("pope/pred_llava-v1.5-13b.jsonl.gz"), pope("current")))
        .exits(1)
        .says(&["another question"]);
}

#[test]
#[ignore = "reads ../shared/data"]
fn llavas_mixture_has_two_conflicts() {
    let place = Place::new();
    place.ok(&format!(
        "run {} {} --image-template {{id12}}.jpg -o out --config offline",
        file(VAL),
        pair("vqav2/subset_train_*.json.gz")
    ));
    let summary =
        place.ok(&format!("mix {} out/dialogues.json --repeat 1,1 -o m.json", file("llava/llava_v1_5_mix1k.jsonl.gz")));
    assert!(summary["conflicts_dropped"].as_u64() >= Some(2) && summary["sources"][0]["is_idk"] == false, "{summary}");
    assert!(place.json("m.json").as_array().unwrap().iter().all(|row| row["id"].is_string()));
}

#[test]
#[ignore = "reads ../shared/data"]
fn a_quarter_of_the_questions_on_photos_qualify_for_twins_and_every_twin_gets_replies() {
    let summary = Place::new().ok(&format!("run {} -o out --config offline --twins 1000", file("photos/train.jsonl")));
    assert_has(&summary, json!({"questions_read": 2363, "failed": 0}));
    assert!(
        summary["twinning"]["qualifying"].as_u64().unwrap() * 4 >= 2363 && summary["twins"].as_u64().unwrap() > 700
    );
}
