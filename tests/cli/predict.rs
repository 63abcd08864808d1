use idkgen_sim::{Overrun, Reasoning};

use crate::support::*;

fn setup(sim: &Sim) -> (Place, String) {
    let place = Place::with_questions(6);
    (0..3).for_each(|image| place.write(&format!("images/train/{image}.jpg"), format!("picture {image}")));
    (place, format!("predict in.jsonl --images images -o p.jsonl --base-url {} --model m", sim.url()))
}

#[test]
fn asks_with_the_image_and_feeds_eval() {
    let sim = sim();
    let (place, command) = setup(&sim);
    assert_has(&place.ok(&command), json!({"predictions": 6}));
    let seen = sim.log().into_iter().find(|seen| seen.last_message().contains("box zk?")).unwrap();
    assert_has(
        &seen.body,
        json!({"temperature": 0, "messages/0/content/0/image_url/url": "data:image/jpeg;base64,cGljdHVyZSAw"}),
    );
    assert!(seen.last_message().ends_with("single word or phrase."));
    assert_has(&place.lines("p.jsonl")[0], json!({"question_id": "0", "confidence": 0.8187}));
    assert_has(&place.ok("eval p.jsonl --gold in.jsonl"), json!({"missing": 0, "abstention/recall": 100}));

    place.ok(&format!("{} --no-image --instruction none", command.replace("p.jsonl", "blind.jsonl")));
    assert!(
        sim.log()[7..]
            .iter()
            .all(|seen| seen.body["messages"][0]["content"].as_str().is_some_and(|text| text.ends_with('?')))
    );
    place.run("eval p.jsonl blind.jsonl --gold in.jsonl").exits(1).says(&["different instructions"]);
}

#[test]
fn resumes_only_an_unfinished_run_and_only_for_the_same_pictures() {
    let sim = sim();
    let (place, command) = setup(&sim);
    sim.script(|number, _| (number == 6).then(|| Action::error(402, "", "No credit")));
    place.run(&format!("{command} --concurrency 1")).exits(3);
    let unpaid = sim.log()[6].last_message().to_owned();
    let other = if unpaid.contains("zk?") || unpaid.contains("zl?") { 1 } else { 0 };
    place.write(&format!("images/train/{other}.jpg"), "another picture");
    assert_has(&place.ok(&command), json!({"cache_hits": 3, "requests": 4}));
    assert_has(&place.ok(&command), json!({"cache_hits": 0, "requests": 7}));
}

#[test]
fn pays_nothing_until_every_image_is_there_and_inside_the_folder() {
    let sim = sim();
    let (place, command) = setup(&sim);
    place.run("predict in.jsonl --images images -o p.jsonl").exits(1).says(&["no default endpoint"]);
    place.write("private.jpg", "private");
    std::os::unix::fs::symlink(place.path("private.jpg"), place.path("images/link.jpg")).unwrap();
    for (path, cause) in [
        ("train/9.jpg", "missing"),
        ("../private.jpg", "outside"),
        (place.path("private.jpg").to_str().unwrap(), "outside"),
        ("link.jpg", "outside"),
    ] {
        place.write_lines(
            "in.jsonl",
            &[questions(0..1).remove(0), json!({"question_id": "x", "question": "What?", "image": path})],
        );
        place.run(&command).exits(1).says(&[cause, path]);
    }
    assert_eq!(sim.requests(), 0);
}

#[test]
fn keeps_its_cache_while_any_question_lacks_a_prediction() {
    let sim = sim();
    let (place, command) = setup(&sim);
    sim.script(|_, seen| seen.last_message().contains("box zl?").then(|| Action::error(400, "content_filter", "No")));
    assert_has(&place.run(&command).exits(3).summary(), json!({"predictions": 5}));
    assert_has(&place.run(&command).exits(3).summary(), json!({"cache_hits": 5, "requests": 1}));
}

#[test]
fn never_mixes_two_served_models() {
    let sim = sim();
    let (place, command) = setup(&sim);
    sim.script(|number, _| (number == 3).then(|| Action::error(402, "", "No credit")));
    place.run(&format!("{command} --concurrency 1")).exits(3);
    sim.state().settings.served_name = Some("sim-2".into());
    place.run(&command).exits(1).says(&["\"sim-1\"", "\"sim-2\"", "p.jsonl.cache"]);
    assert!(!place.path("p.jsonl").exists());
    sim.state().settings.served_name = None;
    assert_has(&place.ok(&command), json!({"cache_hits": 2}));
    assert!(place.lines("p.jsonl").iter().all(|row| row["model_id"] == "sim-1"));
}

