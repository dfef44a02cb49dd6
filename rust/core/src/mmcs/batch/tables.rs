//! The rows of a node as lookup tables, for each chunk of eight rows.

use bytemuck::{Zeroable, cast, cast_mut};

use super::planes::{tabulate_nibbles, to_planes, transpose_bits};
use super::{MAX_CANDIDATES, MAX_UNCOVERED_CHUNKS, MAX_UNCOVERED_ROWS, MAX_WORDS};
use crate::mmcs::row_lists::RowLists;
use crate::simd::{BYTE_LANES, ByteArray, Bytes, Isa, LANES, NO_INDEX, NibbleTable};

const CHUNKS_PER_VECTOR: usize = BYTE_LANES / LANES;

/// The rows of a chunk that each column covers, in tables of 16 columns.
pub type ColumnRows = [NibbleTable; MAX_CANDIDATES / 16];

#[derive(Zeroable)]
pub struct UncoveredTables {
    /// For each word of a row, its value in each row.
    pub rows: [[u64; MAX_UNCOVERED_ROWS]; MAX_WORDS],
    /// An entry for each chunk.
    pub column_rows: [ColumnRows; MAX_UNCOVERED_CHUNKS],
}

impl UncoveredTables {
    #[inline(always)]
    pub fn get_row<const WORDS: usize>(&self, index: usize) -> [u64; WORDS] {
        std::array::from_fn(|word| self.rows[word][index % MAX_UNCOVERED_ROWS])
    }
}

#[derive(Default)]
pub struct RowTables {
    /// For each chunk and plane, the function from columns to the rows that they cover.
    pub covered_rows: Vec<ByteArray>,
    /// For each chunk and plane, the function from rows to the columns that one of them lacks.
    pub lacking_columns: Vec<ByteArray>,
}

impl RowTables {
    /// Tabulates `lists`, whose columns fit `PLANES` bytes, in `self` and in `uncovered`.
    #[inline(always)]
    pub fn load<const PLANES: usize, const WORDS: usize>(
        &mut self,
        isa: impl Isa,
        lists: &RowLists,
        uncovered: &mut UncoveredTables,
    ) {
        let chunk_count = lists.chunk_count().next_multiple_of(CHUNKS_PER_VECTOR);
        if self.covered_rows.len() < PLANES * chunk_count {
            self.covered_rows.resize(PLANES * chunk_count, ByteArray::zeroed());
            self.lacking_columns.resize(PLANES * chunk_count, ByteArray::zeroed());
        }
        for first in (0..chunk_count).step_by(CHUNKS_PER_VECTOR) {
            let mut rows = [[0; BYTE_LANES]; WORDS];
            for (word, rows) in rows.iter_mut().enumerate() {
                *rows = cast(*lists.get_overrunning_chunks::<CHUNKS_PER_VECTOR>(word, first));
            }
            let covered = &mut self.covered_rows[first * PLANES..][..CHUNKS_PER_VECTOR * PLANES];
            let lacking = &mut self.lacking_columns[first * PLANES..][..CHUNKS_PER_VECTOR * PLANES];
            let is_uncovered = first < lists.uncovered_chunks().end;
            for (plane, bytes) in to_planes::<PLANES, _>(isa, &rows).into_iter().enumerate() {
                let (zeros, columns) = ((!bytes).to_array(), transpose_bits(isa, bytes).to_array());
                for chunk in 0..CHUNKS_PER_VECTOR {
                    covered[chunk * PLANES + plane] = tabulate_unions(isa, &columns, chunk);
                    lacking[chunk * PLANES + plane] = tabulate_unions(isa, &zeros, chunk);
                }
                if is_uncovered {
                    for (chunk, columns) in cast::<_, [[u8; 8]; 4]>(columns).into_iter().enumerate()
                    {
                        let tables =
                            &mut uncovered.column_rows[(first + chunk) % MAX_UNCOVERED_CHUNKS];
                        cast_mut::<_, [[u8; 8]; MAX_CANDIDATES / 8]>(tables)[plane] = columns;
                    }
                }
            }
            if is_uncovered {
                for (all_rows, rows) in uncovered.rows.iter_mut().zip(&rows) {
                    all_rows[first * LANES..][..BYTE_LANES].copy_from_slice(rows);
                }
            }
        }
    }
}

/// Returns the function from a subset of the eight bytes in word `word` of `bytes` to their OR.
#[inline(always)]
fn tabulate_unions(isa: impl Isa, bytes: &ByteArray, word: usize) -> ByteArray {
    // For each word of a table and each bit of a nibble, the index of the byte if the bit is set.
    static INDICES: [ByteArray; 8] = tabulate_nibbles!(8, |index, half, nibble| {
        let (word, bit) = (index / 4, index % 4);
        if nibble >> bit & 1 == 1 { 8 * word + 4 * half + bit } else { NO_INDEX as usize }
    });
    let table: &NibbleTable = &bytes.0[word / 2];
    let mut unions = isa.splat_byte(0);
    for indices in &INDICES[word % 2 * 4..][..4] {
        unions = unions | isa.load_bytes(indices).look_up(table);
    }
    unions.to_array()
}
