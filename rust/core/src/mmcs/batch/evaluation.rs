//! The steps of MMCS for a batch of nodes, as table lookups.

use bytemuck::{cast, cast_ref};

use super::coverage::Coverage;
use super::planes::{Nibbles, Planes, find_empty, intersect, tabulate_nibbles};
use super::tables::{RowTables, UncoveredTables};
use super::{MAX_UNCOVERED_CHUNKS, MAX_UNCOVERED_ROWS};
use crate::bitset;
use crate::mmcs::row_lists::RowLists;
use crate::simd::{BYTE_LANES, ByteArray, Bytes, Isa, LANES};

pub struct Evaluator<'a, const PLANES: usize, I> {
    isa: I,
    lists: &'a RowLists,
    /// The tables of [`RowTables`] by chunk.
    covered_rows: &'a [[ByteArray; PLANES]],
    lacking_columns: &'a [[ByteArray; PLANES]],
    /// The entries of `lacking_columns` for the uncovered rows.
    uncovered_lacking: &'a [[ByteArray; PLANES]],
}

impl<'a, const PLANES: usize, I: Isa> Evaluator<'a, PLANES, I> {
    #[inline(always)]
    pub fn new(isa: I, lists: &'a RowLists, tables: &'a RowTables) -> Self {
        let covered_rows = &tables.covered_rows.as_chunks().0[..lists.chunk_count()];
        let lacking_columns = &tables.lacking_columns.as_chunks().0[..lists.chunk_count()];
        let uncovered_lacking =
            &lacking_columns[..lists.uncovered_chunks().len().min(MAX_UNCOVERED_CHUNKS)];
        Self { isa, lists, covered_rows, lacking_columns, uncovered_lacking }
    }

    /// Removes the `candidates` that violate minimality. Returns those that complete a testor, and
    /// the others. A node with `max_size - 1` columns has no others.
    #[inline(always)]
    pub fn filter_candidates(
        &self,
        coverage: &Coverage,
        selected: Planes<PLANES, I>,
        mut candidates: Planes<PLANES, I>,
        max_size: usize,
    ) -> (Planes<PLANES, I>, Planes<PLANES, I>) {
        let isa = self.isa;
        let mut incomplete = [isa.splat_byte(0); PLANES];
        for (tables, covered) in self.uncovered_lacking.iter().zip(&coverage.covered_once) {
            self.add_lacking(&mut incomplete, tables, !isa.load_bytes(covered));
        }
        if let Some(last_rank) = coverage.ranks().get(max_size - 2) {
            let may_branch = isa.load_bytes(&last_rank.is_absent);
            for plane in 0..PLANES {
                candidates[plane] = candidates[plane] & (may_branch | !incomplete[plane]);
            }
            if find_empty(isa, &candidates).to_bitmask() == u32::MAX {
                return (candidates, candidates);
            }
        }
        self.check_inner_columns(coverage, &mut candidates);
        self.check_outer_columns(selected, &mut candidates);
        let mut completing = candidates;
        intersect(&mut candidates, incomplete);
        for plane in 0..PLANES {
            completing[plane] = completing[plane] ^ candidates[plane];
        }
        (completing, candidates)
    }

    /// Adds the columns that one of `rows` lacks to `columns`. `tables` are those of their chunk.
    #[inline(always)]
    fn add_lacking(
        &self,
        columns: &mut Planes<PLANES, I>,
        tables: &[ByteArray; PLANES],
        rows: I::Bytes,
    ) {
        let rows = Nibbles::new(self.isa, rows);
        for plane in 0..PLANES {
            columns[plane] = columns[plane] | rows.look_up_union(&tables[plane]);
        }
    }

    /// Removes the `candidates` that cover all critical rows of a column selected below the root.
    #[inline(always)]
    fn check_inner_columns(&self, coverage: &Coverage, candidates: &mut Planes<PLANES, I>) {
        let isa = self.isa;
        for rank in coverage.ranks() {
            let mut admissible = [isa.load_bytes(&rank.is_absent); PLANES];
            let chunks =
                self.uncovered_lacking.iter().zip(&rank.covered).zip(&coverage.covered_twice);
            for ((tables, covered), twice) in chunks {
                let critical = isa.load_bytes(covered) & !isa.load_bytes(twice);
                self.add_lacking(&mut admissible, tables, critical);
            }
            intersect(candidates, admissible);
        }
    }

