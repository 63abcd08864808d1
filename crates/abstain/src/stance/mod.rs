//! What a reply should say. `panel` pools a question's votes by meaning, and `decision` turns that into a stance.

mod decision;
mod guidance;
mod hedged_bets;
mod panel;
mod reader;
mod replies;

pub use self::decision::{Decision, Uncertainty};
pub use self::guidance::{Basis, Guidance, Stance};
pub use self::panel::Panel;
pub use self::reader::StanceReader;
