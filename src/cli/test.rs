//! x
use super::*;
#[derive(clap::Args)]
pub struct Test {}
impl Test {
    pub fn run(self, _: &mut Console) -> Outcome {
        Ok(Status::BadInput)
    }
}
