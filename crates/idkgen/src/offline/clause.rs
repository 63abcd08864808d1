//! Turns an English question into a clause: "What color is the bus?" into "what color the bus is".
//! With no parser at hand, it takes only the shapes whose subject it can find, and gives up on the rest.

const WH: &str = "what which who whose where when why how";
const BE: &str = "is are was were";
const DO: &str = "do does";
const MODALS: &str = "will would can could should might";
const OTHER_AUXILIARIES: &str = "did has have had be been being may must isn't aren't doesn't don't not";
const PRONOUNS: &str = "he she it they there someone anyone everyone";
const DEMONSTRATIVES: &str = "this that these those";
const DETERMINERS: &str = "the this that these those his her their its";
const PREPOSITIONS: &str = "in on at of to for from with by near under above below behind beside between inside outside over next around through across against along underneath atop";
const ARTICLES: &str = "a an the any some";
/// Base forms that are seldom nouns.
const VERBS: &str = "be have say mean belong get go eat make see hold wear sell live come take use cost weigh read appear look seem indicate represent carry contain need want know feel think like do find call catch hit win fall";
const PARTICIPLES: &str =
    "made taken shown seen written worn built held sold done drawn grown eaten hung lit left set cut from going";
const ADVERBS: &str = "closest nearest next close similar here there now today so very too really currently still likely probably most about just";
/// Nouns and adjectives that look like verb forms.
const NOT_VERBS: &str = "building ceiling clothing painting thing something anything nothing ring king wing string spring morning evening icing frosting topping dressing \
    writing lettering railing flooring bedding awning siding drawing wedding dining living parking cutting swing earring lighting bed red sled speed breed shed \
    stuffed striped colored fried";

fn is(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed.eq_ignore_ascii_case(word))
}

fn is_auxiliary(word: &str) -> bool {
    [BE, DO, MODALS, OTHER_AUXILIARIES].iter().any(|list| is(word, list))
}

fn is_verb_form(word: &str) -> bool {
    (word.ends_with("ing") || word.ends_with("ed") || is(word, PARTICIPLES) || word == "being") && !is(word, NOT_VERBS)
}

pub fn embed(question: &str) -> Option<String> {
    let text = question.trim_end_matches(['?', ' ']);
    if !question.ends_with('?') || !text.chars().all(|c| c.is_ascii_alphanumeric() || " '-".contains(c)) {
        return None;
    }
    let text = text.replacen("What's ", "What is ", 1);
    let mut words: Vec<&str> = text.split_whitespace().collect();
    let first = words.first()?.to_lowercase();
    words[0] = &first;
    // The speaker would change, or a second clause would hide the subject.
    if words.iter().any(|word| is(word, "i me my you your we our if"))
        || words[1..].iter().any(|word| is(word, WH) || is(word, "because"))
    {
        return None;
    }
    let at = words.iter().position(|word| is_auxiliary(word))?;
    let (lead, verb, rest) = (&words[..at], words[at], &words[at + 1..]);
    let is_yes_no = lead.is_empty();
    if !is_yes_no && !is(&first, WH)
        || rest.is_empty()
        || is(verb, OTHER_AUXILIARIES)
        || rest.iter().any(|word| is(word, BE) || is(word, DO) && !is(verb, DO))
    {
        return None;
    }
    let lead = if is_yes_no { &["whether"] } else { lead };
    let can_be_subject = !is_yes_no && !is(&first, "where when why") && (first != "how" || lead.len() > 2);
    // "What is on the table" and "Who is driving" are in order already.
    let is_predicate = is(rest[0], PREPOSITIONS)
        || is_verb_form(rest[0]) && rest[0] != "left"
        || is(rest[0], "visible open")
        || is(rest[0], VERBS) && is(verb, MODALS);
    if can_be_subject && is_predicate && !is(verb, DO) {
        return Some(words.join(" "));
    }
    let (subject, predicate) =
        rest.split_at(if is(verb, BE) { subject_of_be(rest, is_yes_no, &first)? } else { subject_before_verb(rest)? });
    let inflected = match (verb, predicate.first().copied()) {
        ("does", Some("have")) => "has".into(),
        ("does", Some("carry")) => "carries".into(),
        ("does", Some(base @ ("go" | "do" | "catch"))) => format!("{base}es"),
        ("does", Some(base)) => format!("{base}s"),
        ("do", Some(base)) => base.into(),
        (_, Some(next)) => format!("{verb} {next}"),
        (_, None) => verb.into(),
    };
    Some([lead, subject, &[&inflected], predicate.get(1..).unwrap_or_default()].concat().join(" "))
}

