//! VQA accuracy, by the two scripts in use. Their quirks are kept, since published figures have them.

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::HashMap;
use idkgen_abstain::Answers;

const PUNCTUATION: &str = r#";/[]"{}()=+\_-><@`,?!"#;
/// The scripts pass a regex flag, whose value is 32, as the number of replacements.
const MOST_STOPS_REMOVED: usize = 32;
const NUMBERS: [&str; 11] = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
/// Each is restored from any spelling that lacks one of its apostrophes.
const CONTRACTIONS: &str = "ain't aren't can't could've couldn't couldn't've didn't doesn't don't hadn't hadn't've hasn't haven't \
    he'd he'd've he's how'd how'll how's isn't it'd it'd've it'll ma'am mightn't mightn't've might've mustn't must've needn't not've \
    o'clock oughtn't 'ow's'at shan't she'd've should've shouldn't shouldn't've somebody'd've somebody'll somebody's someone'd \
    someone'd've someone'll someone's something'd something'd've something'll that's there'd there'd've there're there's they'd \
    they'd've they'll they're they've 'twas wasn't we'd've we've weren't what'll what're what's what've when's where'd where's \
    where've who'd who'd've who'll who's who've why'll why're why's won't would've wouldn't wouldn't've y'all y'all'll y'all'd've \
    you'd you'd've you'll you're you've";

static WORDS: LazyLock<HashMap<String, String>> = LazyLock::new(|| {
    let numbers = NUMBERS.iter().enumerate().map(|(number, word)| (word.to_string(), number.to_string()));
    let contractions = CONTRACTIONS.split(' ').flat_map(|word| {
        word.match_indices('\'').map(move |(at, _)| ([&word[..at], &word[at + 1..]].concat(), word.to_owned()))
    });
    // The scripts' table has the last one backwards.
    let others = [("none", "0"), ("a", ""), ("an", ""), ("the", ""), ("somebody'd", "somebodyd")];
    numbers.chain(contractions).chain(others.map(|(from, to)| (from.into(), to.into()))).collect()
});

/// As LLaVA and lmms-eval report it: every text is normalised.
pub fn always(prediction: &str, answers: &Answers) -> f64 {
    let prediction = normalise_always(prediction);
    leave_one_out(answers, |answer| normalise_always(answer) == prediction)
}

/// The VQA authors' script, which normalises nothing when the human answers are all the same.
pub fn official(prediction: &str, answers: &Answers) -> f64 {
    let prediction = if prediction.contains(['\n', '\t']) {
        prediction.replace(['\n', '\t'], " ").into()
    } else {
        Cow::from(prediction)
    };
    let first = answers.iter().next();
    if answers.iter().all(|answer| Some(answer) == first) {
        return leave_one_out(answers, |answer| answer == prediction.trim());
    }
    let prediction = normalise(prediction.trim());
    leave_one_out(answers, |answer| normalise(answer) == prediction)
}

/// For a list of accepted answers. An answer such as "A" is not lost by being normalised away.
pub fn any_match(prediction: &str, answers: &Answers) -> f64 {
    let normal = normalise_always(prediction);
    let is_match = |answer: &str| match &*normal {
        "" => !answer.is_empty() && answer.trim_end_matches('.').eq_ignore_ascii_case(prediction.trim_end_matches('.')),
        normal => normalise_always(answer) == normal && signs(answer) == signs(prediction),
    };
    f64::from(answers.iter().any(is_match))
}

/// The signs of "-5" and "B+", which normalising takes for punctuation.
pub(crate) fn signs(text: &str) -> String {
    let words = text
        .split_whitespace()
        .map(|word| word.trim_end_matches(['.', ',']))
        .filter(|word| word.contains(char::is_alphanumeric));
    words
        .flat_map(|word| {
            [word.starts_with('-').then_some('-'), word.chars().next_back().filter(|c| matches!(c, '+' | '-'))]
        })
        .flatten()
        .collect()
}

/// Each answer is left out in turn, and three matches among the rest are full marks.
fn leave_one_out(answers: &Answers, is_match: impl Fn(&str) -> bool) -> f64 {
    let (mut total, mut matches, mut last) = (0.0, 0.0, None);
    for answer in answers.iter() {
        // People mostly repeat each other.
        let matched = last.filter(|&(same, _)| same == answer).map_or_else(|| is_match(answer), |(_, matched)| matched);
        last = Some((answer, matched));
        (total, matches) = (total + 1.0, matches + f64::from(matched));
    }
    let marks = |matches: f64| (matches / 3.0).clamp(0.0, 1.0);
    if total == 0.0 { 0.0 } else { (matches * marks(matches - 1.0) + (total - matches) * marks(matches)) / total }
}

/// An answer as LLaVA's evaluator spells it before comparing.
pub fn normalise_always(text: &str) -> Cow<'_, str> {
    if is_plain(text) {
        return words(text);
    }
    let text = text.to_lowercase().replace([',', '?'], "").replace("'s", " 's").replace(['\n', '\t'], " ");
    normalise(text.trim()).into_owned().into()
}

fn is_plain(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b' '))
}

fn normalise(text: &str) -> Cow<'_, str> {
    if is_plain(text) { words(text) } else { words(&punctuation(text).to_lowercase()).into_owned().into() }
}

fn punctuation(text: &str) -> String {
    let in_number = text
        .as_bytes()
        .windows(3)
        .any(|three| three[1] == b',' && three[0].is_ascii_digit() && three[2].is_ascii_digit());
    let mut out = String::from(text);
    for mark in PUNCTUATION.chars().filter(|&mark| text.contains(mark)) {
        let is_deleted = in_number || text.contains(&format!("{mark} ")) || text.contains(&format!(" {mark}"));
        out = out.replace(mark, if is_deleted { "" } else { " " });
    }
    let mut removed = 0;
    let keeps = |&(at, c): &(usize, char)| {
        let goes =
            c == '.' && removed < MOST_STOPS_REMOVED && !out[at + 1..].starts_with(|next: char| next.is_ascii_digit());
        removed += usize::from(goes);
        !goes
    };
    out.char_indices().filter(keeps).map(|(_, c)| c).collect()
}

fn words(text: &str) -> Cow<'_, str> {
    let word = |word| WORDS.get(word).map_or(word, String::as_str);
    if !text.contains(char::is_whitespace) {
        return word(text).into();
    }
    text.split_whitespace().map(word).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").into()
}
