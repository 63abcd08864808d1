//! What a command leaves behind: the run folder with its record, the pages, and the tables.

mod counted;
pub mod dry_run;
pub mod pages;
pub mod record;
pub mod run_folder;
pub mod scoreboard;
pub mod summary;

pub use counted::counted;
