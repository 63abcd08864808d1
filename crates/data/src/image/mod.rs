//! Images: their paths, their files, and when two rows mean the same one.

mod files;
mod identity;
mod paths;
mod template;

pub use files::{check_all_exist, inside};
pub use identity::{Found, ImageIndex, ImageName, Likeness};
pub use paths::{file_name, media_type, short_name};
pub use template::{Parts, Template};