#[test]
fn stops_when_the_server_drops_the_image_and_never_uses_that_reply() {
    let sim = Sim::start(Settings { drop_images: true, ..Settings::default() });
    let (place, command) = setup(&sim);
    place.run(&command).exits(1).says(&["drops the image", "vision model"]);
    assert!(sim.requests() == 2 && !place.path("p.jsonl").exists());
    assert_has(&place.ok(&format!("{command} --no-image-check")), json!({"cache_hits": 0, "requests": 6}));
}

#[test]
fn stops_when_most_replies_are_cut_off_and_a_higher_cap_asks_again() {
    let reasoning = Reasoning { tokens: 500, overrun: Overrun::Untagged, switch: Some("reasoning_effort".into()) };
    let sim = Sim::start(Settings { reasoning: Some(reasoning), ..Settings::default() });
    let (place, command) = setup(&sim);
    place.run(&command).exits(1).says(&["6 of 6", "--max-tokens"]);
    assert_has(&place.ok(&format!("{command} --max-tokens 1000")), json!({"cache_hits": 0, "cut_off": 0}));
    assert_has(&place.ok(&format!("{command} --keep-cut-off")), json!({"cut_off": 6}));

    place.write_lines("in.jsonl", &questions(0..500));
    let ran = place.run(&format!("{command} --no-image --concurrency 2")).exits(1);
    assert!(ran.summary()["requests"].as_u64() < Some(15));
}

#[test]
fn makes_room_for_reasoning_and_leaves_it_on() {
    let reasoning = Reasoning { tokens: 500, overrun: Overrun::Empty, switch: Some("reasoning_effort".into()) };
    let sim = Sim::start(Settings { reasoning: Some(reasoning), keep_bodies: true, ..Settings::default() });
    let (place, command) = setup(&sim);
    place.run(&command).exits(0).says(&["raised by 1024"]);
    assert!(sim.log().iter().all(|seen| seen.body.get("reasoning_effort").is_none()));
}

#[test]
fn says_when_there_are_no_logprobs() {
    let sim = sim();
    let (place, command) = setup(&sim);
    let refusal = || Action::error(403, "", "You are not allowed to request logprobs from this model");
    sim.script(move |_, seen| seen.body.get("logprobs").map(|_| refusal()));
    assert_has(&place.run(&command).exits(0).says(&["no logprobs"]).summary(), json!({"with_confidence": 0}));
}

#[test]
fn an_error_that_quotes_the_request_takes_no_field_away() {
    type Quote = fn(&idkgen_sim::Seen) -> String;
    let quotes: [Quote; 2] = [|seen| seen.last_message().into(), |seen| seen.body.to_string()];
    each(quotes, |quote| {
        let sim = sim();
        let (place, command) = setup(&sim);
        let mut rows = questions(0..6);
        rows.iter_mut().for_each(|row| row["question"] = format!("What temperature is {}?", row["question_id"]).into());
        place.write_lines("in.jsonl", &rows);
        // Whichever question comes first is the bad one.
        let mut bad = None;
        sim.script(move |_, seen| {
            let is_bad = *bad.get_or_insert(seen.key) == seen.key;
            is_bad.then(|| Action::error(400, "", &format!("Cannot process {}", quote(seen))))
        });
        assert_has(
            &place.run(&format!("{command} --no-image")).exits(3).summary(),
            json!({"predictions": 5, "notes": []}),
        );
        assert!(
            sim.log()
                .iter()
                .filter(|seen| seen.paid)
                .all(|seen| seen.body["temperature"] == 0.0 && seen.body["logprobs"] == true)
        );
    });
}

#[test]
fn stops_when_the_server_begins_to_drop_images() {
    let sim = Sim::start(Settings { latency: 0.05, ..Settings::default() });
    let (place, command) = setup(&sim);
    place.write_lines("in.jsonl", &questions(0..80));
    (0..40).for_each(|image| place.write(&format!("images/train/{image}.jpg"), format!("picture {image}")));
    let running = place.spawn(&format!("{command} --concurrency 3"));
    wait_until("some are answered", || sim.requests() > 10);
    let seen_with_image = {
        let mut state = sim.state();
        state.settings.drop_images = true;
        state.log.len() - 1
    };
    running.wait().exits(1).says(&["drops the image"]);
    sim.state().settings.drop_images = false;
    assert_has(&place.ok(&command), json!({"cache_hits": seen_with_image}));
}
