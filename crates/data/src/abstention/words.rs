//! Text as patterns see it: lower case, contractions spelled out, punctuation apart, and cut into clauses.

/// Put before each quoted word, so that a sign reading "unknown" matches no pattern.
const QUOTED: char = '_';
const STOPS: [&str; 5] = [".", "!", "?", ";", "\n"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    Sentence,
    Contrast,
    Cause,
    Other,
}

#[derive(Debug)]
pub struct Clause {
    /// Normalised, with a space at each end.
    pub words: String,
    pub link: Link,
    pub sentence: usize,
    /// Whether a word past the first is capitalised or quoted.
    pub has_name: bool,
}

/// One word or punctuation mark, as it stands in the text.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    pub quoted: bool,
}

impl Token<'_> {
    pub fn is_stop(&self) -> bool {
        STOPS.contains(&self.text)
    }

    pub fn is_capitalised(&self) -> bool {
        self.text.starts_with(char::is_uppercase)
            && self.text != "I"
            && !self.text.starts_with("I'")
            && !self.text.starts_with("I’")
    }
}

pub fn tokens(text: &str) -> Vec<Token<'_>> {
    let text = text.trim();
    let mut tokens = Vec::with_capacity(text.len() / 4 + 1);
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

fn push_word(out: &mut String, token: Token) {
    let start = out.len();
    if token.text.is_ascii() {
        out.push_str(token.text);
        out[start..].make_ascii_lowercase();
    } else {
        out.extend(token.text.chars().flat_map(char::to_lowercase).map(|c| if c == '’' { '\'' } else { c }));
    }
    if let Some((kept, ending)) = spelled_out(&out[start..]) {
        out.truncate(start + kept);
        out.push_str(ending);
    }
    if token.quoted {
        let words = out.split_off(start);
        out.push(QUOTED);
        out.push_str(&words.replace(' ', " _"));
    }
    out.push(' ');
}

/// How much of a contraction to keep, and what follows.
fn spelled_out(word: &str) -> Option<(usize, &'static str)> {
    match word {
        "can't" | "cant" | "cannot" => return Some((3, " not")),
        "won't" => return Some((1, "ill not")),
        "dont" | "doesnt" | "isnt" | "arent" | "couldnt" | "didnt" => return Some((word.len() - 2, " not")),
        "im" => return Some((1, " am")),
        _ => {}
    }
    let (stem, ending) = word.rsplit_once('\'')?;
    match ending {
        "t" if stem.ends_with('n') => Some((stem.len() - 1, " not")),
        "m" => Some((stem.len(), " am")),
        "re" => Some((stem.len(), " are")),
        "ve" => Some((stem.len(), " have")),
        "ll" => Some((stem.len(), " will")),
        "d" => Some((stem.len(), " would")),
        "s" if matches!(stem, "it" | "that" | "there" | "he" | "she" | "what" | "who" | "where" | "here") => {
            Some((stem.len(), " is"))
        }
        _ => None,
    }
}

/// The words alone, with quotes counting for nothing.
pub fn normalise(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + 8);
    out.push(' ');
    for token in tokens(text).into_iter().filter(|token| token.text.starts_with(char::is_alphanumeric)) {
        push_word(&mut out, Token { quoted: false, ..token });
    }
    out
}

pub fn unquote(words: &str) -> String {
    words.replace(QUOTED, "")
}

pub fn clauses(text: &str) -> Vec<Clause> {
    let tokens = tokens(text);
    let mut clauses = Vec::new();
    let start = |link, sentence| Clause { words: String::from(" "), link, sentence, has_name: false };
    let (mut clause, mut ends_at_comma, mut reporting) = (start(Link::Sentence, 0), false, false);
    for (index, &token) in tokens.iter().enumerate() {
        let is = |token: Option<&Token>, words: &[&str]| {
            token.is_some_and(|token| {
                let stem = token.text.split(['\'', '’']).next().unwrap_or_default();
                !token.quoted && words.iter().any(|word| word.eq_ignore_ascii_case(stem))
            })
        };
        let (this, next, at_start) = (Some(&token), tokens.get(index + 1), clause.words.len() == 1);
        let after_comma = index > 0 && tokens[index - 1].text == ",";
        let link = if token.is_stop() {
            Some(Link::Sentence)
        } else if is(this, &["but", "however", "though", "although", "yet", "nevertheless"]) {
            Some(Link::Contrast)
        } else if is(this, &["because", "since"]) || is(this, &["as", "given"]) && after_comma {
            Some(Link::Cause)
        } else {
            let new_subject = [
                "i", "it", "there", "he", "she", "they", "my", "maybe", "probably", "perhaps", "possibly", "likely",
                "not", "please", "so", "which", "try",
            ];
            let comma_splits = ends_at_comma
                || is(next, &new_subject)
                || is(next, &["and"]) && is(tokens.get(index + 2), &["i", "it", "there", "the", "that"]);
            (token.text == "," && comma_splits && !at_start).then_some(Link::Other)
        };
        let Some(link) = link else {
            if token.text != "," || !at_start {
                clause.has_name |=
                    token.quoted || token.is_capitalised() && !(at_start && clause.link == Link::Sentence);
                ends_at_comma |= at_start
                    && is(this, &["while", "without", "if", "based", "from", "with", "sorry", "unfortunately"]);
                // What a sign says is a quotation even without the marks.
                push_word(&mut clause.words, Token { quoted: token.quoted || reporting && token.text != ",", ..token });
                reporting |= is(this, &["says", "reads", "titled", "called"])
                    && !is(next, &["nothing", "which", "what", "is", "in", "from"])
                    && !is_indirect(&clause.words);
            }
            continue;
        };
        if token.text == "?" {
            clause.words.push_str("? ");
        }
        // "Although it is dark, the sign is red": the main clause follows the comma.
        let leads = at_start && is(this, &["although", "though", "because", "since"]);
        let link =
            if link == Link::Other && ends_at_comma && clause.link == Link::Other { Link::Contrast } else { link };
        let sentence = clause.sentence + usize::from(link == Link::Sentence && !at_start);
        let done = std::mem::replace(&mut clause, start(if leads { Link::Other } else { link }, sentence));
        (ends_at_comma, reporting) = (leads, false);
        keep(&mut clauses, done);
    }
    keep(&mut clauses, clause);
    clauses
}

/// In "what the sign says is unclear", nothing is being quoted.
fn is_indirect(words: &str) -> bool {
    [" what ", " whatever ", " whether ", " not "].iter().any(|word| words.contains(word))
}

fn keep(clauses: &mut Vec<Clause>, mut clause: Clause) {
    if clause.words.ends_with(" , ") {
        clause.words.truncate(clause.words.len() - 2);
    }
    if clause.words.len() > 1 {
        clauses.push(clause);
    }
}

/// Enough stemming to match "hats" with "hat" and "man's" with "man".
pub fn stem(word: &str) -> &str {
    let word = word.trim_start_matches(QUOTED);
    let word = word.strip_suffix("'s").unwrap_or(word);
    let shorter = ["ing", "ed", "es", "s", "e"].iter().find_map(|ending| {
        word.strip_suffix(ending).filter(|stem| stem.len() > 2 && !(*ending == "s" && stem.ends_with('s')))
    });
    shorter.unwrap_or(word)
}
