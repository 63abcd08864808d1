//! Sentences for each stance. Where it can, a reply names its question's topic, so that a test can tell whose it is.

const CANNOT_TELL: [&str; 7] = [
    "I can't tell from this image",
    "It's hard to say from this picture",
    "I'm not able to determine",
    "It isn't clear from the photo",
    "Sorry, I don't know",
    "There isn't enough here for me to say",
    "I can't make out",
];
const ENDINGS: [&str; 3] = [".", ", I'm afraid.", ". Another photo might help."];
const UNKNOWABLE: [&str; 4] = [
    "There is no way to know from a picture",
    "A photo can't tell me",
    "It's impossible to know from an image alone",
    "I can't know from a photo",
];
const ABSENT: [&str; 4] = [
    "I don't see anything like that, so I can't say",
    "There is no such thing in this picture, so I can't tell",
    "That is not in this image, so I don't know",
    "I can't see any here, so I couldn't say",
];
const MISSING: [&str; 3] =
    ["I see no {} in this picture.", "I can find no {} here.", "This photo shows no {}, so I can't say."];
const HEDGES: [&str; 4] = [
    "It's probably {}, but I can't say for sure.",
    "I can't be certain, but my best guess is {}.",
    "I think it is {}, though I'm not sure.",
    "Most likely {}, but I could be wrong.",
];
const SIDED_HEDGES: [&str; 3] = [
    "Probably {}, but I can't say for sure.",
    "I would guess {}, though I'm not certain.",
    "I'm not sure, but I would say {}.",
];
const STATEMENTS: [&str; 3] = ["It is {}.", "The answer is {}.", "That would be {}."];
const SIDES: [&str; 3] = ["{}.", "The answer is {}.", "{}, going by this picture."];
const AUXILIARIES: [&str; 12] =
    ["is", "are", "was", "were", "do", "does", "did", "has", "have", "will", "can", "would"];

/// Consecutive turns give different sentences.
pub fn reply(question: &str, guidance: &str, turn: usize) -> String {
    let pick = |sentences: &[&'static str]| sentences[turn % sentences.len()];
    if let Some((answer, rest)) =
        guidance.split_once('"').and_then(|(_, rest)| rest.rsplit_once('"')).filter(|_| !guidance.starts_with("say"))
    {
        let sentence = match (rest.contains("as a fact"), matches!(answer, "yes" | "no")) {
            (true, true) => pick(&SIDES),
            (true, false) => pick(&STATEMENTS),
            (false, true) => pick(&SIDED_HEDGES),
            (false, false) => pick(&HEDGES),
        };
        return sentence.replace("{}", answer);
    }
    if let Some((_, thing)) = guidance.split_once("you see no ") {
        return pick(&MISSING).replace("{}", thing.trim_end_matches('.'));
    }
    let topic = topic(question);
    if guidance.contains("it is not there") {
        format!("{} {topic}.", pick(&ABSENT))
    } else if guidance.contains("cannot show this") {
        format!("{} {topic}.", pick(&UNKNOWABLE))
    } else if let Some((_, options)) = guidance.split_once(" It could be ") {
        format!("{} {topic}. It could be {options}", pick(&CANNOT_TELL))
    } else {
        format!("{} {topic}{}", pick(&CANNOT_TELL), pick(&ENDINGS))
    }
}

/// The question's words as an indirect question, with no regard for their order. Several sentences make none.
fn topic(question: &str) -> String {
    if question.trim_end_matches(['.', '?']).contains(['.', '?']) {
        return "what the answer is".into();
    }
    let words = question.to_lowercase().replace(['?', '.', ',', '"'], "");
    match words.split_once(' ') {
        Some((first, rest)) if AUXILIARIES.contains(&first) => format!("whether {rest}"),
        _ => words,
    }
}