    /// Removes the `candidates` that cover all critical rows of a column selected above the root.
    #[inline(always)]
    fn check_outer_columns(&self, selected: Planes<PLANES, I>, candidates: &mut Planes<PLANES, I>) {
        let (selected, zero) = (Nibbles::from_planes(self.isa, selected), self.isa.splat_byte(0));
        for list in self.lists.critical_lists() {
            let mut admissible = [zero; PLANES];
            let chunks = self.covered_rows[list.clone()].iter().zip(&self.lacking_columns[list]);
            for (covered_rows, lacking_columns) in chunks {
                let mut covered = zero;
                for plane in 0..PLANES {
                    covered = covered | selected[plane].look_up_union(&covered_rows[plane]);
                }
                self.add_lacking(&mut admissible, lacking_columns, !covered);
            }
            intersect(candidates, admissible);
        }
    }

    /// Returns, for each node, the index of its last uncovered row that has the fewest
    /// `candidates`, and the bit mask of the nodes in which that row has any.
    #[inline(always)]
    pub fn select_branch_rows(
        &self,
        coverage: &Coverage,
        uncovered: &UncoveredTables,
        candidates: Planes<PLANES, I>,
    ) -> ([u8; BYTE_LANES], u32) {
        static COMMON_BIT_COUNTS: [ByteArray; 256] =
            tabulate_nibbles!(256, |byte, half, nibble| (byte >> (4 * half) & nibble).count_ones());
        let (isa, zero) = (self.isa, self.isa.splat_byte(0));
        let is_leaf = find_empty(isa, &candidates);
        let candidates = Nibbles::from_planes(isa, candidates);
        let (mut min_sizes, mut indices) = (!is_leaf, zero);
        for (group, chunks) in
            coverage.covered_once[..self.uncovered_lacking.len()].chunks(64 / LANES).enumerate()
        {
            // The nodes of a batch are related, so many rows are covered in all of them.
            let mut relevant_rows = 0;
            for covered in chunks.iter().rev() {
                let rows = !(isa.load_bytes(covered) | is_leaf);
                relevant_rows = relevant_rows << LANES | u64::from(reduce_or(rows));
            }
            for row in bitset::iter_word_bits(relevant_rows) {
                let index = (64 * group + row) % MAX_UNCOVERED_ROWS;
                let mut sizes = zero;
                for plane in 0..PLANES {
                    let bytes: &[u8; 8] = cast_ref(&uncovered.rows[plane / 8][index]);
                    let tables = &COMMON_BIT_COUNTS[usize::from(bytes[plane % 8])];
                    sizes = sizes + candidates[plane].look_up_sum(tables);
                }
                let [index_bytes, bit] = ROW_INDICES_AND_BITS[index];
                let index_bytes = isa.load_bytes(&cast([index_bytes; 8]));
                let bit = isa.load_bytes(&cast([bit; 8]));
                // A covered row gets the greatest size.
                sizes = sizes
                    | (isa.load_bytes(&coverage.covered_once[index / LANES]) & bit).eq_mask(bit);
                min_sizes = min_sizes.min(sizes);
                indices = indices.max(sizes.eq_mask(min_sizes) & index_bytes);
            }
        }
        (cast(indices.to_array()), !min_sizes.eq_mask(zero).to_bitmask())
    }
}

/// For each row, its index and its bit in a chunk, in each of four bytes. A vector of these is one
/// load, whereas a vector of a computed byte takes two shuffles.
static ROW_INDICES_AND_BITS: [[[u8; 4]; 2]; MAX_UNCOVERED_ROWS] = {
    let (mut constants, mut index) = ([[[0; 4]; 2]; MAX_UNCOVERED_ROWS], 0);
    while index < MAX_UNCOVERED_ROWS {
        constants[index] = [[index as u8; 4], [1 << (index % LANES); 4]];
        index += 1;
    }
    constants
};

/// Returns the OR of all lanes.
#[inline(always)]
fn reduce_or(bytes: impl Bytes) -> u8 {
    let word = cast::<_, [u64; 4]>(bytes.to_array()).into_iter().fold(0, |all, word| all | word);
    [32, 16, 8].into_iter().fold(word, |word, shift| word | word >> shift) as u8
}
