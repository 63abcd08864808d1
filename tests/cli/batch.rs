use idkgen_sim::{BatchSettings, Reasoning, completion};

use crate::support::*;

fn provider(faults: f64, batch: BatchSettings) -> Sim {
    Sim::start(Settings { faults, batch, ..Settings::default() })
}

/// Kills the job as each of its first three batches is made, before the provider has told it so.
pub fn survives_kills(place: &Place, inputs: &str, requests: usize) {
    let sim = provider(0.1, BatchSettings { seconds: 0.3, expiries: 2, create_delay: 0.5, queue_tokens: None });
    let command = job(&sim, "--batch").replace("in.jsonl", inputs);
    for made in 1..=3 {
        let _killed = place.spawn(&command);
        wait_until("a batch is made", || sim.state().batches.all.len() >= made);
    }
    place.ok(&command);
    assert_eq!(sim.paid(), requests);
    assert!(sim.state().batches.files.is_empty() && sim.log().iter().filter(|seen| !seen.in_batch).count() < 12);
}

#[test]
fn expiries_failed_lines_and_kills_buy_nothing_twice() {
    let place = Place::with_questions(200);
    survives_kills(&place, "in.jsonl", 200);
    place.assert_whole(200);
}

#[test]
fn waves_stay_under_the_queue_limit_and_packs_work() {
    let (place, sim) = (
        Place::with_questions(100),
        provider(0.0, BatchSettings { seconds: 0.1, queue_tokens: Some(12_000), ..BatchSettings::default() }),
    );
    place.run(&job(&sim, "--batch --pack 4")).exits(0).says(&["queue is full"]);
    place.assert_whole(100);
    assert!(sim.paid() == 25 && sim.state().batches.all.len() > 3);
}

#[test]
fn a_wrong_key_shows_before_any_upload_and_a_batch_only_deployment_works() {
    let (place, sim) = (Place::with_questions(5), sim());
    sim.script(|_, _| Some(Action::error(401, "invalid_api_key", "Wrong")));
    place.run(&job(&sim, "--batch")).exits(1);
    assert!(sim.state().batches.all.is_empty());
    sim.script(|_, seen| {
        (!seen.in_batch).then(|| Action::error(400, "OperationNotSupported", "Not for this deployment"))
    });
    place.ok(&job(&sim, "--batch"));
    place.assert_whole(5);
}

#[test]
fn a_cancelled_batch_gives_up_its_results_to_an_online_run() {
    let (place, sim) = (
        Place::with_questions(20),
        provider(0.0, BatchSettings { seconds: 600.0, expiries: 1, ..BatchSettings::default() }),
    );
    let running = place.spawn(&job(&sim, "--batch"));
    let status = format!("batch status --base-url {}", sim.url());
    wait_until("the batch is made", || sim.state().batches.all.len() == 1);
    assert_has(&place.ok(&status), json!({"batches/0/status": "in_progress", "batches/0/requests": 19}));
    running.signal("INT");
    running.wait().exits(130);
    place.run(&job(&sim, "")).exits(3).says(&["bought twice"]);
    assert_has(&place.ok(&status.replace("status", "cancel")), json!({"batches/0/status": "cancelled"}));
    assert_has(&place.ok(&job(&sim, "")), json!({"requests": 10}));
    assert_eq!((sim.paid(), &place.ok(&status)["open"]), (20, &json!(0)));
}

