//! Whether a prediction was made for a question, as far as either says.

use idkgen_abstain::text::is_number;
use idkgen_data::Question;
use idkgen_data::image::short_name;
use idkgen_data::prompt::{possible_questions, question_key};
use idkgen_data::read::Prediction;

pub fn asks(prediction: &Prediction, question: &Question) -> bool {
    let (sent, text) = (prediction.asked(), &*question.text);
    let opens_with_it =
        sent.strip_prefix(text).is_some_and(|rest| !rest.starts_with([' ', '?']) || text.ends_with('?'));
    if sent.is_empty() || text.is_empty() || opens_with_it {
        return true;
    }
    let wanted = question_key(text);
    possible_questions(sent).any(|piece| question_key(piece) == wanted || is_typo(piece, text))
}

pub fn could_show(prediction: &Prediction, question: &Question) -> bool {
    let (own, gold) = (prediction.image_name(), question.image_name());
    own.is_empty()
        || gold.is_empty()
        || own.likeness(&gold).is_some()
        || gold.is_unique() && is_copy(prediction, question)
}

/// A public data set's image under a number: its own id, as `predict --image-template` may name it, or a row's, as
/// VLMEvalKit does. A row's number says nothing, so then the question must vouch for it.
fn is_copy(prediction: &Prediction, question: &Question) -> bool {
    let name = short_name(&prediction.image);
    let has_golds_id =
        !question.image_id.is_empty() && [&*prediction.image_id, name].contains(&short_name(&question.image_id));
    let is_numbered = is_number(name) && !prediction.image_name().is_unique();
    has_golds_id || is_numbered && !prediction.asked().is_empty() && !question.text.is_empty()
}

/// One letter more or less in one long word. POPE's labels had "imange" mended after predictions were published.
fn is_typo(a: &str, b: &str) -> bool {
    let words = |text: &str| text.split_whitespace().map(question_key).collect::<Vec<_>>();
    let (a, b) = (words(a), words(b));
    let differing: Vec<_> = a.iter().zip(&b).filter(|(a, b)| a != b).collect();
    let [(x, y)] = differing[..] else { return false };
    let (short, long) = if x.len() < y.len() { (x, y) } else { (y, x) };
    let without = |at: usize, c: char| [&long[..at], &long[at + c.len_utf8()..]].concat();
    a.len() == b.len()
        && (5..30).contains(&short.len())
        && long.char_indices().any(|(at, c)| at > 0 && at + 1 < long.len() && without(at, c) == *short)
}

/// What the prompt holds besides the question and its own OCR tokens. `None` if the file does not say.
pub fn instruction(prediction: &Prediction, question: &Question) -> Option<String> {
    if prediction.prompt.is_empty() || question.text.is_empty() {
        return None;
    }
    let rest = prediction.prompt.replacen(&*question.text, "", 1).replace("<image>", "");
    let wanted = question_key(&question.text);
    let is_instruction =
        |line: &&str| !line.is_empty() && question_key(line) != wanted && !is_typo(line, &question.text);
    let lines = rest.lines().map(str::trim).filter(is_instruction);
    Some(
        lines
            .map(|line| if line.starts_with("Reference OCR token") { "(OCR tokens)" } else { line })
            .collect::<Vec<_>>()
            .join(" "),
    )
}
