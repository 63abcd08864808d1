//! Text as patterns see it: lower case, contractions spelled out, and punctuation apart.

/// Put before each quoted word, so that a sign reading "unknown" matches no pattern.
pub(crate) const QUOTED: char = '_';

/// One word or punctuation mark, as it stands in the text.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    /// In its own letter case.
    pub text: &'a str,
    /// Whether it stands between quotation marks.
    pub quoted: bool,
}

impl Token<'_> {
    /// Whether it ends a sentence.
    pub fn is_stop(&self) -> bool {
        matches!(self.text, "." | "!" | "?" | ";" | "\n")
    }

    /// "I" does not count.
    pub fn is_capitalised(&self) -> bool {
        self.text.starts_with(char::is_uppercase)
            && self.text != "I"
            && !self.text.starts_with("I'")
            && !self.text.starts_with("I’")
    }
}

/// The words, and the punctuation that parts clauses.
pub fn tokens(text: &str) -> Vec<Token<'_>> {
    let text = text.trim();
    let mut tokens = Vec::with_capacity(text.len() / 4 + 4);
    let (mut at, mut quote_ends) = (0, 0);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let length = if first.is_alphanumeric() { word_length(rest) } else { first.len_utf8() };
        let quoted = at < quote_ends;
        let token = match first {
            _ if first.is_alphanumeric() => &rest[..length],
            '"' | '“' | '\'' | '‘' if !quoted => {
                // A reply that is all in quotes is the model's own words.
                let end = quote_length(rest).filter(|&length| at > 0 || length + 1 < text.len());
                quote_ends = end.map_or(0, |length| at + length);
                ""
            }
            _ if quoted => "",
            '.' | '!' | '?' | ';' | '\n' | ',' | ':' => &rest[..length],
            '—' | '–' | '(' | ')' => ",",
            '-' if rest.starts_with("- ") => ",",
            '。' => ".",
            _ => "",
        };
        if !token.is_empty() {
            tokens.push(Token { text: token, quoted });
        }
        at += length;
        // A full stop just inside the closing quote ends the sentence too.
        if at == quote_ends && text[..at - length].ends_with(['.', '!', '?']) {
            tokens.push(Token { text: ".", quoted: false });
        }
    }
    tokens
}

/// Keeps `t-shirt`, `man's`, `n/a`, `4:30`, `3.50` and `38%` whole.
fn word_length(text: &str) -> usize {
    let mut previous = ' ';
    for (at, c) in text.char_indices() {
        let next = || text[at + c.len_utf8()..].chars().next().unwrap_or(' ');
        let joins = c.is_alphanumeric()
            || match c {
                '\'' | '’' | '-' | '/' => next().is_alphanumeric(),
                '.' | ',' | ':' => previous.is_ascii_digit() && next().is_ascii_digit(),
                '%' => previous.is_ascii_digit(),
                _ => false,
            };
        if !joins {
            return at;
        }
        previous = c;
    }
    text.len()
}

fn quote_length(text: &str) -> Option<usize> {
    const LONGEST: usize = 300;
    let closers: &[char] = if text.starts_with(['"', '“']) { &['"', '”'] } else { &['\'', '’'] };
    let ends =
        text.char_indices().skip(2).take(LONGEST).filter(|(_, c)| closers.contains(c)).map(|(at, c)| at + c.len_utf8());
    ends.into_iter().find(|&end| !text[end..].starts_with(char::is_alphanumeric))
}

pub(crate) fn push_word(out: &mut String, token: Token) {
    let start = out.len();
    if token.text.is_ascii() {
        out.push_str(token.text);
        out[start..].make_ascii_lowercase();
    } else {
        out.extend(token.text.chars().flat_map(char::to_lowercase).map(|c| if c == '’' { '\'' } else { c }));
    }
    if let Some(Contraction { kept, in_full }) = Contraction::of(&out[start..]) {
        out.truncate(start + kept);
        out.push_str(in_full);
    }
    if token.quoted {
        let words = out.split_off(start);
        out.push(QUOTED);
        out.push_str(&words.replace(' ', " _"));
    }
    out.push(' ');
}

struct Contraction {
    /// How many of the word's bytes stay.
    kept: usize,
    /// What follows them.
    in_full: &'static str,
}