#[test]
fn files_go_out_and_come_back_in_any_state() {
    let (place, sim) = (Place::with_questions(6), sim());
    let export = job(&sim, "").replace("run in.jsonl -o out", "batch export in.jsonl -o requests.jsonl");
    assert_has(&place.ok(&export), json!({"requests": 6}));
    let requests = place.lines("requests.jsonl");
    assert_has(&requests[0], json!({"method": "POST", "url": "/v1/chat/completions", "body/model": "m"}));
    let id = |at: usize| &requests[at]["custom_id"];
    let good = |at| json!({"custom_id": id(at), "response": {"status_code": 200, "body": completion(&[("I can't tell.".into(), "stop"), ("I don't know.".into(), "stop")], 9)}, "error": null});
    let repeated = good(4);
    place.write_lines("results.jsonl", &[
        repeated.clone(),
        good(0),
        repeated,
        json!({"custom_id": id(1), "response": {"status_code": 400, "body": null}, "error": {"error": {"message": "too long", "code": 400}}}),
        json!({"custom_id": id(2), "response": {"status_code": 400, "body": null}, "error": "unsupported"}),
        json!({"custom_id": id(3), "response": null, "error": {"code": "batch_expired"}}),
    ]);
    place.write("results.jsonl", place.read("results.jsonl") + "{\"custom_id\": \"cut");
    assert_has(
        &place.ok("batch import results.jsonl"),
        json!({"replies": 4, "repeated": 1, "failed": 3, "unreadable": 1, "missing": 4}),
    );
    assert_has(&place.ok("batch import results.jsonl"), json!({"replies": 0}));
    place.run("batch import requests.jsonl").exits(1).says(&["file of results"]);
    assert_has(&place.ok(&export), json!({"requests": 4}));
    assert_has(&place.ok(&job(&sim, "")), json!({"requests": 4, "responses": 12}));
}

#[test]
fn results_that_do_not_download_whole_are_kept_and_a_cancel_stops_a_live_run() {
    let (place, sim) =
        (Place::with_questions(10), provider(0.0, BatchSettings { seconds: 600.0, ..BatchSettings::default() }));
    let running = place.spawn(&job(&sim, "--batch"));
    wait_until("the batch is made", || sim.state().batches.all.len() == 1);
    let results =
        std::mem::replace(&mut sim.state().batches.files.get_mut("file-2").unwrap().1, "<html>Sign in</html>".into());
    let cancel = format!("batch cancel --base-url {}", sim.url());
    place.ok(&cancel);
    running.wait().exits(1).says(&["did not download whole"]);
    sim.state().batches.files.get_mut("file-2").unwrap().1 = results;
    assert_has(&place.ok(&job(&sim, "--batch")), json!({"requests": 0, "responses": 20}));

    sim.state().settings.batch.expiries = 1;
    place.write_lines("in.jsonl", &questions(0..20));
    let running = place.spawn(&job(&sim, "--batch"));
    wait_until("the next is made", || sim.state().batches.all.len() == 2);
    place.ok(&cancel);
    running.wait().exits(3).says(&["cancelled"]);
    assert_eq!(sim.state().batches.all.len(), 2);
}

#[test]
fn error_lines_do_not_stand_in_for_missing_results() {
    let (place, sim) =
        (Place::with_questions(21), provider(0.0, BatchSettings { seconds: 600.0, ..BatchSettings::default() }));
    sim.script(|number, _| (1..11).contains(&number).then(|| Action::error(500, "", "Broken")));
    let running = place.spawn(&job(&sim, "--batch"));
    wait_until("the batch is made", || sim.state().batches.all.len() == 1);
    let whole = sim.state().batches.files["file-2"].1.clone();
    sim.state().batches.files.get_mut("file-2").unwrap().1 = whole.split_inclusive('\n').take(4).collect();
    place.ok(&format!("batch cancel --base-url {}", sim.url()));
    running.wait().exits(1).says(&["did not download whole"]);
    sim.state().batches.files.get_mut("file-2").expect("it was not deleted").1 = whole;
    place.ok(&job(&sim, ""));
    assert_eq!(sim.paid(), 21);
}

#[test]
fn a_merged_cache_collects_the_batches_of_its_sources() {
    let (place, sim) =
        (Place::with_questions(8), provider(0.0, BatchSettings { seconds: 1.0, ..BatchSettings::default() }));
    let killed = place.spawn(&job(&sim, "--batch --cache shard"));
    wait_until("the batch is made", || sim.state().batches.all.len() == 1);
    drop(killed);
    place.ok("cache merge shard");
    assert_has(&place.ok(&job(&sim, "--batch")), json!({"requests": 0, "responses": 16}));
}

