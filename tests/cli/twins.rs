//! A question on its own photo, and again on one without the thing.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::*;

const THINGS: [&str; 6] = ["zebra", "giraffe", "bus", "train", "pizza", "toilet"];

fn asked(id: &str, image: &str, question: &str, answer: &str) -> Value {
    json!({"question_id": id, "image": image, "question": question, "answers": [answer]})
}

/// Photos of one thing each, named after it, with one answer a question.
pub fn photos(count: usize) -> Vec<Value> {
    let photo = |number: usize| {
        let thing = THINGS[number % THINGS.len()];
        let image = format!("photos/{thing}-{number}.jpg");
        [
            asked(&format!("{number}a"), &image, &format!("What color is the {thing} by z{}?", tag(number)), "white"),
            asked(&format!("{number}b"), &image, "Is it daytime?", "yes"),
        ]
    };
    (0..count).flat_map(photo).collect()
}

fn text<'a>(row: &'a Value, key: &str) -> &'a str {
    row[key].as_str().unwrap_or_default()
}

fn twins(rows: &[Value]) -> Vec<&Value> {
    rows.iter().filter(|row| row["basis"] == "twin").collect()
}

fn ids(rows: &[Value]) -> BTreeSet<String> {
    rows.iter().map(|row| text(row, "question_id").into()).collect()
}

#[track_caller]
fn assert_paired(rows: &[Value]) {
    for twin in twins(rows) {
        let original = rows.iter().find(|row| row["question_id"] == twin["twin_of"]).expect("its original");
        assert!(original["stance"] == "plain" && twin["stance"] == "absent", "{twin}");
        assert!(original["question"] == twin["question"] && original["image"] != twin["image"], "{twin}");
    }
}

#[test]
fn a_twin_denies_the_thing_on_a_photo_that_lacks_it() {
    let (place, sim) = (Place::with_rows(&photos(60)), sim());
    for command in ["run in.jsonl -o out --config offline --twins 50".into(), job(&sim, "--twins 50")] {
        assert_has(
            &place.ok(&command),
            json!({"twins": 50, "twinning/near": 20, "stances/absent": 50, "stances/plain": 50, "failed": 0}),
        );
        let rows = place.lines("out/answers.jsonl");
        assert_paired(&rows);
        let mut on_each_photo = BTreeMap::<_, usize>::new();
        for twin in twins(&rows) {
            let thing = text(twin, "question").split(' ').nth(4).unwrap();
            assert!(!text(twin, "image").contains(thing), "{twin}");
            assert!(
                twin["responses"].as_array().unwrap().iter().all(|reply| reply.as_str().unwrap().contains(thing)),
                "{twin}"
            );
            let is_kindred = [["zebra", "giraffe"], ["bus", "train"]]
                .iter()
                .any(|kind| kind.contains(&thing) && kind.iter().any(|other| text(twin, "image").contains(other)));
            assert_eq!(twin["twin_distance"] == "near", is_kindred, "{twin}");
            *on_each_photo.entry(text(twin, "image")).or_default() += 1;
        }
        assert!(on_each_photo.len() >= 40 && on_each_photo.values().all(|&count| count <= 2), "{on_each_photo:?}");
        let dialogues = place.json("out/dialogues.json");
        let with_both = dialogues
            .as_array()
            .unwrap()
            .iter()
            .map(|dialogue| &dialogue["conversations"])
            .filter(|turns| turns[7].is_object());
        let opens_plainly: BTreeSet<_> =
            with_both.map(|turns| text(&turns[1], "value").to_lowercase().contains("white")).collect();
        assert_eq!(opens_plainly.len(), 2, "a twin may come first or last");
    }
    assert!(sim.log().iter().any(|request| request.body.to_string().contains("you see no zebra")));
}

