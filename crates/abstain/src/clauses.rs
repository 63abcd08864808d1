//! Cuts a text into clauses, each normalised and with how it joins the one before.

use compact_str::CompactString;

use crate::words::{Token, push_word, tokens};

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

/// In the order of the text.
pub fn clauses(text: &str) -> Vec<Clause> {
    let tokens = tokens(text);
    let heads: Vec<_> = tokens.iter().map(head).collect();
    let mut clauses = Vec::new();
    let mut open = OpenClause::new(Link::Sentence, 0);
    for (index, &token) in tokens.iter().enumerate() {
        let ahead = |by: usize| heads.get(index + by).map_or("", CompactString::as_str);
        let previous = index.checked_sub(1).map(|at| tokens[at]);
        let head = ahead(0);
        let link = match head {
            _ if token.is_stop() => Some(Link::Sentence).filter(|_| !previous.is_some_and(is_abbreviation)),
            "but" | "however" | "though" | "although" | "nevertheless" | "nonetheless" => Some(Link::Contrast),
            "yet" | "still"
                if previous.is_none_or(|mark| mark.is_stop() || mark.text == ",") && !ahead(1).is_empty() =>
            {
                Some(Link::Contrast).filter(|_| index > 0)
            }
            "since" if previous.is_some_and(|verb| matches!(verb.text, "is" | "be" | "like" | "been")) => None,
            "because" | "since" => Some(Link::Cause),
            "as" | "given"
                if previous.is_some_and(|mark| mark.text == ",") && !matches!(ahead(1), "far" | "best" | "near") =>
            {
                Some(Link::Cause)
            }
            "so" if !open.is_empty() && matches!(ahead(1), "i" | "it" | "there") => Some(Link::Result),
            "and" if !open.is_empty() && matches!(ahead(1), "i" | "it" | "there") => Some(Link::Other),
            "," if !open.is_empty() && ahead(1) == "so" => Some(Link::Result),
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
        let leads = open.is_empty() && matches!(head, "although" | "though" | "because" | "since");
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
        (open.ends_at_comma, open.concedes) = (leads, leads && head.ends_with("though"));
        open.follows_lower_case = done.follows_lower_case && link != Link::Sentence;
        keep(&mut clauses, done.clause);
    }
    keep(&mut clauses, open.clause);
    clauses
}

/// A word in lower case, up to any apostrophe. Empty for a quoted one.
fn head(token: &Token) -> CompactString {
    let end = token.text.find(['\'', '’']).unwrap_or(token.text.len());
    let mut head = CompactString::from(if token.quoted { "" } else { &token.text[..end] });
    head.make_ascii_lowercase();
    head
}

fn is_abbreviation(token: Token) -> bool {
    matches!(token.text, "Dr" | "Mr" | "Mrs" | "Ms" | "St" | "Mt" | "approx" | "vs")
}

/// Whether the words after a comma begin a clause, and do not continue a list.
fn starts_clause(next: &str, after: &str) -> bool {
    match next {
        "i" | "it" | "there" | "he" | "she" | "they" | "we" | "you" | "my" | "that" | "this" | "which" | "so" => true,
        "maybe" | "probably" | "perhaps" | "possibly" | "presumably" | "likely" | "most" | "apparently" => true,
        "not" | "no" | "nothing" | "can" | "could" | "hard" | "please" | "try" | "sorry" | "if" | "unless"
        | "provided" => true,
        "as" | "while" | "with" | "judging" | "going" | "assuming" | "leaving" | "partly" | "partially" => true,
        "and" => matches!(
            after,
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

    fn push(&mut self, token: Token, word: &str, next: &str, before_capital: bool) {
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
                next,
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
