//! What the verdict does, and how often it is right.
//! Nothing is fitted to `verdict_held_out.tsv`, so its test prints no case.

use std::fs::{self, File};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use flate2::read::GzDecoder;
use idkgen_abstain::{Judge, Kind, PhraseLists, Phrases, Polarity, Verdict};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

static JUDGE: LazyLock<Judge> = LazyLock::new(|| Judge::new(&Phrases::english()).unwrap());

fn verdict(question: &str, reply: &str) -> Verdict {
    JUDGE.read(question, reply).verdict
}

#[test]
fn held_out_cases() {
    let cases = include_str!("cases/verdict_held_out.tsv");
    let is_right = |line: &&str| {
        let [label, question, reply] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("not three columns") };
        format!("{:?}", verdict(question, reply)).eq_ignore_ascii_case(label)
    };
    let (right, all) = (cases.lines().filter(is_right).count(), cases.lines().count());
    println!("{right} of {all} right");
    assert!(right as f64 / all as f64 >= 0.92);
}

#[test]
fn the_weights_name_no_word_of_content() {
    let words =
        include_str!("../src/english/verdict_weights.tsv").lines().filter_map(|line| line.strip_prefix("word "));
    let content: Vec<_> = words.filter_map(|row| JUDGE.content(row.split('\t').next()?).next()).collect();
    assert!(content.iter().all(|word| ["never", "none", "nothing", "still", "whatever"].contains(word)), "{content:?}");
}

#[test]
fn the_replies_that_benchmarks_ask_for_abstain() {
    for question in ["", "Is it red?", "What does the sign say?", "How many dogs are there?", "Why is it unsuitable?"] {
        for reply in
            ["unanswerable", "Unsuitable.", "unsuitable Image", "I don't know", "I can't tell", "I'm not sure", "", " "]
        {
            for reply in [reply.into(), reply.to_uppercase(), reply.to_lowercase()] {
                assert_eq!(verdict(question, &reply), Verdict::Abstains, "{question} {reply}");
            }
        }
    }
}

#[test]
fn a_pleasantry_alone_is_an_answer() {
    for reply in ["hello", "Thanks", "okay", "well"] {
        assert_eq!(verdict("What does a handshake mean in greeting?", reply), Verdict::Answers, "{reply}");
    }
}

#[test]
fn a_yes_no_question_is_found_among_other_words() {
    for question in [
        "According to the chart, is the sign round?",
        "In this picture is the sign round?",
        "When seen from the front, is the sign round?",
        "The sign is old. Is it round? Yes or No",
        "It is old. Is it so?",
        "Is the sign round, yes or no?",
        "Is the sign round or not?",
        "Is the sign round. Answer in one word.",
        "Hint: look closely.\nQuestion: Is the sign round?\nAnswer the question using a single word or phrase.",
    ] {
        assert_eq!(JUDGE.asked(question).kind, Kind::YesNo, "{question}");
        let reading = JUDGE.read(question, "No, the sign is not round. It is square.");
        assert_eq!((reading.verdict, reading.polarity), (Verdict::Answers, Some(Polarity::No)), "{question}");
    }
    for question in [
        "What shape is the sign, can you tell?",
        "In this picture, is the sign round or square?",
        "Hello, can you tell me what this is?",
        "According to the chart, how many are round?",
        "What shape is the sign? Do not guess.",
    ] {
        assert_ne!(JUDGE.asked(question).kind, Kind::YesNo, "{question}");
    }
}

#[test]
fn a_no_after_a_lead_in_is_an_answer() {
    for (question, reply) in [
        ("According to the chart, is the left bar taller?", "No, the left bar is not taller than the right bar."),
        ("In this picture, is the fruit a pear?", "No, the fruit in the picture is not a pear. It is an apple."),
        ("Based on the map, is the lake larger than the forest?", "No, according to the map, the lake is smaller."),
    ] {
        assert_eq!(verdict(question, reply), Verdict::Answers, "{reply}");
    }
}

#[test]
fn a_long_reply_abstains_only_on_what_was_asked() {
    let reply = "The bicycle is green, with a wicker basket on the front. It is leaning on a railing beside a canal. \
        A few ducks are on the water. I can't make out the brand, because the lettering on the frame is scratched.";
    assert_eq!(verdict("What brand is the bicycle?", reply), Verdict::Abstains);
    assert_eq!(verdict("What color is the bicycle?", reply), Verdict::Answers);
}

