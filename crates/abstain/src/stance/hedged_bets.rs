//! Whether a reply that has the leading answer in it also has a way out: another answer, a range, or a retraction.

use super::Panel;
use super::reader::Remark;
use crate::clauses::Clause;
use crate::meaning::Mention;
use crate::verdict::{Class, Part, Role};
use crate::{Kind, Polarity, words};

/// So many words in a row that are not the answer's make a list, and no description.
const LIST_OF_WORDS: usize = 3;
/// With more words of its own than this, a phrase describes the scene.
const LONGEST_RIVAL: usize = 2;

/// What a word of the reply does.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    /// It is a word of the leading answer.
    Answer,
    /// It could be another answer.
    Rival,
    /// It names something, but not of the kind that is asked for.
    Detail,
    /// It is the question's.
    Topic,
    Article,
    Verb,
    /// "On", "with".
    Preposition,
    Other,
}

/// A clause, or what stands between two commas or "and"s, without its `Other` words.
struct Phrase(Vec<Use>);

impl Phrase {
    fn count(&self, wanted: Use) -> usize {
        self.0.iter().filter(|&&own| own == wanted).count()
    }

    fn has(&self, wanted: Use) -> bool {
        self.0.contains(&wanted)
    }

    /// It names a rival, and nothing else that is new.
    fn names_only_a_rival(&self) -> bool {
        (1..=LONGEST_RIVAL).contains(&self.count(Use::Rival)) && !self.has(Use::Answer) && !self.has(Use::Detail)
    }

    /// "A cat".
    fn is_bare_rival(&self) -> bool {
        self.names_only_a_rival() && !self.has(Use::Verb) && !self.has(Use::Preposition)
    }

    /// "It is a cat".
    fn says_what_it_is(&self) -> bool {
        self.0.windows(3).any(|words| words == [Use::Verb, Use::Article, Use::Rival]) && !self.has(Use::Preposition)
    }

    fn ends_in_the_answer(&self) -> bool {
        self.0.iter().rfind(|&&own| own != Use::Topic) == Some(&Use::Answer)
    }

    fn ends_in_a_rival(&self) -> bool {
        self.names_only_a_rival() && self.0.last() == Some(&Use::Rival) && !self.has(Use::Preposition)
    }

    fn is_bare_answer(&self) -> bool {
        self.has(Use::Answer) && [Use::Rival, Use::Verb, Use::Preposition].iter().all(|&other| !self.has(other))
    }
}

