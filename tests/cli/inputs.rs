use std::io::{Cursor, Write};

use crate::support::*;

const CLEAN: &str = r#"{"question_id": "007", "image": "a.jpg", "question": "What's in it, then?", "answers": ["don't know", "café", "4"]}
{"question_id": 9007199254740993, "image": "b.jpg", "question": "Who is he?", "answers": ["unknown", "tom", "none"]}"#;
const WIDE: &str = "Question ID,Image,Question,Answer 1,Answer 2,Answer 3\n007,a.jpg,\"What's in it, then?\",don't know,café,4\n9007199254740993,b.jpg,Who is he?,unknown,tom,none\n";

pub fn gzip(content: &[u8]) -> Vec<u8> {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    packed.write_all(content).unwrap();
    packed.finish().unwrap()
}

fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn xlsx() -> Vec<u8> {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook.add_worksheet().write(0, 0, "Notes").unwrap();
    let sheet = workbook.add_worksheet();
    sheet.write(0, 1, "Round two").unwrap();
    sheet.write_row(2, 1, ["ID", "File name", "QUESTION", "answer_1", "answer_2", "answer_3"]).unwrap();
    sheet
        .write_row(3, 1, ["007", "a.jpg", "What's in it, then?", "don't know", "café"])
        .unwrap()
        .write(3, 6, 4)
        .unwrap();
    sheet.write_row(5, 1, ["9007199254740993", "b.jpg", "Who is he?", "unknown", "tom", "none"]).unwrap();
    workbook.save_to_buffer().unwrap()
}

fn selected(content: &[u8], flags: &str) -> String {
    let place = Place::new();
    place.write("data", content);
    place.ok(&format!("select data -o rows.jsonl --select paper {flags}"));
    place.read("rows.jsonl")
}

