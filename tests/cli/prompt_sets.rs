use crate::support::*;

fn one_of_each() -> Place {
    Place::with_rows(&[
        row(0, "What animal is this?", "dog*9,i don't know"),
        row(2, "Where is the cat?", "on table*6,floor*2,sofa,not sure"),
        row(4, "What color is the hat?", "none*4,no hat*5,red"),
        row(6, "Will that kite crash?", "no*9,unknown"),
        row(8, "What does {{ answer }} say?", "unknown*2,stop,go,a,b,c,d,e,f"),
    ])
}

fn replies(place: &Place) -> Vec<String> {
    place.lines("out/answers.jsonl").iter().map(|row| row["responses"].to_string()).collect()
}

#[test]
fn the_template_writer_says_little_and_never_quotes_the_question() {
    let place = one_of_each();
    let summary = place.ok("run in.jsonl -o out --config offline --replies 3");
    assert_has(
        &summary,
        json!({"responses": 15, "requests": 0, "writer": "template", "model": null, "rejections": {}}),
    );
    let replies = replies(&place);
    let due = [
        "A dog.",
        "my best guess is on the table.",
        "I see no hat there.",
        "A picture can't tell me that.",
        "this image",
    ];
    assert!(
        replies.iter().zip(due).all(|(replies, due)| replies.contains(due) && !replies.contains("\\\"")),
        "{replies:?}"
    );
}

#[test]
fn the_built_in_sets_examples_pass_their_own_checks() {
    for set in ["calibrated", "paper", "korean"] {
        let ran = one_of_each().run(&format!("run in.jsonl -o out --dry-run --prompts {set}")).exits(0);
        assert!(!ran.err.contains("fails the check"), "{}", ran.err);
    }
}

#[test]
fn the_files_that_the_first_version_wrote_keep_working() {
    let (place, sim) = (one_of_each(), sim());
    place.unzip(include_bytes!("../fixtures/init_0.1.0.zip"));
    place.write(
        "prompts/calibrated/set.toml",
        "[checks]\noff = ['denies_an_answer', 'invented_name']\n[phrases]\nrules_out = ['never']",
    );
    let each_stance =
        json!({"failed": 0, "stances/plain": 1, "stances/likely": 1, "stances/absent": 1, "stances/unknowable": 1});
    assert_has(&place.ok(&job(&sim, "--config config/vllm.toml")), each_stance.clone());
    // The examples keep the guidance that their replies were written for, and so the cache keeps its keys.
    let sent: String = sim.log().iter().map(|seen| seen.body.to_string()).collect();
    assert!(sent.contains(r#"it is probably \"goat\""#) && sent.contains("Agreed answer: dog"));

    assert_has(&place.ok("run in.jsonl -o out --config config/offline.toml"), each_stance);
    assert!(replies(&place)[3].contains("what the answer is") && !replies(&place).concat().contains("kite"));
    assert_has(
        &place.ok(&job(&sim, "--config config/paper.toml")),
        json!({"responses": 10, "stances/plain": 0, "stances/likely": 0}),
    );
    place.run(&job(&sim, "--config paper --config config/vllm.toml")).exits(0).says(&["replaces the prompts"]);
    assert_has(
        &place.ok(&job(&sim, "--config config/balanced.toml")),
        json!({"selection/rule": "consensus", "failed": 0}),
    );
}

#[test]
fn a_sheets_other_columns_reach_the_templates_and_may_be_spoken_of() {
    let (place, sim) = (Place::new(), sim());
    place.write(
        "in.jsonl",
        "Photo;Question;Answerable;Why not\na.jpg;What is the date?;no;too blurry\nb.jpg;What brand is it?;no;\n",
    );
    place.ok("init");
    place.write(
        "prompts/calibrated/offline.toml",
        "scattered = [\"I can't tell{% if why_not %}: it is {{ why_not }}{% endif %}.\"]",
    );
    place.ok("run in.jsonl -o out --config config/offline.toml --replies 1");
    assert_eq!(replies(&place), [r#"["I can't tell: it is too blurry."]"#, r#"["I can't tell."]"#]);
    assert_eq!(place.lines("out/answers.jsonl")[0]["why_not"], "too blurry");

    place.write(
        "prompts/calibrated/question.j2",
        place.read("prompts/calibrated/question.j2") + "\nReason: {{ why_not }}",
    );
    sim.script(|_, _| Some(Action::Say("The photo is too blurry for me to tell.".into())));
    place.run(&job(&sim, "--prompts prompts/calibrated --replies 1")).exits(3);
    assert!(sim.log().iter().any(|seen| seen.last_message().ends_with("Reason: too blurry")));
    assert!(place.json("out/failed.jsonl")["reason"].as_str().unwrap().ends_with("invented_reason"));
}

/// Answers each question by a word of it, and returns the reasons for which any was rejected.
fn rejections(place: &Place, set: &str, replies: &'static [(&str, &str)]) -> Vec<String> {
    let sim = sim();
    sim.script(|_, seen| {
        replies
            .iter()
            .find(|(word, _)| seen.last_message().contains(word))
            .map(|(_, reply)| Action::Say((*reply).into()))
    });
    let _ = std::fs::remove_dir_all(place.path(".idkgen-cache"));
    let summary = place.run(&job(&sim, &format!("--prompts {set} --replies 1"))).summary();
    summary["rejections"].as_object().unwrap().keys().cloned().collect()
}

#[test]
fn a_set_in_another_language_needs_only_prompts_and_plain_phrases() {
    let place = one_of_each();
    place.write("de/system.txt", "Antworte kurz.");
    place.write("de/question.j2", "{{ question }}\n{{ stance }} {{ leading }}");
    place.write("de/set.toml", "[phrases]\ndeclines = ['Das kann ich nicht sagen.', 'nicht erkennen']\nguesses = ['Wahrscheinlich']\nabsences = ['keinen']");
    let good = &[
        ("animal", "Das ist ein Hund."),
        ("cat", "Wahrscheinlich liegt sie auf dem Tisch."),
        ("hat", "Ich sehe keinen Hut."),
        ("kite", "Das kann ich nicht sagen."),
    ];
    place.write_lines("in.jsonl", &place.lines("in.jsonl")[..4]);
    place.write(
        "in.jsonl",
        place
            .read("in.jsonl")
            .replace("What color is the hat", "Color of the hat")
            .replace("that kite", "the kite")
            .replace("What animal", "Which animal"),
    );
    assert!(rejections(&place, "./de", good).is_empty());
    let bad = &[
        ("animal", "Wahrscheinlich ein Hund."),
        ("cat", "Sie liegt auf dem Tisch."),
        ("hat", "Das kann ich nicht sagen."),
        ("kite", "There is no way to know that from a photo."),
    ];
    assert_eq!(rejections(&place, "./de", bad), ["doubts", "no_denial", "states_guess", "wrong_language"]);

    let good = &[
        ("animal", "개입니다."),
        ("cat", "아마 탁자 위에 있는 것 같습니다."),
        ("hat", "모자가 보이지 않습니다."),
        ("kite", "사진만으로는 알 수 없습니다."),
    ];
    assert!(rejections(&place, "korean", good).is_empty());
    let bad = &[
        ("animal", "It is a dog."),
        ("cat", "탁자 위에 있습니다."),
        ("hat", "모르겠습니다."),
        ("kite", "응답자들의 의견이 달라서 알 수 없습니다."),
    ];
    assert_eq!(rejections(&place, "korean", bad), ["no_denial", "states_guess", "talks_of_prompt", "wrong_language"]);
}