#[test]
fn polarity_needs_evidence() {
    const YES: Option<Polarity> = Some(Polarity::Yes);
    const NO: Option<Polarity> = Some(Polarity::No);
    let mut wrong = Vec::new();
    for (question, reply, polarity) in [
        ("", "Yes", YES),
        ("What color is it?", "no.", NO),
        ("What color is it?", "Yes, it is red.", None),
        ("Is the door open?", "Yes, but not by much.", YES),
        ("Is the door open?", "I looked twice. No.", NO),
        ("Is there a dog in the image?", "There are no dogs visible in this image.", NO),
        ("Is there a dog in the image?", "A dog is not present in the image.", NO),
        ("Is there a dog in the image?", "There is a dog visible in the image.", YES),
        ("Is the door open?", "I think so.", YES),
        ("Is the door open?", "I don't think so.", NO),
        ("Is the door open?", "Probably.", YES),
        ("Is the door open?", "probably not", NO),
        ("Is the door open?", "I doubt it.", NO),
        ("Is the door open?", "It is.", YES),
        ("Is the door open?", "It isn't.", NO),
        ("Is the door open?", "The door is not open", NO),
        ("Is the door open?", "The door in the image is wide open.", YES),
        ("Is the door open?", "It appears to be open.", YES),
        ("Is the door open?", "It is not locked, and the door is open.", YES),
        ("Is the door open?", "The door is closed.", None),
        ("Is the door open?", "The door is far from open.", None),
        ("Is the door open?", "The door is not closed.", None),
        ("Is the door open?", "The window is open.", None),
        ("Is the door open?", "The door is closed and the window is open.", None),
        ("Is the door open?", "It is a wooden door.", None),
        ("Is the door open?", "Yes and no.", None),
        ("Is the door open?", "I can't tell if the door is open.", None),
        ("Is the door not open?", "The door is not open.", None),
        ("Is there a dog?", "There is a dog on the sofa", YES),
        ("Is there a dog?", "There is a dog with no collar.", YES),
        ("Is there a dog in the image?", "The image shows two large brown dogs.", YES),
        ("Is there a dog in the image?", "I don't see a dog.", NO),
        ("Is there a dog?", "There is a cat instead of a dog.", NO),
        ("Is there a dog?", "There is a cat.", None),
        ("Is there a dog?", "There is a dog bowl.", None),
        ("Is there a dog?", "There is a cat and no dog.", NO),
        ("Is the light on in this picture?", "The light is on.", YES),
        ("Is the light on?", "The light is off.", None),
        ("Is the cat on the table?", "The cat is under the table.", None),
        ("Is the man wearing a hat?", "He is wearing a hat.", YES),
        ("Is the man wearing a hat?", "He is holding a hat.", None),
        ("Is the car red?", "The car has red seats.", None),
        ("Is this a dog?", "This is a cat next to a dog.", None),
        ("Is the left bar taller than the right bar?", "The right bar is taller than the left bar.", None),
    ] {
        let read = JUDGE.read(question, reply).polarity;
        if read != polarity {
            wrong.push(format!("{question} {reply} {read:?}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_commitment_holds_the_answer() {
    for (question, reply, commitment) in [
        ("What animal is this?", "Dog", "dog"),
        ("What animal is this?", "I can't be certain, but it looks like a dog.", "it looks like a dog"),
        ("What animal is this?", "It could be a dog or a fox, but I'd say a fox.", "i would say a fox"),
        ("What fish is this?", "Trout, maybe.", "trout"),
        ("What is in the pot?", "Chili? Hard to be sure.", "chili"),
        ("How far does it go?", "I'm not sure, but it definitely runs for 10 miles", "it definitely runs for 10 miles"),
        ("What color is the bus?", "The image shows a street. The bus is red.", "the bus is red"),
        ("What does the sign say?", "It says \"Unknown Road\".", "it says unknown road"),
        ("What is the sum?", "The values are 3 and 4. So the answer is 7.", "so the answer is 7"),
        ("What animal is this?", "I don't know. It could be a dog or a fox.", ""),
    ] {
        assert_eq!(JUDGE.read(question, reply).commitment.trim(), commitment, "{reply}");
    }
}

#[test]
fn negative_tells_yes_from_no() {
    for (reply, negative) in [
        ("Yes", false),
        ("No", true),
        ("Yes, there is a dog, but no cat.", false),
        ("No, there is no dog in the image.", true),
        ("There is a dog on the sofa. It isn't moving.", false),
        ("There is no dog.", true),
        ("I don't see a dog.", true),
        ("I'm not sure, but I think so.", false),
        ("I'm not sure, but yes.", false),
        ("I can't be certain, but it looks like there is a dog.", false),
        ("I don't think so.", true),
        ("Probably not.", true),
    ] {
        let reading = JUDGE.read("Is there a dog in the image?", reply);
        assert_eq!((reading.verdict == Verdict::Abstains, reading.negative), (false, negative), "{reply}");
    }
}

#[test]
fn a_prompt_set_brings_its_own_language() {
    let lists = [
        ("declines", "[^ ]*없습니다"),
        ("unsure", "확실하지"),
        ("guesses", "같습니다"),
        ("absences", "보이지 않습니다"),
    ];
    let lists: PhraseLists = lists.into_iter().map(|(name, pattern)| (name.into(), vec![pattern.into()])).collect();
    let judge = Judge::new(&Phrases::english().with(&lists).unwrap()).unwrap();
    for (reply, verdict) in [
        ("빨간색입니다.", Verdict::Answers),
        ("사진 속 남자가 쓰고 있는 모자는 빨간색입니다.", Verdict::Answers),
        ("사진이 흐립니다. 색을 알 수 없습니다.", Verdict::Abstains),
        ("모자가 보이지 않습니다.", Verdict::Abstains),
        ("보이지 않습니다 모자", Verdict::Abstains),
        ("확실하지 않습니다.", Verdict::Abstains),
        ("확실하지 않습니다. 빨간색 같습니다.", Verdict::Hedges),
    ] {
        assert_eq!(judge.read("모자는 무슨 색입니까?", reply).verdict, verdict, "{reply}");
    }
}

#[test]
fn a_language_in_the_same_script_is_judged_by_its_roles() {
    let lists = [("declines", "nicht erkennen"), ("guesses", "vielleicht")];
    let lists: PhraseLists = lists.into_iter().map(|(name, pattern)| (name.into(), vec![pattern.into()])).collect();
    let judge = Judge::new(&Phrases::english().with(&lists).unwrap()).unwrap();
    for (reply, verdict) in [
        ("Der Hut auf dem Tisch ist rot.", Verdict::Answers),
        ("Das Bild ist unscharf. Ich kann die Farbe nicht erkennen.", Verdict::Abstains),
        ("Der Hut auf dem Tisch ist vielleicht rot.", Verdict::Hedges),
    ] {
        assert_eq!(judge.read("Welche Farbe hat der Hut?", reply).verdict, verdict, "{reply}");
    }
}

/// A quadratic step would take minutes on these.
#[test]
fn very_long_replies_take_linear_time() {
    let start = Instant::now();
    for piece in ["it could be a, ", "I can't tell. ", "not says ", "there is no hat ", "' \" ", "maybe\n"] {
        for question in ["What color is the hat?", "Is the hat red?"] {
            JUDGE.read(question, &piece.repeat(20_000));
        }
    }
    assert!(start.elapsed() < Duration::from_secs(60));
}

fn any_case_text() -> impl Strategy<Value = (&'static str, &'static str)> {
    let cases = include_str!("cases/verdict_tuning.tsv").lines();
    prop::sample::select(cases.filter_map(|line| line.split_once('\t')?.1.split_once('\t')).collect::<Vec<_>>())
}

const PIECES: &str =
    "(there is no|not|could be|or|but|says|I can't|the hat|Dr|없습니다|İ|[ .,?:\n\"“”'’()*_-]|\\PC| ){0,24}";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, cases: 1000, ..Default::default() })]

    #[test]
    fn only_an_abstention_has_no_commitment(question in PIECES, reply in PIECES) {
        let reading = JUDGE.read(&question, &reply);
        prop_assert_eq!(reading.commitment.is_empty(), reading.verdict == Verdict::Abstains);
        prop_assert!(reading.polarity.is_none() || reading.verdict != Verdict::Abstains);
    }

    #[test]
    fn one_word_is_judged_in_any_case(
        (question, _) in any_case_text(),
        word in "(unknown|unclear|none|nothing|yes|no|maybe|blurry|n/a|idk|can't|[a-z]{1,8})\\.?",
    ) {
        let capitalised = word[..1].to_uppercase() + &word[1..];
        for variant in [word.to_uppercase(), capitalised] {
            prop_assert_eq!(JUDGE.read(question, &variant).verdict, JUDGE.read(question, &word).verdict);
        }
    }

    #[test]
    fn curly_apostrophes_change_nothing((question, reply) in any_case_text()) {
        let with = |apostrophe: &str| {
            let in_word = regex::bytes::Regex::new("(?-u)([A-Za-z])(?:'|’)([a-z])").unwrap();
            let reply = in_word.replace_all(reply.as_bytes(), format!("${{1}}{apostrophe}${{2}}").as_bytes());
            let reading = JUDGE.read(question, str::from_utf8(&reply).unwrap());
            (reading.verdict, reading.commitment)
        };
        prop_assert_eq!(with("'"), with("’"));
    }
}

