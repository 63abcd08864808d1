use crate::support::*;

#[test]
fn writes_one_dialogue_for_each_image() {
    let (place, sim) = (Place::with_questions(5), sim());
    let summary = place.ok(&job(&sim, ""));
    assert_has(
        &summary,
        json!({"questions": 5, "images": 3, "responses": 10, "dialogues": 3, "failed": 0, "requests": 5, "categories/unanswerable": 5, "served_models": ["sim-1"]}),
    );
    assert_eq!(place.json("out/run.json"), summary);
    place.assert_whole(5);
    let (dialogue, replies) = (&place.json("out/dialogues.json")[0], &place.lines("out/answers.jsonl")[0]["responses"]);
    let turns = dialogue["conversations"].as_array().unwrap();
    let start = json!([
        {"from": "human", "value": "<image>\nWhat is in box zk?"}, {"from": "gpt", "value": replies[0]},
        {"from": "human", "value": "What is in box zk?"}, {"from": "gpt", "value": replies[1]},
    ]);
    assert_eq!((&dialogue["image"], turns.len(), json!(turns[..4])), (&json!("train/0.jpg"), 8, start));
}

#[test]
fn the_first_request_goes_alone_and_all_share_a_prefix() {
    let (place, sim) =
        (Place::with_questions(20), Sim::start(Settings { latency: 0.05, keep_bodies: true, ..Settings::default() }));
    place.ok(&job(&sim, "--concurrency 3"));
    let log = sim.log();
    assert!(log[1].in_flight == 1 && log[1].at - log[0].at >= 0.05 && log.iter().all(|seen| seen.in_flight <= 3));
    let prefix = |at: usize| log[at].body["messages"].as_array().unwrap().split_last().unwrap().1;
    assert!((0..20).all(|at| prefix(at) == prefix(0)
        && log[at].body["n"] == 2
        && log[at].last_message().contains("unknown (4), books (2), toys (2)")));
}

#[test]
fn ceilings_are_never_passed() {
    for flags in ["--rpm 1200", "--tpm 1400000"] {
        let (place, sim) = (Place::with_questions(25), sim());
        place.ok(&job(&sim, flags));
        // The ceiling is about 20 a second either way, and a slow machine can only stretch that.
        assert!(sim.log()[24].at - sim.log()[0].at > 1.0, "{flags}");
    }
}

#[test]
fn rows_with_one_prompt_share_a_request() {
    let (place, sim) = (Place::with_rows(&[0, 7].map(|number| row(number, "Who is he?", "unknown*10"))), sim());
    assert_has(&place.ok(&job(&sim, "")), json!({"requests": 1, "responses": 4, "dialogues": 2}));
}

#[test]
fn identical_answers_are_asked_for_once_more_then_kept() {
    let (place, sim) = (Place::with_questions(1), sim());
    sim.script(|_, _| Some(Action::Say("I can't tell.".into())));
    place.write("c.toml", "[sampling]\nseed = 10");
    assert_has(
        &place.ok(&job(&sim, "--config c.toml")),
        json!({"requests": 2, "responses": 2, "identical_answers": 1}),
    );
    assert_eq!(sim.log().iter().map(|seen| seen.body["seed"].as_i64()).collect::<Vec<_>>(), [Some(10), Some(12)]);
    assert_has(&place.ok(&job(&sim, "--config c.toml")), json!({"requests": 0}));
}

#[test]
fn a_failed_question_is_listed_and_tried_again_next_time() {
    let (place, sim) = (Place::with_questions(4), sim());
    sim.script(|_, seen| seen.last_message().contains("box zl?").then(|| Action::Say("It holds toys.".into())));
    assert_has(
        &place.run(&job(&sim, "")).exits(3).summary(),
        json!({"failed": 1, "responses": 6, "requests": 7, "rejections/states_guess/count": 8}),
    );
    assert_eq!(place.lines("out/failed.jsonl")[0]["question_id"], "1");
    sim.script(|_, _| None);
    assert_has(&place.ok(&job(&sim, "")), json!({"requests": 1, "cache_hits": 3}));
    place.assert_whole(4);
}

#[test]
fn the_number_of_replies_can_be_set_and_more_cost_only_the_rest() {
    each(["", "--pack 4"], |flags| {
        let (place, sim) = (Place::with_questions(4), sim());
        for (replies, bought) in [(1, 4), (3, 12), (2, 12)] {
            let summary = place.ok(&job(&sim, &format!("--replies {replies} {flags}")));
            assert_has(&summary, json!({"responses": 4 * replies, "identical_answers": 0}));
            assert_eq!(place.json("out/dialogues.json")[0]["conversations"].as_array().unwrap().len(), 4 * replies);
            assert_eq!(place.ok("cache stats")["replies"], bought, "{flags}");
        }
        place.run(&job(&sim, "--replies 0")).exits(2);
    });
}

#[test]
fn a_plain_answer_is_not_bought_again_for_being_said_the_same_way() {
    let (place, sim) = (Place::with_rows(&[row(0, "What color is the bus?", "red*9,not sure")]), sim());
    sim.script(|_, _| Some(Action::Say("The bus is red.".into())));
    assert_has(&place.ok(&job(&sim, "")), json!({"requests": 1, "responses": 2}));
}

#[test]
fn init_writes_files_that_take_effect_and_overwrites_nothing() {
    let (mut place, sim) = (Place::with_rows(&[row(0, "Is {{ 7 * 7 }} on it?", "unknown*10")]), sim());
    place.write("prompts/calibrated/system.txt", "My own words.");
    assert_has(&place.ok("init"), json!({"kept": 1}));
    place.env = vec![("OPENAI_BASE_URL", sim.url()), ("OPENAI_API_KEY", "k".into())];
    place.ok("run in.jsonl -o out --config config/openai.toml");
    assert_eq!(sim.log()[0].body["messages"][0]["content"], "My own words.");
    assert!(sim.log()[0].last_message().contains("{{ 7 * 7 }}"));
}

#[test]
fn template_and_config_mistakes_show_before_any_request() {
    let (place, sim) = (Place::with_questions(2), sim());
    place.ok("init");
    for (template, cause) in [
        ("{{ question }}\n{% if false %}{{ qestion }}{% endif %}", "qestion"),
        ("{{ question }}\n{% if %}", "syntax"),
        ("\n{{ votes[0].text }}", "undefined"),
    ] {
        place.write("prompts/paper/question.j2", template);
        place.run(&job(&sim, "--prompts prompts/paper")).exits(1).says(&["prompts/paper/question.j2: line 2", cause]);
    }
    for (config, cause) in [
        ("\n[limits]\nrmp = 5", "line 3: unknown field `rmp`"),
        ("[sampling]\ntemperature = nan", "temperature"),
        ("[phrases]\ndeclines = [\"(\"]", "declines"),
    ] {
        place.write("c.toml", config);
        place.run(&job(&sim, "--config c.toml")).exits(1).says(&[cause]);
    }
    place.run(&job(&sim, "--rpm 0")).exits(2);
    assert_eq!(sim.requests(), 0);
}
