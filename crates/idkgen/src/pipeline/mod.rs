//! A job as a straight line of steps, each handing the next a typed value:
//! `read` gives an `Input`, `choose` a `Chosen`, `write` a `Written`, and `assemble` a `Dataset`.

pub mod assemble;
pub mod choose;
pub mod predict;
pub mod read;
pub mod write;