#[test]
fn every_form_of_a_file_gives_the_clean_files_result() {
    let expected = selected(CLEAN.as_bytes(), "");
    assert!(expected.contains("\"007\"") && expected.contains("\"9007199254740993\""));
    let tabs = WIDE.replace(',', "\t").replace("it\t", "it,");
    let long = "id,img,question,answer\n007,a.jpg,\"What's in it, then?\",don't know\n9007199254740993,b.jpg,Who is he?,unknown\n007,a.jpg,\"What's in it, then?\",café\n007,a.jpg,\"What's in it, then?\",4\n9007199254740993,b.jpg,Who is he?,tom\n9007199254740993,b.jpg,Who is he?,none";
    let forms: [(&str, Vec<u8>); 16] = [
        ("its own output", expected.clone().into()),
        ("a byte-order mark and CRLF", format!("\u{feff}{}", CLEAN.replace('\n', "\r\n\r\n")).into()),
        ("typographic apostrophes", CLEAN.replace('\'', "’").into()),
        ("gzip", gzip(CLEAN.as_bytes())),
        ("a zip from a Mac", zip(&[("__MACOSX/._a.json", b"\0\x05"), ("license.txt", b"text"), ("a.json", CLEAN.as_bytes())])),
        ("a column for each answer", WIDE.into()),
        ("semicolons and a title", format!("Our data;;\n\n{}", tabs.replace('\t', ";").replace('\n', "\n;;;;;\n")).into()),
        ("UTF-16 from Excel", format!("\u{feff}{tabs}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("a row for each answer", long.into()),
        ("pandas lists", ",qid,image,question,answers\n0,007,a.jpg,\"What's in it, then?\",\"[\"\"don't know\"\", 'café', 4]\"\n1,9007199254740993,b.jpg,Who is he?,['unknown' 'tom' 'none']".into()),
        ("typed lists", "qid,image,question,answers\n007,a.jpg,\"What's in it, then?\",don't know; café; 4\n9007199254740993,b.jpg,Who is he?,unknown;tom;none".into()),
        ("pandas' to_json", r#"{"id":{"0":"007","1":9007199254740993},"image":{"0":"a.jpg","1":"b.jpg"},"question":{"0":"What's in it, then?","1":"Who is he?"},"answers":{"0":["don't know","café",4],"1":["unknown","tom","none"]}}"#.into()),
        ("lines, tuples and NumPy 2, beside a summary", "qid,image,question,answer,all_answers\n007,a.jpg,\"What's in it, then?\",x,\"don't know\ncafé\n4\"\n9007199254740993,b.jpg,Who is he?,x,\"('unknown', np.str_('tom'), 'none')\"".into()),
        ("pandas' split", r#"{"columns":["id","image","question","answers"],"index":[0,1],"data":[["007","a.jpg","What's in it, then?",["don't know","café",4]],[9007199254740993,"b.jpg","Who is he?",["unknown","tom","none"]]]}"#.into()),
        ("xlsx", xlsx()),
        ("Parquet with image bytes, by pyarrow", include_bytes!("../fixtures/hub_export.parquet").into()),
    ];
    for (name, content) in forms {
        assert_eq!(selected(&content, ""), expected, "{name}");
    }
    assert_eq!(
        selected(
            WIDE.replace("Answer", "Antwort").replace(",Question,", ",Frage,").as_bytes(),
            "--column question=frage --column answers=antwort1 --column answers=Antwort_2 --column answers=ANTWORT3"
        ),
        expected
    );
}

#[test]
fn a_pair_joins_by_id_in_either_order_with_paths_from_its_header() {
    let place = Place::new();
    let questions = r#"{"questions": [{"image_id": 42, "question": "Who?", "question_id": 1}, {"image_id": 7, "question": "Why?", "question_id": 2}], "data_type": "mscoco", "data_subtype": "train2014"}"#;
    let annotation = |id, image, answer| json!({"question_id": id, "image_id": image, "answers": [{"answer": "stem", "raw_answer": answer, "answer_id": 1}]});
    place.write("q.zip", zip(&[("q.json", questions.as_bytes())]));
    place.write("a.json", json!({"annotations": [annotation(2, 7, "fun"), annotation(1, 42, "unknown")]}).to_string());
    for inputs in ["q.zip a.json", "a.json q.zip"] {
        place.ok(&format!("select {inputs} -o rows.jsonl --select paper"));
        assert_has(
            &place.json("rows.jsonl"),
            json!({"question": "Who?", "image": "train2014/COCO_train2014_000000000042.jpg", "answers": ["unknown"]}),
        );
    }
    place.write("bare.json", questions.replace("mscoco", ""));
    place.run("select bare.json a.json -o rows.jsonl").exits(1).says(&["--image-template"]);
    place.ok("select bare.json a.json -o rows.jsonl --select paper --image-template x/{id}.png");
    assert_eq!(place.json("rows.jsonl")["image"], "x/42.png");
    place.write("a.json", json!({"annotations": [annotation(1, 42, "unknown")]}).to_string());
    place.run("select q.zip a.json -o rows.jsonl").exits(1).says(&["q.zip", "question 2", "do not match"]);
    place.run("select q.zip -o q.zip").exits(1).says(&["overwritten"]);
}

#[test]
fn known_data_sets_get_their_own_image_paths() {
    for (row, image) in [
        (
            json!({"question_id": 1, "image_id": "0a1b", "set_name": "val", "answers": ["unknown"]}),
            "train_images/0a1b.jpg",
        ),
        (
            json!({"question_id": "x", "image_id": 9, "split": "val", "direct_answers": ["unknown"]}),
            "val2017/000000000009.jpg",
        ),
        (
            json!({"question_id": "VizWiz_val_00000001", "image": {"bytes": "AAAA", "path": null}, "answers": ["unknown"]}),
            "VizWiz_val_00000001.jpg",
        ),
    ] {
        let text = format!("{{\"data\": [{}]}}", row.to_string().replacen('{', "{\"question\": \"What?\",", 1));
        assert!(selected(text.as_bytes(), "").contains(&format!("\"{image}\"")), "{image}");
    }
}

#[test]
fn a_bad_file_gets_its_name_and_the_cause() {
    let cases: [(Vec<u8>, &[&str]); 15] = [
        ("image\tquestion\tanswer\na.jpg\tWhat?\t\"hello\nb.jpg\tHow long?\t5\"\n".into(), &["line 2", "quote"]),
        (CLEAN[..CLEAN.len() - 9].into(), &["line 2", "cut off"]),
        (WIDE[..66].into(), &["line 2", "cut off"]),
        (gzip(CLEAN.as_bytes())[..60].into(), &["cut off"]),
        (include_bytes!("../fixtures/hub_export.parquet")[..900].into(), &["cut off"]),
        (CLEAN.replace("\"b.jpg\"", "b.jpg").into(), &["line 2", "not valid JSON"]),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:0".into(), &["Git LFS"]),
        (Vec::new(), &["empty"]),
        (r#"[{"question_id": 1, "image": "a.jpg", "question": "Who?", "answers": null}]"#.into(), &["test split"]),
        (CLEAN.replace("9007199254740993", "\"007\"").into(), &["line 2", "007", "two different questions", "line 1"]),
        (r#"{"image": "a.jpg", "question": "Who?", "answers": ["tom"]}"#.into(), &["keeps none", "--select"]),
        ("Bild,Frage,Antwort\na.jpg,Wer?,tom".into(), &["--column", "[columns]"]),
        (WIDE.chars().map(|c| c as u8).collect(), &["line 2", "UTF-8"]),
        (CLEAN.replace("[\"unknown\"", &"[".repeat(100_000)).into(), &["line 2", "nested"]),
        (gzip(&[b' '; 1 << 20]).repeat(200), &["zip bombs"]),
    ];
    for (content, words) in cases {
        let place = Place::new();
        place.write("data.bin", content);
        place.run("select data.bin -o rows.jsonl").exits(1).says(&["data.bin"]).says(words);
    }
}
