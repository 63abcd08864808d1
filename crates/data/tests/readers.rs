//! Properties of the readers. PROPTEST_CASES turns these into a fuzzing run.

use idkgen_data::read::{Needs, ReadOptions, parse_list, read_questions};
use idkgen_data::{Question, Result};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

type Row = (String, Vec<String>);

fn read(bytes: &[u8]) -> Result<Vec<Question>> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    read_questions(&[file.path().into()], Needs::Generating, &ReadOptions::default()).map(|questions| questions.rows)
}

fn rows() -> impl Strategy<Value = Vec<Row>> {
    let text = "[a-zé😀]([a-z ,;'\"\\\\{}\\[\\]é]{0,12}[a-z?])?";
    prop::collection::vec((text, prop::collection::vec(text, 1..4)), 1..5)
}

/// The same rows in each text layout.
fn layouts(rows: &[Row]) -> Vec<String> {
    let objects: Vec<_> = rows
        .iter()
        .enumerate()
        .map(|(id, (text, answers))| json!({"question_id": id, "image": "a.jpg", "question": text, "answers": answers}))
        .collect();
    let keyed: serde_json::Map<_, _> =
        objects.iter().map(|row| (row["question_id"].to_string(), row.clone())).collect();
    let quote = |cell: &str| format!("\"{}\"", cell.replace('"', "\"\""));
    let table = |separator: &str| {
        let lines = rows.iter().enumerate().map(|(id, (text, answers))| {
            [id.to_string(), "a.jpg".into(), quote(text), quote(&json!(answers).to_string())].join(separator)
        });
        [["Question ID", "Image", "Question", "Answers"].join(separator)]
            .into_iter()
            .chain(lines)
            .collect::<Vec<_>>()
            .join("\r\n")
    };
    let lines = objects.iter().map(|row| format!("{row}\n")).collect();
    vec![
        json!(objects).to_string(),
        format!("{:#}", json!({"info": {"year": 1}, "data": objects})),
        json!(keyed).to_string(),
        lines,
        table(","),
        table(";"),
        table("\t"),
    ]
}

/// The reader takes JSON in pieces of 256 KiB. Here one ends at each byte of each layout in turn.
#[test]
fn json_is_read_wherever_a_piece_of_it_ends() {
    const PIECE: usize = 1 << 18;
    let row = r#"{"score":-0.25e-3,"question_id":12345,"ok":true,"none":null,"image":"a.jpg","question":"Caf\u00e9 \ud83d\ude00 é?","answers":[1.5,{"answer":"a\"b","p":1E2}]}"#;
    let layouts = [
        ("[", format!("{row}]")),
        ("{\"data\":", format!("[{row}],\"version\":1.25,\"years\":[10,2e1]}}")),
        ("{", format!("\"version\":0.25,\"years\":[10,2e1],\"data\":[{row}]}}")),
        (row, format!("\n{row}\n")),
    ];
    for (start, rest) in layouts {
        let expected = read(format!("{start}{rest}").as_bytes()).unwrap();
        assert_eq!((&*expected[0].id, &*expected[0].text, expected[0].answers.len()), ("12345", "Café 😀 é?", 2));
        for in_first_piece in 0..rest.len() {
            let text = format!("{start}{}{rest}", " ".repeat(PIECE - start.len() - in_first_piece));
            assert_eq!(read(text.as_bytes()).unwrap(), expected, "{start}, {in_first_piece}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_layout_gives_the_same_questions(rows in rows(), layout in 0..7usize) {
        let found = read(layouts(&rows)[layout].as_bytes()).unwrap();
        prop_assert_eq!(found.iter().map(|row| (row.text.to_string(), row.answers.iter().map(String::from).collect())).collect::<Vec<Row>>(), rows);
    }

    #[test]
    fn a_cut_file_is_refused_or_gives_whole_rows(rows in rows(), layout in 0..7usize, cut in any::<prop::sample::Index>()) {
        let text = &layouts(&rows)[layout];
        for (found, (question, answers)) in read(&text.as_bytes()[..cut.index(text.len())]).unwrap_or_default().iter().zip(&rows) {
            prop_assert_eq!(&*found.text, question);
            prop_assert!(found.answers.is_empty() || found.answers.iter().eq(answers), "{:?}", found.answers);
        }
    }

    #[test]
    fn a_mangled_file_is_read_or_refused_for_a_reason(rows in rows(), layout in 0..7usize, edits in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..4)) {
        let mut bytes = layouts(&rows).swap_remove(layout).into_bytes();
        edits.into_iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = byte);
        // That is how a caught panic is reported.
        prop_assert!(read(&bytes).err().is_none_or(|error| !error.to_string().contains("the file is damaged")));
    }

    #[test]
    fn list_cells_read_as_json_python_and_numpy_write_them(items in prop::collection::vec("[a-z ,'\"\\\\é😀\\[\\]{}:]{0,8}", 0..5), junk in "\\[.{0,20}\\]") {
        let python: Vec<_> = items.iter().map(|item| format!("'{}'", item.replace('\\', "\\\\").replace('\'', "\\'"))).collect();
        let objects: Vec<_> = python.iter().map(|item| format!("{{'answer': {item}, 'answer_id': 1}}")).collect();
        for cell in [json!(items).to_string(), format!("[{}]", python.join(", ")), format!("[{}]", python.join("\n ")), format!("[{}]", objects.join(", "))] {
            prop_assert_eq!(parse_list(&cell), Some(items.clone()), "{}", cell);
        }
        prop_assert!(parse_list(&junk).is_none_or(|found| found.len() < junk.len()));
    }
}
