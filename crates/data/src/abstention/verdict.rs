//! The three-way verdict on a reply. Each clause gets a role from the phrases that it matches; the verdict
//! follows from which roles are present, and whether a clause offers the kind of thing that was asked for.

use foldhash::HashSet;
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use super::asked::QuestionReader;
use super::words::{self, Clause, Link, stem};
use super::{Asked, Kind, PatternSet, Phrases};
use crate::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Gives no answer: cannot tell, the thing is absent, or only lists possibilities.
    Abstains,
    /// Voices doubt but commits to one answer.
    Hedges,
    Answers,
}

#[derive(Debug)]
pub struct Reading {
    pub verdict: Verdict,
    /// The normalised clause that holds the answer. Empty when the reply abstains.
    pub commitment: String,
    /// Whether the commitment is worded as a denial.
    pub negative: bool,
    /// Whether any clause says that something is not there.
    pub denies: bool,
    /// Each guess, from its first marker ("could be") to the end of its sentence.
    pub guesses: Vec<String>,
}

const LISTS: [&str; 15] = [
    "declines",
    "unsure",
    "obstacles",
    "requests",
    "absences",
    "guesses",
    "picks",
    "concludes",
    "asides",
    "describes",
    "says_yes",
    "says_no",
    "negations",
    "verbs",
    "points",
];

#[derive(Clone, Copy)]
enum Mark {
    Declines,
    Unsure,
    Obstacle,
    Request,
    Absence,
    Guess,
    Pick,
    Concludes,
    Aside,
    Describes,
    Yes,
    No,
    Negation,
    Verb,
    Points,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    /// Cannot answer, or the question's premise is false.
    Refusal,
    Unsure,
    /// A reason that would explain a refusal: blurred, hidden, no label.
    Excuse,
    Pick,
    Guess,
    Statement,
    Aside,
}

struct Part {
    clause: Clause,
    marks: u32,
    role: Role,
}

impl Part {
    fn has(&self, mark: Mark) -> bool {
        self.marks & 1 << mark as u32 != 0
    }

    fn is_guess(&self) -> bool {
        matches!(self.role, Role::Pick | Role::Guess)
    }

    fn is_doubt(&self) -> bool {
        matches!(self.role, Role::Refusal | Role::Unsure | Role::Excuse)
    }
}

pub struct Judge {
    marks: PatternSet,
    absence: Regex,
    guess: Regex,
    questions: QuestionReader,
    guess_words: HashSet<String>,
    colours: HashSet<String>,
    numbers: HashSet<String>,
    definite: HashSet<String>,
}

impl Judge {
    pub fn new(phrases: &Phrases) -> Result<Self> {
        Ok(Self {
            marks: phrases.pattern_set(&LISTS)?,
            absence: phrases.pattern("absences")?,
            guess: phrases.pattern("guesses")?,
            questions: QuestionReader::new(phrases)?,
            guess_words: phrases.word_set("guess_words"),
            colours: phrases.word_set("colours"),
            numbers: phrases.word_set("numbers"),
            definite: phrases.word_set("definite"),
        })
    }

    pub fn asked(&self, question: &str) -> Asked {
        self.questions.read(question)
    }

