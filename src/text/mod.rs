//! Texts that users wrote, places in them, and mistakes as data. It never knows files or syntax.

pub mod diagnostic;
pub mod limits;
pub mod reading;
pub mod sorting;
pub mod source;
