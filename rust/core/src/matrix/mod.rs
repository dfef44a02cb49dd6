//! Boolean matrices, and their reduction to a basic matrix.

mod basic;
mod bit_matrix;
mod subsumption;
mod tile;

pub use basic::BasicMatrix;
pub use bit_matrix::BitMatrix;
