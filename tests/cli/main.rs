//! The binary as users run it, against the loopback simulator. One test program, since each costs a link.
#![cfg(unix)]

mod batch;
mod cache;
mod checks;
mod configs;
mod cost;
mod dead_ends;
mod docs;
mod eval;
mod export;
mod files;
mod inputs;
mod keys;
mod mix;
mod models;
mod own_errors;
mod packing;
mod predict;
mod preference;
mod prompt_sets;
mod providers;
mod real_data;
mod resume;
mod review;
mod run;
mod selection;
mod servers;
mod signals;
mod soak;
mod support;
mod twins;
mod what_replies_say;
mod which_column;
mod which_image;