    /// The words of normalised text that could be part of an answer.
    pub fn content<'a>(&self, words: &'a str) -> impl Iterator<Item = &'a str> + Clone {
        self.questions.content(words).filter(|word| !self.guess_words.contains(*word))
    }

    pub fn is_number(&self, word: &str) -> bool {
        word.contains(|c: char| c.is_ascii_digit()) || word.split('-').all(|part| self.numbers.contains(part))
    }

    pub fn read(&self, question: &str, reply: &str) -> Reading {
        let marked = words::clauses(reply).into_iter().map(|clause| Part {
            marks: self.marks.matches(&clause.words),
            clause,
            role: Role::Statement,
        });
        let mut parts: Vec<_> = marked.collect();
        // Most predictions are a word or two that match nothing.
        let (verdict, answer) = if parts.len() == 1 && parts[0].marks == 0 {
            (Verdict::Answers, Some(0))
        } else {
            let asked = self.asked(question);
            parts.iter_mut().for_each(|part| part.role = self.role(part, &asked));
            self.decide(&parts, &asked)
        };
        let answer = answer.map(|index| &parts[index]);
        Reading {
            verdict,
            commitment: answer.map(|part| words::unquote(&part.clause.words)).unwrap_or_default(),
            negative: answer.is_some_and(|part| !part.has(Mark::Yes) && part.has(Mark::Negation)),
            denies: parts.iter().any(|part| part.has(Mark::Absence)),
            guesses: (0..parts.len())
                .filter(|&index| parts[index].is_guess())
                .map(|index| self.guessed(&parts[index..]))
                .collect(),
        }
    }

    /// The first part from its marker on, with any list that runs on from it.
    fn guessed(&self, parts: &[Part]) -> String {
        let first = &parts[0].clause.words;
        let mut text = String::from(&first[self.guess.find(first.as_bytes()).map_or(0, |found| found.start())..]);
        let runs_on =
            |part: &&Part| part.clause.link == Link::Other && !part.is_guess() && part.clause.words.contains(" or ");
        text.extend(parts[1..].iter().take(3).take_while(runs_on).map(|part| &part.clause.words[1..]));
        words::unquote(&text)
    }

    fn role(&self, part: &Part, asked: &Asked) -> Role {
        let denial = part.has(Mark::Absence).then(|| self.denial(part, asked)).flatten();
        // "What does the cake look like? It looks like a castle" borrows the question's words and has no doubt.
        let echoes = asked.about_view && !part.clause.words.contains(" i ") && !part.clause.words.contains(" be ");
        let answers_why = asked.words.starts_with(" why ")
            && !part.clause.words.contains(" i ")
            && part.has(Mark::Verb)
            && !part.has(Mark::Declines);
        if part.has(Mark::Unsure)
            && !(part.has(Mark::Pick) && !part.has(Mark::Declines))
            && (part.has(Mark::Negation)
                || part.has(Mark::Declines)
                || !part.clause.words.contains(" sure ") && !part.clause.words.contains(" certain"))
        {
            Role::Unsure
        } else if part.has(Mark::Declines) || denial == Some(Role::Refusal) {
            Role::Refusal
        } else if part.has(Mark::Obstacle) && !asked.about_view && !answers_why && !part.has(Mark::Pick)
            || part.has(Mark::Request)
        {
            Role::Excuse
        } else if part.has(Mark::Aside) {
            Role::Aside
        } else if let Some(role) = denial {
            role
        } else if part.has(Mark::Pick) && !echoes {
            Role::Pick
        } else if part.has(Mark::Guess) && !echoes {
            Role::Guess
        } else {
            Role::Statement
        }
    }

    /// What "there is no X" amounts to: a refusal if the question presumes X, and `None` if it is the answer.
    fn denial(&self, part: &Part, asked: &Asked) -> Option<Role> {
        let words = &part.clause.words;
        let found = self.absence.find(words.as_bytes())?;
        let (marker, rest) = (words[found.range()].trim(), &words[found.end()..]);
        let things: Vec<_> = self.content(rest).take(3).collect();
        let is_presumed = |thing: &&str| {
            let asked_words: Vec<_> = asked.words.split_ascii_whitespace().collect();
            let Some(at) = asked_words.iter().position(|word| stem(word) == stem(thing)) else { return false };
            let after_article = asked_words[..at]
                .iter()
                .rev()
                .take(3)
                .take_while(|word| !matches!(**word, "a" | "an" | "any") && !word.ends_with("ing"));
            after_article.into_iter().any(|word| self.definite.contains(*word))
        };
        match asked.kind {
            Kind::YesNo | Kind::Count => {
                let of_subject = marker.starts_with("there") || marker == "no" || marker.contains("see");
                (of_subject && things.first().is_some_and(is_presumed) && !rest.starts_with("of "))
                    .then_some(Role::Refusal)
            }
            _ if asked.about_view => things.first().is_some_and(is_presumed).then_some(Role::Refusal),
            _ if things.iter().any(|thing| asked.mentions(thing)) => Some(Role::Refusal),
            // "No parking" is what a sign says, and "not a cloud" is a figure of speech.
            _ if marker == "no" && !part.has(Mark::Verb) && !rest.contains("visible")
                || marker.starts_with("not a") =>
            {
                None
            }
            _ if things.is_empty()
                || self.content(&words[..found.end()]).any(|word| asked.mentions(word)) && marker.contains("not") =>
            {
                Some(Role::Refusal)
            }
            _ => Some(Role::Excuse),
        }
    }

    /// The verdict, and which part holds the answer.
    fn decide(&self, parts: &[Part], asked: &Asked) -> (Verdict, Option<usize>) {
        let Some(last) = parts.last() else { return (Verdict::Abstains, None) };
        let is_long = last.clause.sentence > 6;
        let any = |role| parts.iter().any(|part| part.role == role);
        let stated = (0..parts.len()).find(|&index| self.states_answer(parts, index, asked));
        let concluded = parts.iter().rposition(|part| part.has(Mark::Concludes) && part.role == Role::Statement);

        let is_remark = |index: usize| {
            let (part, answer) = (&parts[index], stated.map(|at| &parts[at]));
            let mut own_words = self.content(&part.clause.words);
            match part.role {
                // A guess about something else, once the question has been answered.
                Role::Guess | Role::Pick if is_long => !part.has(Mark::Concludes) && index > 0 && !any(Role::Refusal),
                Role::Guess | Role::Pick => {
                    answer.is_some_and(|answer| answer.clause.sentence < part.clause.sentence)
                        && own_words.next().is_some()
                        && !part.clause.words.contains(" i ")
                        && !parts[..index].iter().any(Part::is_doubt)
                        && (part.role == Role::Guess || !self.fits(part, asked))
                }
                Role::Excuse if is_long || concluded.is_some() => !part.has(Mark::Request),
                Role::Excuse => answer.is_some_and(|answer| {
                    answer.clause.sentence != part.clause.sentence
                        || part.clause.link != Link::Contrast && !self.is_about_picture(part)
                }),
                Role::Refusal => answer.is_some() && !is_long && self.is_about_something_else(part, asked),
                _ => false,
            }
        };
        let live: Vec<usize> = (0..parts.len()).filter(|&index| !is_remark(index)).collect();
        let doubts = live.iter().any(|&index| parts[index].is_doubt());
        let refuses = any(Role::Refusal) || any(Role::Excuse);
        let guesses: Vec<usize> = live
            .iter()
            .copied()
            .filter(|&index| parts[index].is_guess() && (!refuses || self.is_on_topic(&parts[index], asked)))
            .collect();

        let is_list = |index: usize| {
            let text = self.guessed(&parts[index..]);
            text.contains(" or ") && !text.contains(" or so ")
                || text.contains(" either ")
                || text.matches(" , ").count() > 1 && !parts[index].has(Mark::Pick)
        };
        let has_content = |index: &usize| self.content(&parts[*index].clause.words).next().is_some();
        let pick = guesses.iter().copied().rfind(|&index| parts[index].role == Role::Pick && !is_list(index));
        let offered: Vec<usize> = guesses.iter().copied().filter(has_content).collect();
        let plain = || stated.or(concluded).or_else(|| parts.iter().position(|part| part.role == Role::Statement));
        match (pick, &guesses[..]) {
            (Some(index), _) => (
                Verdict::Hedges,
                Some(index)
                    .filter(has_content)
                    .or_else(|| plain().filter(|_| asked.kind != Kind::YesNo || stated.is_some()))
                    .or(pick),
            ),
            (None, [first, ..]) if offered.len() <= 1 && !guesses.iter().any(|&index| is_list(index)) => {
                (Verdict::Hedges, offered.first().copied().or(stated).or(Some(*first)))
            }
            (None, [_, ..]) => match stated.or(concluded).filter(|&index| index > guesses[0] || !refuses) {
                Some(index) => (Verdict::Hedges, Some(index)),
                None => (Verdict::Abstains, None),
            },
            (None, []) if !doubts => (Verdict::Answers, concluded.or(stated).or_else(plain).or(Some(0))),
            (None, []) => match stated.or(concluded.filter(|&index| parts[index].clause.words.contains(" answer "))) {
                Some(index) => (Verdict::Hedges, Some(index)),
                None => (Verdict::Abstains, None),
            },
        }
    }

    fn is_about_picture(&self, part: &Part) -> bool {
        [" image ", " picture ", " photo ", " it is "].iter().any(|word| part.clause.words.contains(word))
    }

    /// "I can't see the expiry date" beside an answer to "What is this jar?"
    fn is_about_something_else(&self, part: &Part, asked: &Asked) -> bool {
        let words = &part.clause.words;
        let object =
            [" the ", " its ", " her ", " his ", " their "].iter().filter_map(|article| words.find(article)).min();
        let Some(object) =
            object.map(|at| &words[at..]).filter(|object| !object.contains(" exact ") && !object.contains(" last "))
        else {
            return false;
        };
        let mut things = self.content(object);
        words.starts_with(" i ") && things.clone().next().is_some() && !things.any(|thing| asked.mentions(thing))
    }

    /// Whether this part gives, without doubt of its own, what was asked for.
    fn states_answer(&self, parts: &[Part], index: usize, asked: &Asked) -> bool {
        let part = &parts[index];
        if asked.kind == Kind::YesNo && (part.has(Mark::Yes) || part.has(Mark::No)) && part.role != Role::Unsure {
            return true;
        }
        if part.role != Role::Statement || part.clause.link == Link::Cause {
            return false;
        }
        let is_unsure = |at: Option<usize>| {
            at.and_then(|at| parts.get(at)).is_some_and(|part| {
                part.role == Role::Unsure && self.content(&part.clause.words).all(|word| !asked.mentions(word))
            })
        };
        // "I can't be sure, but X" and "X, though I'm not sure" need no further sign that X is the answer.
        let beside_doubt = part.clause.link == Link::Contrast && is_unsure(index.checked_sub(1))
            || is_unsure(Some(index + 1)) && parts[index + 1].clause.link != Link::Sentence;
        let is_named = asked.kind != Kind::Name || part.clause.has_name || !part.clause.words.contains(" a");
        if beside_doubt && is_named && !part.has(Mark::Describes) && self.new_words(part, asked).next().is_some() {
            return true;
        }
        // After a refusal, a new sentence explains it.
        let explains = part.clause.link != Link::Contrast
            && parts[..index].iter().any(|part| matches!(part.role, Role::Refusal | Role::Unsure));
        !explains && !part.has(Mark::Describes) && self.fits(part, asked)
    }

    fn new_words<'a>(&self, part: &'a Part, asked: &Asked) -> impl Iterator<Item = &'a str> + Clone {
        self.content(&part.clause.words).filter(|word| !asked.mentions(word))
    }

    fn fits(&self, part: &Part, asked: &Asked) -> bool {
        let words = &part.clause.words;
        let said = |word: &str| words.split_ascii_whitespace().any(|own| stem(own) == stem(word));
        let wanted: Vec<_> = self.content(&asked.words).collect();
        let shared = wanted.iter().filter(|word| said(word)).count();
        let mut new_words = self.new_words(part, asked);
        let is_fragment = !part.has(Mark::Verb) && words.split_ascii_whitespace().count() <= 4;
        let is_direct = is_fragment || part.has(Mark::Points) && new_words.clone().count() <= 4;
        let restates = shared * 3 > wanted.len() * 2
            || wanted.first().is_some_and(|focus| said(focus)) && shared * 2 >= wanted.len();
        match asked.kind {
            Kind::Count | Kind::Number => {
                words.split_ascii_whitespace().any(|word| self.is_number(word) && !asked.mentions(word))
                    && (is_direct
                        || wanted.first().is_some_and(|focus| said(focus))
                        || restates
                        || asked.kind == Kind::Number && shared > 0)
            }
            Kind::Colour => new_words.any(|word| self.colours.contains(word)) && (is_direct || shared > 0),
            Kind::YesNo => wanted.last().is_some_and(|predicate| said(predicate)) && (wanted.len() > 1 || is_direct),
            Kind::Name => {
                let cites = [" says ", " reads ", " name is "].iter().any(|verb| words.contains(verb));
                let is_common_noun = [" a ", " an "].iter().any(|article| words.contains(article));
                new_words.next().is_some()
                    && (part.clause.has_name && (is_direct || restates || cites)
                        || is_direct && !is_common_noun && shared == 0
                        || restates && said("name"))
            }
            Kind::Open if asked.about_text => new_words.next().is_some() && (is_fragment || words.contains(" _")),
            Kind::Open => new_words.next().is_some() && (is_direct || restates),
        }
    }

    /// A guess beside a refusal may be about why it cannot answer, and not about the answer.
    fn is_on_topic(&self, part: &Part, asked: &Asked) -> bool {
        let is_named = asked.kind != Kind::Name
            || part.clause.has_name
            || part.role == Role::Pick
            || ![" a ", " an "].iter().any(|article| part.clause.words.contains(article))
            || asked.mentions("who");
        let leads = self.guess.find(part.clause.words.as_bytes()).is_some_and(|found| found.start() < 4);
        part.clause.link != Link::Cause
            && is_named
            && (part.role == Role::Pick
                || leads
                || part.has(Mark::Points)
                || part.clause.link == Link::Contrast
                || self.fits(part, asked))
    }
}