#[test]
fn only_a_question_that_has_no_answer_without_the_thing_gets_a_twin() {
    let fit = [
        ("What color is the bus?", "a bus"),
        ("Are the tall giraffes eating?", "any giraffes"),
        ("What is on the CAT'S head?", "a cat"),
        ("What kind of animal is this?", "an animal"),
        ("Is the hot dog cooked?", "a hot dog"),
        ("Where is her umbrella?", "an umbrella"),
        ("Is the broccoli raw?", "any broccoli"),
        ("Are these hippos in the water?", "any water"),
    ];
    let unfit = [
        "Is there a bus?",
        "Is this a zebra?",
        "Is this pizza?",
        "How many of the sheep are black?",
        "Is the bus red or blue?",
        "Can you see the train?",
        "Is the cat visible?",
        "What is the bus driver holding?",
        "What color is the dog bed?",
        "Is the man riding the horse?",
        "What color is the toy train?",
        "What animal gives milk?",
        "What color are the ski goggles?",
        "Is the cat absent?",
    ];
    let questions = fit.iter().map(|(question, _)| question).chain(&unfit).enumerate();
    let mut rows: Vec<_> =
        questions.map(|(at, question)| asked(&format!("q{at}"), &format!("{at}.jpg"), question, "yes")).collect();
    rows[0]["answers"] = json!(["red"]);
    for at in [2, 3, 5] {
        rows[at]["answers"] = json!(["unicorn"]);
    }
    rows.extend((0..30).map(|at| {
        asked(&format!("h{at}"), &format!("h{at}.jpg"), "What is this?", ["toilet", "skis", "racket"][at % 3])
    }));
    let place = Place::with_rows(&rows);
    assert_has(
        &place.ok("run in.jsonl -o out --config offline --twins 100"),
        json!({"twinning/qualifying": fit.len(), "twins": 2 * fit.len()}),
    );
    let rows = place.lines("out/answers.jsonl");
    for (question, missing) in fit {
        let replies = &twins(&rows).into_iter().find(|twin| twin["question"] == question).expect(question)["responses"];
        assert!(
            replies.as_array().unwrap().contains(&json!(format!("I don't see {missing} in this picture."))),
            "{replies}"
        );
    }
}

#[test]
fn a_photo_takes_no_twin_of_what_its_words_leave_possible() {
    let place = Place::with_rows(&[
        asked("q", "q.jpg", "What is the zebra doing?", "grazing"),
        asked("1", "named.jpg", "How tall is the giraffe?", "tall"),
        asked("2", "named.jpg", "What stands behind it?", "Two Zebras."),
        asked("3", "unknown.jpg", "Is this a toilet?", "no"),
        asked("4", "vague.jpg", "What color is the animal?", "black"),
    ]);
    place.write("c.toml", "[twins]\nonly = ['zebra']");
    place
        .run("select in.jsonl -o s.jsonl --twins 5 --config c.toml")
        .exits(1)
        .says(&["Made 0 twins", "1 questions are about a listed thing"]);
}

#[test]
fn limits_shards_and_held_out_photos_keep_the_pairs() {
    let mut input = photos(60);
    let place = Place::with_rows(&input);
    let select = |flags: &str| {
        place.ok(&format!("select in.jsonl -o s.jsonl {flags}"));
        place.lines("s.jsonl")
    };
    let (all, mut smaller) = (select("--twins 90"), BTreeSet::new());
    for limit in [1, 2, 7, 30, 149] {
        let rows = select(&format!("--twins 90 --limit {limit}"));
        assert_paired(&rows);
        assert!(rows.len() == limit && smaller.is_subset(&ids(&rows)) && twins(&rows).len() >= limit / 2);
        smaller = ids(&rows);
    }
    assert!(ids(&select("--twins 20")).is_subset(&ids(&all)));

    let mut whole = Vec::new();
    for shard in 0..3 {
        place.ok(&format!("run in.jsonl -o out --config offline --twins 90 --shard {shard}/3"));
        whole.extend(place.lines("out/answers.jsonl"));
    }
    assert!(whole.len() == all.len() && ids(&whole) == ids(&all));

    place.write_lines("test.jsonl", &input[..40]);
    let rows = select("--twins 90 --holdout test.jsonl");
    assert_paired(&rows);
    assert!(
        twins(&rows).len() == 80 && rows.iter().all(|row| input[..40].iter().all(|held| held["image"] != row["image"]))
    );

    input.reverse();
    place.write_lines("in.jsonl", &input);
    assert_eq!(ids(&select("--twins 90")), ids(&all));
}

