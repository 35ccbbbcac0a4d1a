//! What the fuzz targets share. Each module turns an input into steps on the real component.

pub mod broker;
pub mod client;
pub mod samples;
pub mod segments;
