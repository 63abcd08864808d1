use compact_str::CompactString;
use idkgen_abstain::Answers;

/// In the order of LLaVA's id offsets.
pub const POPE_SPLITS: [&str; 3] = ["adversarial", "random", "popular"];

/// One question about one image, with what people answered. A field that the source lacks is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Question {
    pub id: CompactString,
    pub text: Box<str>,
    /// The path that dialogues will carry.
    pub image: Box<str>,
    pub image_id: CompactString,
    pub answers: Answers,
    pub answer_type: CompactString,
    /// The data set's own label, as in VizWiz. Scores use it; selection never does.
    pub answerable: Option<bool>,
    /// The POPE split. Ids start again in each.
    pub pope_split: Option<Box<str>>,
}

impl Question {
    /// What identifies the image whatever folder or naming scheme it is stored under.
    pub fn image_key(&self) -> &str {
        crate::image::key(if self.image_id.is_empty() { &self.image } else { &self.image_id })
    }
}
