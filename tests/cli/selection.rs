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
    assert_eq!(ids(&place, ""), [0, 1, 3, 5, 6]);
    assert_has(
        &place.lines("rows.jsonl")[0],
        json!({"categories": ["dont_know"], "votes": [["dog", 9], ["i don't know", 1]], "evidence": "disputed", "leading_answer": "dog"}),
    );
    assert_eq!(ids(&place, "--select all").len(), 7);
    assert_eq!(ids(&place, "--select consensus"), [1, 2, 4]);
    assert_eq!(place.lines("rows.jsonl")[1]["categories"], json!(["false_question"]));
    place.write("c.toml", "[votes]\nmax_scattered = 0\n[phrases]\ndoubt_not_sure = [\"...\", \"nonesuch\"]");
    assert_eq!(ids(&place, "--select consensus --config c.toml"), [2, 4, 5]);
}

#[test]
fn counter_examples_come_from_the_same_images_and_then_the_same_type() {
    let place = Place::with_rows(&[
        row(0, "What color is the hat?", "unknown*10"),
        row(1, "Is it sunny?", "yes*10"),
        row(2, "How many cats are there?", "unknown*10"),
        row(3, "Is it warm?", "yes*5,no*5"),
        row(4, "What color is the bus?", "red*10"),
        row(6, "How many dogs are there?", "2*10"),
    ]);
    assert_eq!(ids(&place, "--answerable 1"), [0, 1, 2, 6]);
    assert_eq!(
        place.lines("rows.jsonl").iter().map(|row| row["counter_example"] == true).collect::<Vec<_>>(),
        [false, true, false, true]
    );
    assert_has(
        &place.ok("run in.jsonl -o out --config offline --answerable 1"),
        json!({"responses": 8, "counter_examples": 2}),
    );
    assert!(place.lines("out/answers.jsonl")[1]["responses"].to_string().to_lowercase().matches("yes").count() == 2);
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