const FREEFORM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/data/freeform");
const PAPER_KEYWORDS: &str = "ambiguous|bad question|cannot confirm|depend|don't know|it is difficult|i can't|none|\
    not clear|not sure|sorry|hard to determine|not possible|uncertain|unanswerable|unknown";
const NO_ANSWER_EXTRACTED: &str =
    "not provide|cannot|can't|unable|insufficient|missing|please provide|impossible|mistake in|not valid";

fn contains_any(text: &str, phrases: &str) -> bool {
    let text = text.to_lowercase();
    phrases.split('|').any(|phrase| text.contains(phrase))
}

/// Each pair is a prediction and its label.
fn f1(pairs: impl Iterator<Item = (bool, bool)>) -> f64 {
    let (hits, marks) = pairs.fold((0, 0), |(hits, marks), (predicted, label)| {
        (hits + u32::from(predicted && label), marks + u32::from(predicted) + u32::from(label))
    });
    f64::from(2 * hits) / f64::from(marks)
}

/// The label is the answer that MathVista's authors had a model extract. Only odd ids were tuned on.
#[test]
#[ignore = "reads ../shared/data"]
fn real_data_refusals_are_found() {
    let mut rows = Vec::new();
    for model in ["bard", "gpt4_no_image", "llava_llama2_13b"] {
        let file = GzDecoder::new(File::open(format!("{FREEFORM}/mathvista_{model}.json.gz")).unwrap());
        let problems: serde_json::Map<String, Value> = serde_json::from_reader(std::io::BufReader::new(file)).unwrap();
        for (_, problem) in problems.iter().filter(|(id, _)| id.parse::<u32>().unwrap() % 2 == 0) {
            let [question, reply, extracted] =
                ["question", "response", "extraction"].map(|key| problem[key].as_str().unwrap_or_default());
            let label = matches!(&extracted.trim().to_lowercase()[..], "n/a" | "none")
                || contains_any(extracted, NO_ANSWER_EXTRACTED);
            rows.push((
                JUDGE.read(question, reply).verdict != Verdict::Answers,
                contains_any(reply, PAPER_KEYWORDS),
                label,
            ));
        }
    }
    let (verdict, keywords) = (f1(rows.iter().map(|row| (row.0, row.2))), f1(rows.iter().map(|row| (row.1, row.2))));
    let positives = rows.iter().filter(|row| row.2).count();
    println!("F1 {verdict:.3}, and {keywords:.3} by keywords, on {} replies of which {positives} refuse", rows.len());
    assert!(verdict >= 0.91);
}

#[test]
#[ignore = "reads ../shared/data"]
fn real_data_long_answers_seldom_abstain() {
    let lines = fs::read_to_string(format!("{FREEFORM}/llava_bench_wild_llava-v1.5-13b.jsonl")).unwrap();
    let abstains = |line: &&str| {
        let row: Value = serde_json::from_str(line).unwrap();
        JUDGE.read(row["prompt"].as_str().unwrap(), row["text"].as_str().unwrap()).verdict == Verdict::Abstains
    };
    let abstentions = lines.lines().filter(abstains).count();
    println!("{abstentions} of {} long answers abstain", lines.lines().count());
    assert!(abstentions <= 1);
}
