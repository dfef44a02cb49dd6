//! The rows that the selected columns of a batch cover, among the uncovered rows of the root.

use bytemuck::Zeroable;

use super::MAX_UNCOVERED_CHUNKS;
use super::planes::{Nibbles, Planes, tabulate_nibbles};
use super::tables::ColumnRows;
use crate::simd::{ByteArray, Bytes, Isa, NO_INDEX};

/// The most columns that a node may select below the root. Unit tests reach a lower limit.
pub const MAX_DEPTH: usize = if cfg!(test) { 7 } else { 32 };

/// For each chunk, a set of its rows for each node.
pub type RowSets = [ByteArray; MAX_UNCOVERED_CHUNKS];

/// The selected column of each node that has a given rank.
#[derive(Zeroable)]
pub struct RankCoverage {
    /// The mask of the nodes that have too few columns.
    pub is_absent: ByteArray,
    pub covered: RowSets,
}

#[derive(Zeroable)]
pub struct Coverage {
    /// The rows that at least one selected column covers, and at least two.
    pub covered_once: RowSets,
    pub covered_twice: RowSets,
    ranks: [RankCoverage; MAX_DEPTH],
    rank_count: usize,
}

impl Coverage {
    /// Looks up the `selected` columns in the `column_rows` of each chunk.
    #[inline(always)]
    pub fn compute<const PLANES: usize, I: Isa>(
        &mut self,
        isa: I,
        column_rows: &[ColumnRows],
        mut selected: Planes<PLANES, I>,
    ) {
        let (mut rank_count, mut has_earlier) = (0, isa.splat_byte(0));
        let column_rows = &column_rows[..column_rows.len().min(MAX_UNCOVERED_CHUNKS)];
        for rank in &mut self.ranks {
            let Some(columns) = pop_first_columns(isa, &mut selected) else { break };
            rank.is_absent = columns.eq_mask(isa.splat_byte(u8::MAX)).to_array();
            let indices = split_indices::<PLANES, I>(isa, columns);
            for (chunk, tables) in column_rows.iter().enumerate() {
                let mut rows = isa.splat_byte(0);
                for table in 0..PLANES.div_ceil(2) {
                    rows = rows | indices[table].look_up(&tables[table]);
                }
                let once = isa.load_bytes(&self.covered_once[chunk]) & has_earlier;
                let twice = isa.load_bytes(&self.covered_twice[chunk]) & has_earlier;
                rank.covered[chunk] = rows.to_array();
                self.covered_once[chunk] = (once | rows).to_array();
                self.covered_twice[chunk] = (twice | once & rows).to_array();
            }
            (rank_count, has_earlier) = (rank_count + 1, isa.splat_byte(u8::MAX));
        }
        self.rank_count = rank_count;
    }

    /// Returns an entry for each selected column of the node that has the most.
    #[inline(always)]
    pub fn ranks(&self) -> &[RankCoverage] {
        &self.ranks[..self.rank_count]
    }
}

/// Returns an index into each table of 16 columns. It is valid only in the table that has the column.
#[inline(always)]
fn split_indices<const PLANES: usize, I: Isa>(isa: I, columns: I::Bytes) -> Planes<PLANES, I> {
    let mut indices = [columns; PLANES];
    for (table, indices) in indices[..PLANES.div_ceil(2)].iter_mut().enumerate() {
        let index = columns ^ isa.splat_byte(16 * table as u8);
        *indices = index | (index + isa.splat_byte(NO_INDEX - 16)) & isa.splat_byte(NO_INDEX);
    }
    indices
}

/// Removes the first column of each of `sets` and returns its index, or all ones for an empty set.
/// Returns `None` if all are empty.
#[inline(always)]
fn pop_first_columns<const PLANES: usize, I: Isa>(
    isa: I,
    sets: &mut Planes<PLANES, I>,
) -> Option<I::Bytes> {
    static BIT_INDICES: [ByteArray; 1] = tabulate_nibbles!(1, |_index, half, nibble| {
        if nibble == 0 { 0 } else { 4 * half as u32 + nibble.ilog2() }
    });
    // `set & (set - 1)` lacks the first bit. The borrow of the subtraction passes the empty planes.
    let zero = isa.splat_byte(0);
    let (mut borrow, mut bits, mut offsets) = (!zero, zero, zero);
    for plane in sets {
        let rest = *plane & (*plane + borrow);
        bits = bits | *plane ^ rest;
        borrow = borrow & plane.eq_mask(zero);
        offsets = offsets + (borrow & isa.splat_byte(8));
        *plane = rest;
    }
    if borrow.to_bitmask() == u32::MAX {
        return None;
    }
    Some(offsets | borrow | Nibbles::new(isa, bits).look_up_union(&BIT_INDICES[0]))
}
