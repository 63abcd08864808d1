//! The ways in which requests travel. They send what the engine gives them and bring back what comes; the policy says
//! what a failure leads to.

pub mod batch;
pub mod online;