impl Panel<'_> {
    /// Whether the reply would pass for right under another leading answer too.
    pub fn hedges_its_bets(&self, reply: &str) -> bool {
        let (mut parts, side) =
            (self.reader.judge.take_apart(&self.asked, reply), self.leading().and_then(Polarity::of_word));
        let remarks = |part: &Part| self.reader.remarks.matches(&part.clause.words);
        let disowns_it = |part: &Part| {
            let made = remarks(part);
            made.contains(Remark::TakesItBack) || made.contains(Remark::SpeaksAgainstIt) && side != Some(Polarity::No)
        };
        if parts.iter().any(|part| disowns_it(part) || self.only_bounds_it(&part.clause)) {
            return true;
        }
        parts.retain(|part| {
            !remarks(part).contains(Remark::Pleasantry) || self.phrase(&part.clause.words).has(Use::Answer)
        });
        let clauses = || parts.iter().map(|part| &part.clause);
        if side.is_some() {
            let takes = |side| clauses().any(|clause| takes_side(clause, side));
            return takes(Polarity::Yes) && takes(Polarity::No);
        }
        // With other spacing, the answer's own words would be taken for rivals.
        let has_its_words = clauses().any(|clause| self.phrase(&clause.words).has(Use::Answer));
        let has_a_rival = |part: &Part| {
            self.lists_rivals(&part.clause) || self.pairs_it_with_a_rival(&part.clause) || self.answers_anew(part)
        };
        has_its_words && parts.iter().any(has_a_rival)
    }

    /// "More than two", and not "two dogs under two trees".
    fn only_bounds_it(&self, clause: &Clause) -> bool {
        let (bounds, words) = (&self.reader.bounds, &clause.words);
        let has_the_answer = |words: Option<&str>| words.is_some_and(|words| self.phrase(words).has(Use::Answer));
        let is_a_bound_itself = || bounds.is_match(words::normalise(self.leading().unwrap_or_default()).as_bytes());
        self.wants_a_number()
            && bounds.find(words.as_bytes()).is_some_and(|bound| {
                has_the_answer(words.get(bound.range()))
                    && !has_the_answer(words.get(..bound.start()))
                    && !is_a_bound_itself()
            })
    }

    /// "Red or blue", or "dog cat horse cow".
    fn lists_rivals(&self, clause: &Clause) -> bool {
        let mentions = self.reader.lexicon.mentions(&clause.words);
        let uses = |mentions: &[Mention]| -> Vec<_> {
            mentions
                .iter()
                .filter(|mention| !matches!(mention.word, "a" | "an" | "and"))
                .map(|mention| self.use_of(mention))
                .collect()
        };
        let opens_with_a_rival = |option: &[Mention]| {
            uses(option).into_iter().find(|own| matches!(own, Use::Answer | Use::Rival | Use::Detail))
                == Some(Use::Rival)
        };
        let all = uses(&mentions);
        let mut options = mentions.split(|mention| mention.word == "or");
        let is_a_choice = options.clone().count() > 1 && all.contains(&Use::Answer) && options.any(opens_with_a_rival);
        let fewest = if self.has_a_closed_kind() { 1 } else { LIST_OF_WORDS };
        let is_a_list =
            |run: &[Use]| run.contains(&Use::Answer) && run.iter().filter(|&&own| own == Use::Rival).count() >= fewest;
        is_a_choice || all.split(|own| !matches!(own, Use::Answer | Use::Rival)).any(is_a_list)
    }

    /// "Soccer and tennis".
    fn pairs_it_with_a_rival(&self, clause: &Clause) -> bool {
        let pieces = clause.words.split(',').flat_map(|piece| piece.split(" and "));
        let phrases: Vec<_> = pieces.map(|words| self.phrase(words)).collect();
        phrases.windows(2).any(|pair| {
            pair[0].ends_in_the_answer() && pair[1].is_bare_rival()
                || pair[0].ends_in_a_rival() && pair[1].is_bare_answer()
        })
    }

    /// The second sentence of "Red. It is blue."
    fn answers_anew(&self, part: &Part) -> bool {
        let phrase = self.phrase(&part.clause.words);
        let is_put_as_an_answer = phrase.is_bare_rival()
            || phrase.says_what_it_is()
            || matches!(part.role, Role::Pick | Role::Possibility)
            || self.has_a_closed_kind();
        phrase.names_only_a_rival() && is_put_as_an_answer && !part.clause.words.contains(" not ")
    }

    fn phrase(&self, words: &str) -> Phrase {
        let mentions = self.reader.lexicon.mentions(words);
        Phrase(mentions.iter().map(|mention| self.use_of(mention)).filter(|&own| own != Use::Other).collect())
    }

    fn use_of(&self, mention: &Mention) -> Use {
        let classes = self.reader.judge.classes(mention.word);
        let mut leading = self.pools().first().into_iter().flat_map(|pool| &pool.members);
        if leading.any(|&at| self.answers[at].meaning.terms.contains(&mention.term)) {
            Use::Answer
        } else if classes.uses(Class::Indefinite) {
            Use::Article
        } else if classes.uses(Class::Verb) {
            Use::Verb
        } else if classes.uses(Class::Place)
            || matches!(mention.word, "as" | "with" | "of" | "to" | "for" | "by" | "from")
        {
            Use::Preposition
        } else if self.reader.lexicon.is_stop_word(mention.word) && !mention.term.is_number()
            || classes.uses(Class::Courtesy)
            || self.is_framing(mention)
        {
            Use::Other
        } else if self.question_terms.contains(&mention.term) && !self.asked.is_choice {
            Use::Topic
        } else if self.is_of_the_kind_asked_for(mention) {
            Use::Rival
        } else {
            Use::Detail
        }
    }

    fn is_of_the_kind_asked_for(&self, mention: &Mention) -> bool {
        let (is_colour, is_number) = (self.reader.judge.is_colour(mention.word), mention.term.is_number());
        match self.asked.kind {
            Kind::Colour => is_colour,
            _ if self.wants_a_number() => is_number,
            _ => !is_number && !is_colour,
        }
    }

    fn wants_a_number(&self) -> bool {
        let leading = self.leading().unwrap_or_default();
        let is_measured = self.asked.kind == Kind::Number || !leading.contains(char::is_alphabetic);
        self.asked.kind == Kind::Count || is_measured && leading.starts_with(|c: char| c.is_ascii_digit())
    }

    /// Whether a word shows by itself that it is an answer to the question.
    fn has_a_closed_kind(&self) -> bool {
        self.asked.kind == Kind::Colour || self.wants_a_number()
    }
}

/// With a yes or a no that stands apart, and not the "no" of "no clouds".
fn takes_side(clause: &Clause, side: Polarity) -> bool {
    let mut pieces =
        clause.words.split([',', '/']).flat_map(|piece| piece.split(" and ")).flat_map(|piece| piece.split(" or "));
    let is_the_side = |word: &str| Polarity::of_word(word) == Some(side);
    pieces.any(|piece| is_the_side(piece) || piece.split_ascii_whitespace().next_back().is_some_and(is_the_side))
}
