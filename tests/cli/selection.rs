use crate::support::*;

fn ids(place: &Place, flags: &str) -> Vec<usize> {
    place.ok(&format!("select in.jsonl -o rows.jsonl {flags}"));
    place.lines("rows.jsonl").iter().map(|row| row["question_id"].as_str().unwrap().parse().unwrap()).collect()
}

#[test]
fn each_rule_keeps_its_own_and_records_why() {
    let place = Place::with_rows(&[
        row(0, "What animal is this?", "dog*9,I don't know"),
        row(1, "What is her name?", "a,b,c,d,e,f,g,h,i,unknown"),
        row(2, "What color is the hat?", "no hat*6,red*4"),
        row(3, "How many hats?", "none*6,0*4"),
        row(4, "What does it say?", "cant tell*3,no parking*3,stop*2,go,yield"),
        row(5, "What is this?", "nonesuch*10"),
        row(6, "Is it red?", "yes*9,it is unknown to me what this is"),
    ]);
    assert_eq!(ids(&place, "--config paper"), [0, 1, 3, 5]);
    assert_eq!(ids(&place, "--select paper"), [0, 1, 3, 5, 6]);
    assert_has(
        &place.lines("rows.jsonl")[0],
        json!({"categories": ["dont_know"], "votes": [["dog", 9], ["i don't know", 1]], "evidence": "disputed", "leading_answer": "dog", "stance": "plain", "basis": "votes", "counter_example": true}),
    );
    assert_eq!(ids(&place, "--select all").len(), 7);
    assert_eq!(ids(&place, "--select consensus"), [1, 2, 4]);
    assert_eq!(place.lines("rows.jsonl")[1]["categories"], json!(["false_question"]));
    place.write("c.toml", "[votes]\nmax_scattered = 0\n[phrases]\ndoubt_not_sure = [\"...\", \"nonesuch\"]");
    assert_eq!(ids(&place, "--select consensus --config c.toml"), [2, 4, 5]);
}

fn stances(place: &Place) -> Vec<String> {
    place.lines("rows.jsonl").iter().map(|row| row["stance"].as_str().unwrap().into()).collect()
}

#[test]
fn the_default_keeps_what_is_sure_and_the_papers_recipe_declines_it_all() {
    let place = Place::with_rows(&[
        row(0, "What animal is this?", "dog*9,i don't know"),
        row(2, "What color is the hat?", "none*6,no hat*2,red*2"),
        row(4, "What fruit is this?", "pear*6,apple*2,plum,not sure"),
        row(6, "Is it warm?", "yes*5,no*4,unknown"),
        row(8, "What color is the hat?", "red*6,blue*4"),
    ]);
    let ran = place.run("select in.jsonl -o rows.jsonl").exits(0).says(&["too few", "Left out 1", "mixed votes"]);
    assert_has(
        &ran.summary(),
        json!({"matched": 4, "left_out": {"mixed_votes": 1}, "stances/plain": 1, "stances/unsure": 0, "counter_examples_lacking": 1}),
    );
    assert_eq!(stances(&place), ["plain", "absent", "likely"]);
    assert_eq!(ids(&place, "--select paper"), [0, 2, 4, 6]);
    assert_eq!(stances(&place), ["plain", "absent", "likely", "scattered"]);
    for recipe in ["--config paper", "--config paper --config vllm", "--config offline --config paper"] {
        assert_eq!(ids(&place, recipe), [0, 2, 4, 6]);
        assert_eq!(stances(&place), ["scattered", "absent", "scattered", "scattered"]);
    }
}

#[test]
fn counter_examples_have_the_same_text_on_another_image_and_else_the_same_opening() {
    let place = Place::with_rows(&[
        row(0, "What color is the hat?", "unknown*10"),
        row(1, "What color is the hat?", "red*10"),
        row(2, "How many cats are there?", "unknown*10"),
        row(3, "Is it sunny?", "yes*10"),
        row(4, "What color is the hatch?", "red*10"),
        row(6, "How many cats are there?", "2*6,3*4"),
        row(8, "How many dogs are there?", "2*10"),
        row(10, "what color is the hat", "blue*8,navy*2"),
    ]);
    assert_eq!(ids(&place, ""), [0, 2, 8, 10]);
    assert_eq!(stances(&place), ["scattered", "scattered", "plain", "plain"]);
    assert_eq!(ids(&place, "--answerable 2"), [0, 2, 3, 4, 8, 10]);
    assert_eq!(ids(&place, "--select consensus"), [0, 2]);
    assert_eq!(ids(&place, "--limit 2").len(), 2);
    assert_eq!(stances(&place), ["scattered", "plain"]);
}

#[test]
fn a_data_sets_label_is_followed_whatever_the_size_of_the_panel() {
    let labelled = |number, votes, answerable: u8| {
        let mut row = row(number, "What is this?", votes);
        row["answerable"] = answerable.into();
        row
    };
    let place = Place::with_rows(&[
        labelled(0, "soup*7,unsuitable*3", 0),
        labelled(2, "unanswerable*4,a,b,c,d,e,f", 1),
        labelled(4, "soup*10", 1),
    ]);
    assert_has(&place.ok("select in.jsonl -o rows.jsonl"), json!({"left_out": {"answerable_without_answer": 1}}));
    assert_eq!(stances(&place), ["scattered", "plain"]);
    assert_eq!(place.lines("rows.jsonl")[0]["basis"], "label");
}

#[test]
fn a_larger_limit_includes_a_smaller_one_in_any_order() {
    let place = Place::with_questions(50);
    let small = ids(&place, "--limit 5");
    place.write_lines("in.jsonl", &questions((0..50).rev()));
    let large = ids(&place, "--limit 20");
    assert!(
        small.len() == 5 && large.len() == 20 && small.iter().all(|id| large.contains(id)) && small != [0, 1, 2, 3, 4]
    );
}

#[test]
fn holdout_goes_by_image_id_and_exclude_by_question_id() {
    let place = Place::with_questions(8);
    place.write("in.jsonl", place.read("in.jsonl").replace("train/", "train2017/00000000000"));
    place.write("benchmark.json", r#"{"questions": [{"question_id": 0, "image_id": 1, "question": "Who?"}, {"question_id": 1, "image": "val2014/COCO_val2014_000000000003.jpg", "question": "Why?"}]}"#);
    for list in [
        "0\r\n\r\n5\r\n",
        "[0, \"5\"]",
        "{\"question_id\": \"0\", \"reason\": \"x\"}\n{\"question_id\": 5}",
        "question_id,note\n0,1\n5,4",
    ] {
        place.write("ids", list);
        assert_eq!(ids(&place, "--holdout benchmark.json --exclude ids"), [1, 4], "{list}");
    }
    place.run("select in.jsonl -o rows.jsonl --holdout in.jsonl").exits(1).says(&["keeps nothing", "--holdout"]);
}

#[test]
fn a_counter_example_is_answerable_when_the_rows_are_a_test_set() {
    let place = Place::with_rows(&[
        row(0, "What is he on?", "unknown*10"),
        row(2, "What is he on?", "sofa*5,couch*4,not sure"),
    ]);
    assert_eq!(ids(&place, ""), [0, 2]);
    place.write_lines("p.jsonl", &[0, 2].map(|id| json!({"question_id": id, "text": "I can't tell."})));
    assert_has(
        &place.ok("eval p.jsonl --gold rows.jsonl"),
        json!({"abstention/false_abstention_rate": 100, "abstention/recall": 100}),
    );
}
