//! A column's name that reaches into nested values, such as `data.question`.

pub struct DottedPath {
    pub steps: Vec<String>,
    /// The position of its column.
    pub slot: usize,
}

impl DottedPath {
    /// `None` for a plain name. `a[].b`, `a.*.b` and `a[0].b` are read as people mean them.
    pub fn parse(name: &str, slot: usize) -> Option<Self> {
        let steps = name.split(['.', '[', ']']).filter(|step| !matches!(*step, "" | "*"));
        let steps: Vec<_> = steps.map(String::from).collect();
        (steps.len() > 1).then_some(Self { steps, slot })
    }

    /// The columns in which it may begin, since a name such as MTurk's `Answer.taskAnswers` has dots of its own.
    pub fn beginnings(&self) -> impl Iterator<Item = String> {
        (1..self.steps.len()).map(|length| self.steps[..length].join("."))
    }
}