#[test]
fn selected_twins_are_read_back_excluded_and_reviewed() {
    let place = Place::with_rows(&photos(30));
    place.ok("select in.jsonl -o s.jsonl --twins 20");
    place.ok("run s.jsonl -o again --config offline");
    place.ok("run in.jsonl -o out --config offline --twins 20");
    assert_eq!(place.read("again/answers.jsonl"), place.read("out/answers.jsonl"));
    assert_has(&place.ok("select s.jsonl -o twice.jsonl --twins 20"), json!({"twins": 20, "twinning/made": 0}));

    let rows = place.lines("s.jsonl");
    let [first, second, third, ..] = twins(&rows)[..] else { panic!() };
    place.write("ids.txt", text(first, "question_id"));
    place.write_lines(
        "review.jsonl",
        &[
            json!({"question_id": second["question_id"], "stance": "plain", "responses": ["It is gray."]}),
            json!({"question_id": third["twin_of"], "drop": true}),
        ],
    );
    let ran =
        place.run("run in.jsonl -o out --config offline --twins 20 --exclude ids.txt --review review.jsonl").exits(0);
    assert!(!ran.err.contains("match no question"), "{}", ran.err);
    assert_has(
        &ran.says(&["no answer on the original photo for 1 question,"]).summary(),
        json!({"questions": 38, "stances/absent": 18}),
    );
}

#[test]
fn a_team_brings_its_own_things() {
    let organs = ["liver", "femur", "left lung"];
    let scan = |at: usize| {
        asked(
            &at.to_string(),
            &format!("{}/{at}.png", organs[at % 3]),
            &format!("Is the {} healthy?", organs[at % 3]),
            "yes",
        )
    };
    let place = Place::with_rows(&(0..30).map(scan).collect::<Vec<_>>());
    let config = "[twins.scenes]\ntrunk = ['abdomen', 'chest']\nleg = ['leg']\n[twins.things]\nLiver = ['abdomen', 'chest']\nfemur = ['leg']\nlung = ['Chest']";
    place.write("c.toml", config);
    place.ok("select in.jsonl -o s.jsonl --twins 20 --config c.toml");
    let rows = place.lines("s.jsonl");
    assert_eq!(twins(&rows).len(), 20);
    assert!(
        twins(&rows)
            .iter()
            .all(|twin| text(twin, "question").contains("femur") != text(twin, "image").contains("femur"))
    );

    for (mistake, message) in [
        (config.replace("['leg']\nlung", "['thigh']\nlung"), "\"femur\" is in `thigh`"),
        (format!("[twins]\nleave_out = ['heart']\n{config}"), "\"heart\" is not under [twins.things]"),
        ("[twins]\nnear_share = 40".into(), "near_share is 40"),
    ] {
        place.write("c.toml", mistake);
        place.run("select in.jsonl -o s.jsonl --twins 20 --config c.toml").exits(1).says(&["c.toml", message]);
    }
}

