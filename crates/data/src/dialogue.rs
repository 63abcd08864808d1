//! Questions and their generated answers, grouped into dialogues.

use foldhash::HashMap;
use idkgen_abstain::text::trainer_markup;
use serde::Serialize;

/// Stands for the image in a turn's text.
pub const IMAGE_TAG: &str = "<image>";
/// Starts each dialogue's id, by which `mix` knows IDK data from base data.
pub const ID_PREFIX: &str = "idk-";

/// A question with one of its replies.
#[derive(Clone, Copy, Debug)]
pub struct Exchange<'a> {
    /// Shared by all of a question's exchanges.
    pub question_id: &'a str,
    /// Its path.
    pub image: &'a str,
    /// The user's turn.
    pub question: &'a str,
    /// The assistant's turn.
    pub answer: &'a str,
    /// A worse answer, in preference data.
    pub rejected: &'a str,
    /// Which of the question's answers this is, from 0.
    pub variant: usize,
}

impl<'a> Exchange<'a> {
    /// The question is asked once for each of its answers.
    pub fn each(
        question_id: &'a str,
        image: &'a str,
        question: &'a str,
        answers: impl IntoIterator<Item = &'a str>,
    ) -> impl Iterator<Item = Self> {
        answers.into_iter().enumerate().map(move |(variant, answer)| Self {
            question_id,
            image,
            question,
            answer,
            rejected: "",
            variant,
        })
    }

    /// What in it would break a trainer. An empty answer does.
    pub fn trainer_markup(&self) -> Option<&'static str> {
        trainer_markup(self.question).or_else(|| trainer_markup(self.answer)).or(self
            .answer
            .trim()
            .is_empty()
            .then_some(""))
    }
}

/// What makes a dialogue.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Grouping {
    /// One dialogue an image, in which each question is asked once for each answer.
    Image,
    /// A question's first answer in one dialogue, and its second in another.
    Answer,
    /// One exchange a dialogue.
    Exchange,
}

/// The exchanges of one training row.
#[derive(Debug)]
pub struct Dialogue<'a> {
    /// Unique in its file, and made from the image's name.
    pub id: String,
    /// Its path.
    pub image: &'a str,
    /// At least one.
    pub exchanges: Vec<Exchange<'a>>,
}

/// Dialogues come in the order in which their images first appear.
pub fn assemble<'a>(exchanges: impl IntoIterator<Item = Exchange<'a>>, grouping: Grouping) -> Vec<Dialogue<'a>> {
    let mut dialogues = Vec::<Dialogue>::new();
    let (mut positions, mut uses) = (HashMap::default(), HashMap::<&str, u32>::default());
    for (index, exchange) in exchanges.into_iter().enumerate() {
        let part = match grouping {
            Grouping::Image => 0,
            Grouping::Answer => exchange.variant,
            Grouping::Exchange => index,
        };
        let position = *positions.entry((exchange.image, part)).or_insert_with(|| {
            let key = crate::image::short_name(exchange.image);
            let id = match *uses.entry(key).and_modify(|count| *count += 1).or_insert(1) {
                1 => format!("{ID_PREFIX}{key}"),
                count => format!("{ID_PREFIX}{key}/{count}"),
            };
            dialogues.push(Dialogue { id, image: exchange.image, exchanges: Vec::with_capacity(2) });
            dialogues.len() - 1
        });
        dialogues[position].exchanges.push(exchange);
    }
    dialogues
}

/// One side of an exchange.
pub struct Turn<'a> {
    /// Or else from the assistant.
    pub from_user: bool,
    /// Whether the image belongs here: only in the first turn.
    pub has_image: bool,
    /// With no image tag.
    pub text: &'a str,
}

/// A question with a better and a worse reply.
pub struct Preference<'a> {
    /// The question, with the image.
    pub prompt: Turn<'a>,
    /// The reply to learn.
    pub chosen: Turn<'a>,
    /// The reply to unlearn.
    pub rejected: Turn<'a>,
}

impl<'a> Turn<'a> {
    /// As chat formats name it.
    pub fn role(&self) -> &'static str {
        if self.from_user { "user" } else { "assistant" }
    }

    /// The text with `<image>` in front where it belongs.
    pub fn tagged(&self) -> std::borrow::Cow<'a, str> {
        if self.has_image { format!("{IMAGE_TAG}\n{}", self.text).into() } else { self.text.into() }
    }
}

impl<'a> Dialogue<'a> {
    /// The turns of preference data, in which a dialogue is one exchange.
    pub fn preference(&self) -> Preference<'a> {
        let Exchange { question, answer, rejected, .. } = self.exchanges[0];
        let reply = |text| Turn { from_user: false, has_image: false, text };
        Preference {
            prompt: Turn { from_user: true, has_image: true, text: question },
            chosen: reply(answer),
            rejected: reply(rejected),
        }
    }

    /// Two for each exchange.
    pub fn turns(&self) -> impl Iterator<Item = Turn<'a>> {
        self.exchanges.iter().enumerate().flat_map(|(index, exchange)| {
            [
                Turn { from_user: true, has_image: index == 0, text: exchange.question },
                Turn { from_user: false, has_image: false, text: exchange.answer },
            ]
        })
    }
}

/// As LLaVA's trainer reads it.
impl Serialize for Dialogue<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Message<'a> {
            from: &'static str,
            value: std::borrow::Cow<'a, str>,
        }
        #[derive(Serialize)]
        struct Llava<'a> {
            id: &'a str,
            image: &'a str,
            conversations: Vec<Message<'a>>,
        }
        let turns: Vec<_> = self.turns().collect();
        let conversations = turns
            .iter()
            .map(|turn| Message { from: if turn.from_user { "human" } else { "gpt" }, value: turn.tagged() })
            .collect();
        Llava { id: &self.id, image: self.image, conversations }.serialize(serializer)
    }
}
