//! `puz play`.
use super::*;
#[derive(clap::Args)]
pub struct Play {}
impl Play {
    pub fn run(self, _: &mut Console) -> Outcome {
        Ok(Status::BadInput)
    }
}
