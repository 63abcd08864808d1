//! The binary as users run it, against the loopback simulator. One test program, since each costs a link.
#![cfg(unix)]

mod batch;
mod browser;
mod cache;
mod checks;
mod cost;
mod docs;
mod eval;
mod export;
mod inputs;
mod keys;
mod llama;
mod mix;
mod packing;
mod predict;
mod providers;
mod real_data;
mod resume;
mod run;
mod selection;
mod soak;
mod support;
