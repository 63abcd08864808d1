//! Flags and files, resolved and checked once, so that every mistake shows before anything is paid for.

pub mod builtin;
pub mod caches;
pub mod config;
pub mod endpoint;
pub mod flags;
mod layers;
pub mod toml_file;

pub use layers::{built_in_openai, load_config, things_in_force};