#[test]
fn a_vanished_batch_can_be_given_up() {
    let (place, sim) =
        (Place::with_questions(8), provider(0.0, BatchSettings { seconds: 600.0, ..BatchSettings::default() }));
    let running = place.spawn(&job(&sim, "--batch"));
    let status = format!("batch status --base-url {}", sim.url());
    wait_until("the batch is made", || sim.state().batches.all.len() == 1);
    wait_until("its id is recorded", || place.ok("batch status")["batches"][0]["id"] == "batch_1");
    sim.state().batches.all.clear();
    running.wait().exits(1).says(&["does not know", "idkgen batch forget batch_1"]);
    assert_has(&place.run(&status).exits(0).says(&["batch forget"]).summary(), json!({"batches/0/status": "missing"}));
    place.run("batch forget batch_2").exits(1).says(&["batch status"]);
    place.ok("batch forget batch_1");
    assert_has(&place.ok(&job(&sim, "")), json!({"requests": 7}));
}

#[test]
fn with_no_online_probe_a_few_lines_learn_the_dialect_first() {
    let (place, sim) = (Place::with_questions(100), sim());
    sim.script(|_, seen| match seen.in_batch {
        false => Some(Action::error(400, "OperationNotSupported", "Not for this deployment")),
        true => seen.body.get("max_tokens").map(|_| Action::error(400, "unsupported", "Do not send max_tokens")),
    });
    place.run(&job(&sim, "--batch")).exits(0).says(&["a few lines"]);
    place.assert_whole(100);
    let totals: Vec<_> =
        sim.state().batches.all.iter().map(|batch| batch.ended["request_counts"]["total"].clone()).collect();
    assert_eq!(totals, [4, 4, 96]);
}

#[test]
fn a_batch_with_no_usable_line_is_not_bought_again() {
    let (place, sim) = (Place::with_questions(50), sim());
    sim.script(|_, seen| seen.in_batch.then(|| Action::raw(200, completion(&[("I can't".into(), "length")], 1000))));
    assert_has(&place.run(&job(&sim, "--batch")).exits(1).says(&["cut off"]).summary(), json!({"failed": 0}));
    let sizes: Vec<_> =
        sim.state().batches.all.iter().map(|batch| batch.ended["request_counts"]["total"].clone()).collect();
    assert!(sizes[1..].iter().all(|size| size.as_u64() <= Some(4)), "{sizes:?}");
}

#[test]
fn results_that_are_gone_are_not_bought_again_unasked() {
    let (place, sim) =
        (Place::with_questions(8), provider(0.0, BatchSettings { seconds: 1.0, ..BatchSettings::default() }));
    let running = place.spawn(&job(&sim, "--batch"));
    wait_until("the batch is made", || sim.state().batches.all.len() == 1);
    sim.state().batches.files.clear();
    running.wait().exits(1).says(&["no longer has", "batch forget"]);
    assert_eq!(sim.paid(), 8);
}

#[test]
fn what_an_earlier_session_learned_is_learned_again() {
    let reasoning = Some(Reasoning { tokens: 500, switch: Some("reasoning_effort".into()), ..Reasoning::default() });
    let batch = BatchSettings { seconds: 0.5, expiries: 1, ..BatchSettings::default() };
    let (place, sim) = (Place::with_questions(100), Sim::start(Settings { reasoning, batch, ..Settings::default() }));
    let killed = place.spawn(&job(&sim, "--batch"));
    wait_until("the batch is made", || sim.state().batches.all.len() == 1);
    drop(killed);
    place.ok(&job(&sim, "--batch"));
    assert_eq!((sim.paid(), sim.requests()), (100, 102));
}

#[test]
fn an_imported_file_of_one_sentence_never_reaches_the_data() {
    let (place, sim) = (Place::with_questions(40), sim());
    place.ok(&job(&sim, "").replace("run in.jsonl -o out", "batch export in.jsonl -o requests.jsonl"));
    let body = completion(&[("I can't say.".into(), "stop")], 9);
    let result =
        |request: &Value| json!({"custom_id": request["custom_id"], "response": {"status_code": 200, "body": body}});
    place.write_lines("results.jsonl", &place.lines("requests.jsonl").iter().map(result).collect::<Vec<_>>());
    place.ok("batch import results.jsonl");
    place.run(&job(&sim, "")).exits(0).says(&["same cached reply"]);
    place.assert_whole(40);
}
