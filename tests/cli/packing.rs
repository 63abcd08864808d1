use crate::support::*;

#[test]
fn sixteen_to_a_request_need_a_quarter_of_the_quota_and_share_the_cache() {
    let (place, sim) = (Place::with_questions(64), sim());
    let tokens = |sim: &Sim| sim.log().iter().map(|seen| seen.tokens).sum::<u64>();
    assert_has(&place.ok(&job(&sim, "--pack 16")), json!({"requests": 4}));
    place.assert_whole(64);
    assert_eq!(sim.log()[0].body["response_format"]["json_schema"]["schema"]["required"][15], "q16");
    let packed = tokens(&sim);
    place.ok(&job(&sim, "--cache unpacked"));
    assert!(tokens(&sim) - packed >= 4 * packed, "{packed} of {}", tokens(&sim));

    place.write_lines("in.jsonl", &questions(0..70));
    assert_has(&place.ok(&job(&sim, "--pack 8")), json!({"requests": 1, "cache_hits": 64}));
}

#[test]
fn a_missing_or_bad_question_is_asked_again_and_at_last_alone() {
    let (place, sim) = (Place::with_questions(6), sim());
    let partial = json!({"q1": ["I can't tell.", "I don't know."], "q2": ["Toys.", "Books."], "q9": ["I can't say."]});
    sim.script(move |_, seen| seen.last_message().contains("q1:").then(|| Action::Say(partial.to_string())));
    assert_has(&place.ok(&job(&sim, "--pack 6")), json!({"responses": 12, "requests": 6}));
}

#[test]
fn servers_without_schemas_or_json_still_work() {
    let (place, sim) = (Place::with_questions(40), sim());
    sim.script(|_, seen| {
        seen.body
            .get("response_format")
            .map(|_| Action::error(400, "invalid", "This response_format type is unavailable now"))
    });
    assert_has(&place.ok(&job(&sim, "--pack 4")), json!({"requests": 12}));
    assert_eq!(sim.log()[1].body["response_format"]["type"], "json_object");
    place.assert_whole(40);

    sim.script(|_, seen| seen.last_message().contains("q1:").then(|| Action::Say("I can't tell.".into())));
    place.run(&job(&sim, "--pack 4 --cache other --concurrency 1")).exits(0).says(&["without packing"]);
    place.assert_whole(40);
}

#[test]
fn one_filtered_question_does_not_sink_its_pack() {
    let (place, sim) = (Place::with_questions(8), sim());
    sim.script(|_, seen| {
        seen.last_message().contains("box zl?").then(|| Action::error(400, "content_filter", "Filtered"))
    });
    assert_has(&place.run(&job(&sim, "--pack 8")).exits(3).summary(), json!({"failed": 1, "responses": 14}));
}