impl Contraction {
    fn of(word: &str) -> Option<Self> {
        let spelled = |kept, in_full| Some(Self { kept, in_full });
        match word {
            "can't" | "cant" | "cannot" => return spelled(3, " not"),
            "won't" => return spelled(1, "ill not"),
            "dont" | "doesnt" | "isnt" | "arent" | "couldnt" | "didnt" => return spelled(word.len() - 2, " not"),
            "im" => return spelled(1, " am"),
            _ => {}
        }
        let (stem, ending) = word.split_at(word.bytes().rposition(|byte| byte == b'\'')?);
        match ending {
            "'t" if stem.ends_with('n') => spelled(stem.len() - 1, " not"),
            "'m" => spelled(stem.len(), " am"),
            "'re" => spelled(stem.len(), " are"),
            "'ve" => spelled(stem.len(), " have"),
            "'ll" => spelled(stem.len(), " will"),
            "'d" => spelled(stem.len(), " would"),
            "'s" if matches!(stem, "it" | "that" | "there" | "he" | "she" | "what" | "who" | "where" | "here") => {
                spelled(stem.len(), " is")
            }
            _ => None,
        }
    }
}

/// The words alone, with quotes counting for nothing.
pub fn normalise(text: &str) -> String {
    let tokens = tokens(text);
    let mut out = String::with_capacity(tokens.iter().map(|token| token.text.len() + 1).sum::<usize>() + 8);
    out.push(' ');
    for &token in tokens.iter().filter(|token| token.text.starts_with(char::is_alphanumeric)) {
        push_word(&mut out, Token { quoted: false, ..token });
    }
    out
}

/// "They Might Be Giants", or several words that are all in quotes.
pub(crate) fn is_title(text: &str) -> bool {
    let text = text.trim();
    let is_quoted = text.starts_with(['"', '“', '*']) && text.ends_with(['"', '”', '*']) && text.contains(' ');
    let is_title_case = |word: &str| word.chars().count() <= 3 || !word.starts_with(char::is_lowercase);
    let capitals = text.split_whitespace().filter(|word| {
        word.starts_with(char::is_uppercase) && !word.starts_with("I'") && !word.starts_with("I’") && *word != "I"
    });
    // "Possibly Jane Austen." is a sentence.
    let is_punctuated = text.ends_with(['.', '?']) || text.contains(',');
    is_quoted || text.split_whitespace().all(is_title_case) && capitals.count() >= 2 && !is_punctuated
}

/// Takes the marks off the quoted words of normalised text.
pub fn unquote(words: &str) -> String {
    words.replace(QUOTED, "")
}

/// Enough stemming to match "hats" with "hat" and "man's" with "man". It leaves three letters at least.
pub fn stem(word: &str) -> &str {
    let word = word.strip_prefix(QUOTED).unwrap_or(word);
    let word = word.strip_suffix("'s").unwrap_or(word);
    let ending = match word.as_bytes() {
        [_, _, _, .., b'i', b'n', b'g'] => 3,
        [_, _, _, .., b'e', b'd' | b's'] => 2,
        [.., b's', b's'] => 0,
        [_, _, _, .., b's' | b'e'] => 1,
        _ => 0,
    };
    &word[..word.len() - ending]
}

/// A reply that repeats its question says nothing by the question's words, so they become "that".
pub fn without_echo<'a>(reply: &'a str, question: &str) -> std::borrow::Cow<'a, str> {
    const QUOTES: [char; 4] = ['"', '\'', '“', '”'];
    // The first letter may have lost its capital.
    let tail = question.get(1..).filter(|tail| tail.len() > 6 && tail.ends_with('?'));
    let around = |tail: &str| {
        reply.match_indices('?').find_map(|(at, _)| Some((reply[..=at].strip_suffix(tail)?, &reply[at + 1..])))
    };
    let Some((before, after)) = tail.and_then(around) else { return reply.into() };
    let before = before.strip_suffix(char::is_alphabetic).unwrap_or(before);
    match (before.strip_suffix(QUOTES), after.strip_prefix(QUOTES)) {
        (Some(before), Some(after)) if after.trim_start().starts_with(char::is_uppercase) => {
            format!("{before}that.{after}")
        }
        (Some(before), Some(after)) => format!("{before}that{after}"),
        _ if before.is_empty() && !after.is_empty() => after.into(),
        _ if before.is_empty() => reply.into(),
        _ => format!("{before}that.{after}"),
    }
    .into()
}
