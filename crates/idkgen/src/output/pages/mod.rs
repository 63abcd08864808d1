//! The HTML pages. Each is one file with no outside resource, and all data in it is escaped.

mod mistakes;
mod page;
mod report;
mod scores;

pub use page::link_to_images;
pub use report::Report;
pub use scores::scores;
