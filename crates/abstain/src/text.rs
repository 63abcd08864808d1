//! One spelling for text that is compared or trained on.

use unicode_normalization::UnicodeNormalization;

/// Appends text trimmed, on one line, composed, and with typographic quotes and full-width letters as plain ones.
pub fn push_clean(out: &mut String, text: &str) {
    const FULL_WIDTH_OFFSET: u32 = 0xfee0;
    if text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
        return out.push_str(text.trim_ascii());
    }
    let invisible = |c: char| matches!(c, '\r' | '\u{200b}' | '\u{feff}');
    let text = text.trim_matches(|c: char| c.is_whitespace() || c.is_control() || invisible(c));
    out.extend(text.nfc().filter(|&c| !invisible(c)).map(|c| match c {
        '\u{2018}' | '\u{2019}' | '\u{2bc}' => '\'',
        '\u{201c}' | '\u{201d}' => '"',
        'Ａ'..='Ｚ' | 'ａ'..='ｚ' | '０'..='９' => char::from_u32(u32::from(c) - FULL_WIDTH_OFFSET).unwrap_or(c),
        _ if c.is_whitespace() || c.is_control() => ' ',
        _ => c,
    }));
}

/// As `push_clean`.
pub fn clean(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    push_clean(&mut out, text);
    out
}

/// A name or a question as it counts whatever its case, spacing and punctuation.
pub fn simplify(text: &str) -> String {
    if text.is_ascii() {
        let mut simple = text.to_ascii_lowercase();
        simple.retain(|c| c.is_ascii_alphanumeric());
        return simple;
    }
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// With its first letter in upper case, and the rest as it is.
pub fn capitalised(text: &str) -> String {
    text.chars().take(1).flat_map(char::to_uppercase).chain(text.chars().skip(1)).collect()
}

/// What follows the first of these labels that opens the text, in any case.
pub fn after_label<'a>(text: &'a str, labels: &[&str]) -> Option<&'a str> {
    let split =
        |label: &&str| text.split_at_checked(label.len()).filter(|(start, _)| start.eq_ignore_ascii_case(label));
    labels.iter().find_map(split).map(|(_, rest)| rest.trim_start())
}

/// pandas writes `4` as `4.0` in a column that has a gap.
pub fn whole_number(text: &str) -> &str {
    text.strip_suffix(".0").filter(|digits| is_number(digits)).unwrap_or(text)
}

/// Whether it is digits and nothing else.
pub fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Text on which a trainer splits turns or counts media. Any of it in a turn masks or breaks the whole dialogue.
pub const TRAINER_MARKUP: [&str; 18] = [
    "<image>",
    "<video>",
    "<audio>",
    "<img>",
    "<bbox>",
    "<ref-object>",
    "<im_start>",
    "<im_end>",
    "<im_patch>",
    "</s>",
    "<s>",
    "<|",
    "|>",
    "[INST]",
    "[/INST]",
    "<<SYS>>",
    "ASSISTANT:",
    "USER:",
];

/// The first piece of a trainer's own markup that the text holds.
pub fn trainer_markup(text: &str) -> Option<&'static str> {
    text.contains(['<', '|', '[', ':']).then(|| TRAINER_MARKUP.into_iter().find(|markup| text.contains(markup)))?
}
