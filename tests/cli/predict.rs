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
        sim.log()[6..]
            .iter()
            .all(|seen| seen.body["messages"][0]["content"].as_str().is_some_and(|text| text.ends_with('?')))
    );
    place.run("eval p.jsonl blind.jsonl --gold in.jsonl").exits(1).says(&["different instructions"]);
}

#[test]
fn resumes_only_an_unfinished_run_and_only_for_the_same_pictures() {
    let sim = sim();
    let (place, command) = setup(&sim);
    sim.script(|number, _| (number == 5).then(|| Action::error(402, "", "No credit")));
    place.run(&format!("{command} --concurrency 1")).exits(3);
    let unpaid = sim.log()[5].last_message().to_owned();
    let other = if unpaid.contains("zk?") || unpaid.contains("zl?") { 1 } else { 0 };
    place.write(&format!("images/train/{other}.jpg"), "another picture");
    assert_has(&place.ok(&command), json!({"cache_hits": 3, "requests": 3}));
    assert_has(&place.ok(&command), json!({"cache_hits": 0, "requests": 6}));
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
