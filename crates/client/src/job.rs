use crate::{JobError, PackItem, Prompt, Rejected, Reply, RowError};

/// A list of prompts, and the judge of their replies.
pub trait Job: Sync {
    /// What a row's replies are turned into.
    type Output: Send;

    /// How many rows there are. Rows with the same prompt share one request.
    fn rows(&self) -> usize;

    /// Called for every row before anything is sent, and again when the row is asked.
    fn prompt(&self, row: usize) -> Result<Prompt, JobError>;

    /// Sees every reply ever bought for the row, oldest first. It is called at the start, from several threads, and
    /// again after each new reply. If it depends on the replies alone, a rerun gives the same outputs for free.
    fn review(&self, row: usize, replies: &[Reply]) -> Review<Self::Output>;

    /// Sees each new reply before it is reviewed. An error stops the session, and the reply is set aside for good.
    fn screen(&mut self, _reply: &Reply) -> Result<(), JobError> {
        Ok(())
    }

    /// Whether different prompts must get different replies. If so, a server that answers all alike stops the session.
    fn replies_differ(&self) -> bool {
        false
    }

    /// The last message of a packed request. With `None`, a plain English wording is used.
    fn packed_text(&self, _items: &[PackItem], _replies: u32) -> Option<Result<String, JobError>> {
        None
    }
}

/// The simplest job: the first reply to each prompt.
impl Job for Vec<Prompt> {
    type Output = Reply;

    fn rows(&self) -> usize {
        self.len()
    }

    fn prompt(&self, row: usize) -> Result<Prompt, JobError> {
        Ok(self[row].clone())
    }

    fn review(&self, _row: usize, replies: &[Reply]) -> Review<Reply> {
        Review::one(replies.first().cloned())
    }
}

/// What a job makes of a row's replies.
#[derive(Debug)]
pub struct Review<T> {
    /// Whether they are enough.
    pub standing: Standing<T>,
    /// Those that are of no use.
    pub rejections: Vec<Rejection>,
}

impl<T> Review<T> {
    /// Done with this output or, with none, in need of one more reply.
    pub fn one(output: Option<T>) -> Self {
        Self { standing: output.map_or(Standing::Needs(1), Standing::Done), rejections: Vec::new() }
    }
}

/// Where a row stands.
#[derive(Debug)]
pub enum Standing<T> {
    /// It has all that it needs, and this is its output.
    Done(T),
    /// It needs this many more replies.
    Needs(u32),
}

/// A job's verdict on a reply that is of no use.
#[derive(Clone, Copy, Debug)]
pub struct Rejection {
    /// Of the reply, in the list that was reviewed.
    pub position: usize,
    /// A short name for what is wrong with it.
    pub reason: &'static str,
}

/// What became of a row.
#[derive(Debug)]
pub struct RowResult<T> {
    /// What the job made of its replies, or why there is nothing.
    pub output: Result<T, RowError>,
    /// The replies that the job rejected, in whichever session they were bought.
    pub rejected: Vec<Rejected>,
}