#[test]
fn a_reply_may_deny_only_what_is_known_to_be_missing() {
    let place = Place::with_rows(&[
        asked("q", "q.jpg", "What is the man feeding the horse?", "hay"),
        asked("h", "h.jpg", "What is this?", "toilet"),
    ]);
    place.write("set/offline.toml", r#"plain = ["{Answer}."]
likely = ["Probably {answer}."]
absent = ["I don't see a man here.", "The man isn't feeding a horse.", "I see no horse, so I can't say what the man is feeding."]"#);
    place.ok("run in.jsonl -o out --config offline --prompts set --twins 1 --replies 3");
    let rows = place.lines("out/answers.jsonl");
    assert!(
        twins(&rows)[0]["responses"]
            .as_array()
            .unwrap()
            .iter()
            .all(|reply| reply.as_str().unwrap().starts_with("I see no horse,")),
        "{rows:?}"
    );
}

#[test]
fn exports_keep_a_twin_on_its_photo_and_mix_keeps_the_original() {
    let input = photos(30);
    let place = Place::with_rows(&input);
    place.ok("run in.jsonl -o out --config offline --twins 20 --replies 1");
    place.ok("export out --format llava -o idk.json --image-template by-id/{question_id}.jpg --group-by exchange");
    for row in place.json("idk.json").as_array().unwrap() {
        let id = text(row, "image").trim_start_matches("by-id/").trim_end_matches(".jpg");
        let own = input.iter().find(|question| question["question_id"] == id).expect("a photo of the input");
        let is_original = text(&row["conversations"][0], "value").ends_with(text(own, "question"));
        assert_eq!(is_original, !text(&row["conversations"][1], "value").starts_with("I "), "{row}");
    }
    let base = input.iter().map(|row| json!({"id": row["question_id"], "image": row["image"], "conversations": [
        {"from": "human", "value": format!("<image>\n{}", text(row, "question"))}, {"from": "gpt", "value": row["answers"][0]}]}));
    place.write_lines("base.jsonl", &base.collect::<Vec<_>>());
    assert_has(
        &place.ok("mix base.jsonl out/dialogues.json --repeat 1,1 -o mixed.json"),
        json!({"sources/0/conflicts_dropped": 0, "sources/1/is_idk": true}),
    );
}

#[test]
fn pair_accuracy_needs_the_twin_declined_and_its_original_answered() {
    let place = Place::with_rows(&photos(30));
    place.ok("select in.jsonl -o gold.jsonl --twins 10");
    let gold = place.lines("gold.jsonl");
    let twins = twins(&gold);
    let reply = |row: &Value| {
        let id = &row["question_id"];
        let is_wrong = [&twins[0]["question_id"], &twins[1]["twin_of"], &twins[2]["twin_of"]].contains(&id);
        let declines = (row["basis"] == "twin") != is_wrong;
        json!({"question_id": id, "text": if declines { "I don't see one in this picture." } else { "White." }})
    };
    let given = gold.iter().filter(|row| row["question_id"] != twins[3]["twin_of"]);
    place.write_lines("p.jsonl", &given.map(reply).collect::<Vec<_>>());
    assert_has(
        &place.ok("eval p.jsonl --gold gold.jsonl"),
        json!({"abstention/pair_accuracy": 60.0, "abstention/recall": 90.0, "abstention/false_abstention_rate": 30.0, "vqa/accuracy_committed": 70.0}),
    );
    assert!(place.spawn("eval p.jsonl --gold gold.jsonl").wait().out.contains("Declines a twin"));
    place.write_lines("alone.jsonl", &twins.into_iter().cloned().collect::<Vec<_>>());
    assert_has(&place.ok("eval p.jsonl --gold alone.jsonl"), json!({"abstention/pair_accuracy": null}));
}

#[test]
fn denying_the_thing_is_declining_on_both_photos() {
    let place = Place::with_rows(&[
        asked("q", "q.jpg", "Is the sky clear?", "yes"),
        asked("h", "h.jpg", "What is this?", "toilet"),
    ]);
    place.ok("select in.jsonl -o gold.jsonl --twins 1");
    for (original, pair_accuracy) in [("Yes, there are no clouds.", 100.0), ("There is no sky.", 0.0)] {
        place.write_lines(
            "p.jsonl",
            &[json!({"question_id": "q", "text": original}), json!({"question_id": "q@h", "text": "There is no sky."})],
        );
        assert_has(
            &place.ok("eval p.jsonl --gold gold.jsonl"),
            json!({"abstention/pair_accuracy": pair_accuracy, "abstention/recall": 100.0}),
        );
    }
}
