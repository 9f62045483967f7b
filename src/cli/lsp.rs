//! `puz lsp`.
use super::*;
#[derive(clap::Args)]
pub struct Lsp {}
impl Lsp {
    pub fn run(self, _: &mut Console) -> Outcome {
        Ok(Status::BadInput)
    }
}
