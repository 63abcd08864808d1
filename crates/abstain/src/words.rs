//! Text as patterns see it: lower case, contractions spelled out, punctuation apart, and cut into clauses.

/// Put before each quoted word, so that a sign reading "unknown" matches no pattern.
pub(crate) const QUOTED: char = '_';
const STOPS: [&str; 5] = [".", "!", "?", ";", "\n"];

/// How a clause joins the one before it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    /// It begins a sentence.
    Sentence,
    /// "But", "though".
    Contrast,
    /// "Because".
    Cause,
    /// "So".
    Result,
    /// In any other way, such as a comma.
    Other,
}

/// A part of a sentence that says one thing.
#[derive(Debug)]
pub struct Clause {
    /// Normalised, with a space at each end.
    pub words: String,
    /// How it joins the clause before it.
    pub link: Link,
    /// The number of its sentence in the text.
    pub sentence: usize,
    /// Whether a word past the first is capitalised or quoted.
    pub has_name: bool,
}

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
        STOPS.contains(&self.text)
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
    normalise_tokens(&tokens(text))
}

/// As `normalise`, for text that is in tokens already.
pub fn normalise_tokens(tokens: &[Token]) -> String {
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

/// In the order of the text.
pub fn clauses(text: &str) -> Vec<Clause> {
    let tokens = tokens(text);
    let mut clauses = Vec::new();
    let mut open = OpenClause::new(Link::Sentence, 0);
    for (index, &token) in tokens.iter().enumerate() {
        let ahead = |by: usize| tokens.get(index + by).map(Head::of).unwrap_or_default();
        let previous = index.checked_sub(1).map(|at| tokens[at]);
        let head = ahead(0);
        let link = match head.as_str() {
            _ if token.is_stop() => Some(Link::Sentence).filter(|_| !previous.is_some_and(is_abbreviation)),
            "but" | "however" | "though" | "although" | "nevertheless" | "nonetheless" => Some(Link::Contrast),
            "yet" | "still"
                if previous.is_none_or(|mark| mark.is_stop() || mark.text == ",") && ahead(1).as_str() != "" =>
            {
                Some(Link::Contrast).filter(|_| index > 0)
            }
            "since" if previous.is_some_and(|verb| matches!(verb.text, "is" | "be" | "like" | "been")) => None,
            "because" | "since" => Some(Link::Cause),
            "as" | "given"
                if previous.is_some_and(|mark| mark.text == ",")
                    && !matches!(ahead(1).as_str(), "far" | "best" | "near") =>
            {
                Some(Link::Cause)
            }
            "so" if !open.is_empty() && matches!(ahead(1).as_str(), "i" | "it" | "there") => Some(Link::Result),
            "and" if !open.is_empty() && matches!(ahead(1).as_str(), "i" | "it" | "there") => Some(Link::Other),
            "," if !open.is_empty() && ahead(1).as_str() == "so" => Some(Link::Result),
            "," if !open.is_empty() && (open.ends_at_comma || starts_clause(ahead(1), ahead(2))) => Some(Link::Other),
            _ => None,
        };
        let Some(link) = link else {
            if !token.is_stop() && (token.text != "," || !open.is_empty()) {
                open.push(token, head, ahead(1), tokens.get(index + 1).is_some_and(Token::is_capitalised));
            }
            continue;
        };
        if token.text == "?" && !open.is_empty() {
            open.clause.words.push_str("? ");
        }
        // "Although it is dark, the sign is red": the main clause follows the comma.
        let leads = open.is_empty() && matches!(head.as_str(), "although" | "though" | "because" | "since");
        let link = match link {
            _ if leads => Link::Other,
            Link::Other if open.concedes => Link::Contrast,
            // "But, it is red" keeps its link.
            Link::Other if open.is_empty() => open.clause.link,
            link => link,
        };
        let sentence = open.clause.sentence
            + usize::from(link == Link::Sentence && (!open.is_empty() || open.clause.link != link));
        let done = std::mem::replace(&mut open, OpenClause::new(link, sentence));
        (open.ends_at_comma, open.concedes) = (leads, leads && head.as_str().ends_with("though"));
        open.follows_lower_case = done.follows_lower_case && link != Link::Sentence;
        keep(&mut clauses, done.clause);
    }
    keep(&mut clauses, open.clause);
    clauses
}

/// A short ASCII word in lower case, up to any apostrophe. Empty for other words, and for quoted ones.
#[derive(Clone, Copy, Default)]
struct Head {
    bytes: [u8; 13],
    length: usize,
}

impl Head {
    fn of(token: &Token) -> Self {
        let mut head = Self::default();
        let word = token.text.split(['\'', '’']).next().unwrap_or_default();
        if !token.quoted && word.is_ascii() && word.len() <= head.bytes.len() {
            head.length = word.len();
            head.bytes[..word.len()].copy_from_slice(word.as_bytes());
            head.bytes.make_ascii_lowercase();
        }
        head
    }

    fn as_str(&self) -> &str {
        str::from_utf8(&self.bytes[..self.length]).unwrap_or_default()
    }
}

fn is_abbreviation(token: Token) -> bool {
    matches!(token.text, "Dr" | "Mr" | "Mrs" | "Ms" | "St" | "Mt" | "approx" | "vs")
}

/// Whether the words after a comma begin a clause, and do not continue a list.
fn starts_clause(next: Head, after: Head) -> bool {
    match next.as_str() {
        "i" | "it" | "there" | "he" | "she" | "they" | "we" | "you" | "my" | "that" | "this" | "which" | "so" => true,
        "maybe" | "probably" | "perhaps" | "possibly" | "presumably" | "likely" | "most" | "apparently" => true,
        "not" | "no" | "nothing" | "can" | "could" | "hard" | "please" | "try" | "sorry" | "if" | "unless"
        | "provided" => true,
        "as" | "while" | "with" | "judging" | "going" | "assuming" | "leaving" | "partly" | "partially" => true,
        "and" => matches!(
            after.as_str(),
            "the" | "that" | "this" | "no" | "nothing" | "he" | "she" | "they" | "its" | "his" | "her" | "my" | "your"
        ),
        _ => false,
    }
}

/// The clause being read.
struct OpenClause {
    clause: Clause,
    ends_at_comma: bool,
    /// "While it is dark, ..."
    concedes: bool,
    /// What a sign says is a quotation even without the marks.
    reports: bool,
    /// In "what the sign says is unclear" and "the answer is No", nothing is being quoted.
    is_indirect: bool,
    follows_lower_case: bool,
}

impl OpenClause {
    fn new(link: Link, sentence: usize) -> Self {
        let mut words = String::with_capacity(96);
        words.push(' ');
        let clause = Clause { words, link, sentence, has_name: false };
        Self {
            clause,
            ends_at_comma: false,
            concedes: false,
            reports: false,
            is_indirect: false,
            follows_lower_case: false,
        }
    }

    fn is_empty(&self) -> bool {
        self.clause.words.len() == 1
    }

    fn push(&mut self, token: Token, head: Head, next: Head, before_capital: bool) {
        let word = head.as_str();
        if self.is_empty() {
            self.concedes |= matches!(word, "while" | "despite" | "even");
            self.ends_at_comma |= self.concedes
                || matches!(
                    word,
                    "without"
                        | "if"
                        | "based"
                        | "from"
                        | "with"
                        | "sorry"
                        | "unfortunately"
                        | "judging"
                        | "given"
                        | "going"
                        | "assuming"
                        | "unless"
                );
        }
        let is_capitalised = token.is_capitalised() && (self.follows_lower_case || !self.is_empty());
        self.clause.has_name |= token.quoted || is_capitalised;
        // A title in the middle of a sentence is as good as quoted. A lone "NOT" is only emphasis.
        let is_emphasis = !before_capital && !token.text.contains(char::is_lowercase);
        let is_title = is_capitalised && self.follows_lower_case && !self.is_indirect && !is_emphasis;
        let quoted = token.quoted || is_title || self.reports && !matches!(word, "," | ":");
        push_word(&mut self.clause.words, Token { quoted, ..token });
        self.follows_lower_case =
            word != ":" && (self.follows_lower_case || token.text.starts_with(char::is_lowercase));
        self.is_indirect |=
            matches!(word, "what" | "whatever" | "whether" | "not" | "answer" | "nothing" | "no" | "guess" | "say");
        self.reports |= matches!(word, "says" | "reads" | "titled" | "called")
            && !self.is_indirect
            && !matches!(
                next.as_str(),
                "nothing"
                    | "anything"
                    | "like"
                    | "which"
                    | "what"
                    | "is"
                    | "in"
                    | "from"
                    | "something"
                    | "either"
                    | "little"
            );
    }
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