/// How many words the subject has after "is" or "are".
fn subject_of_be(rest: &[&str], is_yes_no: bool, first: &str) -> Option<usize> {
    let needs_predicate = is_yes_no || first == "why";
    let stands_alone = |next: &&str| {
        is(next, ARTICLES)
            || is(next, PREPOSITIONS)
            || is(next, ADVERBS)
            || is_verb_form(next) && rest.get(2).is_none_or(|after| is(after, PREPOSITIONS))
    };
    if is(rest[0], PRONOUNS)
        || is(rest[0], DEMONSTRATIVES) && (rest.get(1).is_none_or(stands_alone) || needs_predicate && rest.len() == 2)
    {
        return (!needs_predicate || rest.len() > 1).then_some(1);
    }
    if !is(rest[0], DETERMINERS) || rest.len() < 2 || rest[1..].iter().any(|word| is(word, PRONOUNS) || *word == "that")
    {
        return None;
    }
    let is_boundary = |at: &usize| {
        is_verb_form(rest[*at]) && !is(rest[at - 1], DETERMINERS) && rest[*at] != "left"
            || needs_predicate && is(rest[*at], "a an")
    };
    let simple =
        |end: usize| !rest[1..end].iter().any(|word| is(word, PREPOSITIONS) || is(word, ADVERBS) || is(word, "or and"));
    // In "the name of the river shown" the participle describes the river.
    let has_of = rest.iter().any(|word| is(word, "of")) && !rest.ends_with(&["of"]);
    if has_of && rest.iter().any(|word| is(word, "shown seen pictured")) {
        return None;
    }
    let verbs: Vec<_> = (2..rest.len()).filter(is_boundary).collect();
    match verbs[..] {
        // In "What color is the cat sitting on the mat" the verb describes the cat, so it must end the question or a bare "what" must lead.
        [at] if needs_predicate && simple(at)
            || at + 1 == rest.len()
            || at + 2 == rest.len() && is(rest[at + 1], PREPOSITIONS) =>
        {
            Some(at - usize::from(is(rest[at - 1], ADVERBS) && at > 2))
        }
        [] if needs_predicate && rest.len() == 3 && !is(rest[0], DEMONSTRATIVES)
            || needs_predicate && rest.len() == 3 && rest[2].ends_with("ed") =>
        {
            Some(2)
        }
        [] if needs_predicate => None,
        [] if is(rest[rest.len() - 1], PREPOSITIONS) => {
            simple(rest.len() - 1).then_some(rest.len() - 1).filter(|&end| end > 1)
        }
        [] => (rest.len() <= 8 && !rest.iter().any(|word| is(word, ADVERBS) || is(word, "or") || is(word, VERBS)))
            .then_some(rest.len()),
        _ => None,
    }
}

/// How many words the subject has after "does" or "will": all up to a verb that is known.
fn subject_before_verb(rest: &[&str]) -> Option<usize> {
    let earliest = if is(rest[0], PRONOUNS) || is(rest[0], DEMONSTRATIVES) { 1 } else { 2 };
    let at = (earliest..rest.len()).find(|&at| is(rest[at], VERBS))?;
    let is_clean = !is(rest[at - 1], ARTICLES)
        && !is(rest[at - 1], PREPOSITIONS)
        && (at == 1 || is(rest[0], DETERMINERS))
        && !rest[1..at].contains(&"that");
    (is_clean && at <= 6 && (rest[at] != "like" || at <= 2)).then_some(at)
}

#[cfg(test)]
mod tests {
    #[test]
    fn embeds_the_shapes_that_it_knows_and_no_others() {
        for (question, clause) in [
            ("What color is the bus?", Some("what color the bus is")),
            ("What is the man holding?", Some("what the man is holding")),
            ("What is on the table?", Some("what is on the table")),
            ("What does the sign say?", Some("what the sign says")),
            ("What is the building made of?", Some("what the building is made of")),
            ("Is the dog happy?", Some("whether the dog is happy")),
            ("Is this a wedding?", Some("whether this is a wedding")),
            ("Will the boy catch the ball?", Some("whether the boy will catch the ball")),
            ("How many people are on the train?", Some("how many people are on the train")),
            ("Is the traffic light bright green?", None),
            ("Can you read this for me?", None),
            ("Name the fruit.", None),
            ("?", None),
        ] {
            assert_eq!(super::embed(question).as_deref(), clause, "{question}");
        }
    }
}
