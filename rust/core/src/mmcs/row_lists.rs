//! The rows that are relevant at a node: the uncovered rows, and each selected column's critical
//! rows.
//!
//! Rows are stored by plane: word 0 of every row, then word 1 of every row, and so on. Each list is
//! padded to a whole number of chunks with rows of all ones. Every candidate covers those, so they
//! change no result, and no loop needs a remainder.

use std::hint::select_unpredictable;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::compaction::ColumnMap;
use super::{Target, tuning};
use crate::simd::{Isa, LANES, Lanes};
use crate::width::Width;

/// One word of each of [`LANES`] rows.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct RowChunk(pub [u64; LANES]);

pub const PADDING: RowChunk = RowChunk([u64::MAX; LANES]);

/// The number of chunks that may be read after the end of a plane.
const MAX_OVERRUN_CHUNKS: usize = 3;

/// A column, as the index of its word and a mask of one bit.
#[derive(Clone, Copy)]
pub struct ColumnBit {
    pub word: usize,
    pub bit: u64,
}

/// The columns that a child adds to the selected columns.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    pub first_word: usize,
    /// The words of the column set, from index `first_word` on.
    pub words: &'a [u64],
    /// If true, the set is one column, which gets a list of critical rows. Otherwise each column
    /// must have a critical row that no candidate covers, if minimality is required.
    pub needs_list: bool,
}

/// Returns the [`LANES`] words that start at `offset`.
#[inline(always)]
pub fn get_window(words: &mut [u64], offset: usize) -> &mut [u64; LANES] {
    // One comparison with a loop invariant replaces the two checks of the slice.
    assert!(words.len().checked_sub(LANES).is_some_and(|last_offset| offset <= last_offset));
    (&mut words[offset..offset + LANES]).try_into().expect("the length is LANES")
}

#[derive(Default)]
pub struct RowLists {
    chunks: Vec<RowChunk>,
    /// The number of chunks from the start of one plane to the start of the next.
    stride: usize,
    /// List `i` is the chunks `offsets[i]..offsets[i + 1]`. List 0 is the uncovered rows.
    offsets: Vec<usize>,
    list_count: usize,
    uncovered_row_count: usize,
}

impl RowLists {
    /// Returns the chunks in use of the plane for `word`.
    #[inline(always)]
    pub fn plane(&self, word: usize) -> &[RowChunk] {
        &self.chunks[word * self.stride..][..self.chunk_count()]
    }

    /// Returns `COUNT` chunks of the plane for `word`, from the chunk in use at `index` on. Up to
    /// [`MAX_OVERRUN_CHUNKS`] of them may be past the last, and have arbitrary values.
    #[inline(always)]
    pub fn get_overrunning_chunks<const COUNT: usize>(
        &self,
        word: usize,
        index: usize,
    ) -> &[RowChunk; COUNT] {
        self.chunks[word * self.stride + index..].first_chunk().expect("the overrun is reserved")
    }

    /// Returns word `word` of each of the `LANES` rows of chunk `index`.
    #[inline(always)]
    pub fn chunk(&self, word: usize, index: usize) -> &[u64; LANES] {
        &self.chunks[word * self.stride + index].0
    }

    /// Returns the number of chunks in use in each plane.
    #[inline(always)]
    pub fn chunk_count(&self) -> usize {
        self.offsets[self.list_count]
    }

    #[inline(always)]
    pub fn uncovered_row_count(&self) -> usize {
        self.uncovered_row_count
    }

    /// Returns the chunk indices of the uncovered rows.
    #[inline(always)]
    pub fn uncovered_chunks(&self) -> Range<usize> {
        0..self.uncovered_row_count.div_ceil(LANES)
    }

    /// Returns the chunk indices of each list of critical rows. No list is empty.
    #[inline(always)]
    pub fn critical_lists(&self) -> impl ExactSizeIterator<Item = Range<usize>> + Clone {
        self.offsets[1..=self.list_count].windows(2).map(|pair| pair[0]..pair[1])
    }

    /// Allocates `plane_count` planes of `chunk_count` chunks. The rows are then undefined.
    #[inline(always)]
    pub fn reserve(&mut self, plane_count: usize, chunk_count: usize, list_count: usize) {
        self.stride = chunk_count;
        if self.chunks.len() < plane_count * chunk_count + MAX_OVERRUN_CHUNKS {
            self.chunks.resize(plane_count * chunk_count + MAX_OVERRUN_CHUNKS, PADDING);
        }
        if self.offsets.len() <= list_count {
            self.offsets.resize(list_count + 1, 0);
        }
    }

    /// Returns one word of the [`LANES`] rows that start at index `row`.
    #[inline(always)]
    pub fn window_mut(&mut self, word: usize, row: usize) -> &mut [u64; LANES] {
        get_window(bytemuck::cast_slice_mut(&mut self.chunks), word * self.stride * LANES + row)
    }

    /// Returns the whole capacity of the plane for `word`.
    pub fn plane_mut(&mut self, word: usize) -> &mut [u64] {
        bytemuck::cast_slice_mut(&mut self.chunks[word * self.stride..][..self.stride])
    }

    /// Returns the capacity of each plane, in chunks.
    pub fn chunk_capacity(&self) -> usize {
        self.stride
    }

    /// Declares all but the first `row_count` uncovered rows to be padding.
    pub fn truncate_uncovered(&mut self, row_count: usize) {
        self.uncovered_row_count = row_count;
    }

    /// Declares the first `row_count` rows to be the uncovered rows, and the only list.
    #[inline(always)]
    pub fn reset_lists(&mut self, row_count: usize) {
        (self.uncovered_row_count, self.list_count) = (row_count, 0);
        self.push_list(row_count.div_ceil(LANES));
    }

    /// Adds the list that ends before chunk `end`.
    #[inline(always)]
    pub fn push_list(&mut self, end: usize) {
        self.list_count += 1;
        self.offsets.truncate(self.list_count);
        self.offsets.push(end);
    }

    /// Replaces the rows by those of `parent` that remain after `selection`. Returns false if an
    /// earlier selected column loses its last critical row.
    #[inline(always)]
    pub(super) fn filter_from<I: Isa, W: Width>(
        &mut self,
        target: Target<I, W>,
        parent: &Self,
        selection: Selection,
        candidates: &[u64],
    ) -> bool {
        // Splitting the uncovered rows in two may add a chunk, and each write may overrun by one.
        // The rest is capacity for selecting columns in place.
        let capacity = parent.chunk_count() + 3 + parent.chunk_count() / 16;
        self.reserve(target.word_count(), capacity, parent.list_count + 1);
        let mut filter = RowFilter {
            isa: target.isa,
            source: &parent.chunks,
            source_stride: parent.stride,
            destination: bytemuck::cast_slice_mut(&mut self.chunks),
            destination_stride: self.stride * LANES,
            selection,
            candidates: &candidates[..target.word_count()],
        };
        let uncovered = filter.copy_list::<false>(parent.uncovered_chunks(), 0, Keep::Uncovered);
        self.uncovered_row_count = uncovered.row_count;
        let (mut list_count, mut end) = (1, uncovered.row_count.div_ceil(LANES));
        self.offsets[1] = end;
        let mut append_list = |end: &mut usize, list: CopiedList| {
            *end += select_unpredictable(list.is_satisfied, 0, list.row_count.div_ceil(LANES));
            self.offsets[list_count + 1] = *end;
            list_count += usize::from(!list.is_satisfied);
        };
        let mut violates_minimality = false;
        for chunks in parent.critical_lists() {
            let list = filter.copy_list::<true>(chunks, end, Keep::Uncovered);
            violates_minimality |= list.row_count == 0;
            append_list(&mut end, list);
        }
        if selection.needs_list {
            let list = filter.copy_list::<true>(parent.uncovered_chunks(), end, Keep::Covered);
            let row_count = parent.uncovered_row_count - uncovered.row_count;
            append_list(&mut end, CopiedList { row_count, ..list });
        }
        self.list_count = list_count;
        !violates_minimality
    }

    /// Replaces the rows by those of `parent`, with only the columns that `map` keeps.
    #[inline(always)]
    pub fn compact_columns(&mut self, isa: impl Isa, parent: &Self, map: ColumnMap) {
        let chunk_count = parent.chunk_count();
        let column_count: usize = map.iter().map(|word| word.kept.bit_count()).sum();
        self.reserve(column_count / 64 + 2, chunk_count, parent.list_count);
        self.offsets[..=parent.list_count].copy_from_slice(&parent.offsets[..=parent.list_count]);
        self.list_count = parent.list_count;
        self.uncovered_row_count = parent.uncovered_row_count;
        self.chunks[..chunk_count].fill(RowChunk::zeroed());
        let mut bit_offset = 0;
        for (word, packer) in map.iter().map(|word| word.kept).enumerate() {
            if packer.bit_count() == 0 {
                continue;
            }
            let shift = (bit_offset % 64) as u32;
            let (low, high) =
                self.chunks[bit_offset / 64 * chunk_count..].split_at_mut(chunk_count);
            for ((low, high), rows) in low.iter_mut().zip(high).zip(parent.plane(word)) {
                let packed = isa.load(&packer.extract(isa, &rows.0));
                low.0 = (isa.load(&low.0) | packed << shift).to_array();
                high.0 = (packed >> 1 >> (63 - shift)).to_array();
            }
            bit_offset += packer.bit_count();
        }
    }
}

/// The rows that a filter keeps, by whether the selection covers them. The value is a lane mask.
#[derive(Clone, Copy)]
enum Keep {
    Uncovered = 0,
    Covered = 0xff,
}

struct CopiedList {
    row_count: usize,
    /// Whether a critical row has no candidate. Its column then stays necessary in the whole
    /// subtree, so the copy stops at that row and the list is discarded.
    is_satisfied: bool,
}

struct RowFilter<'a, I> {
    isa: I,
    source: &'a [RowChunk],
    source_stride: usize,
    destination: &'a mut [u64],
    destination_stride: usize,
    selection: Selection<'a>,
    candidates: &'a [u64],
}

impl<I: Isa> RowFilter<'_, I> {
    /// Copies the rows to `keep` from the source `chunks` to the list at `first_chunk`.
    #[inline(always)]
    fn copy_list<const IS_CRITICAL: bool>(
        &mut self,
        chunks: Range<usize>,
        first_chunk: usize,
        keep: Keep,
    ) -> CopiedList {
        let (isa, Selection { first_word, words, .. }) = (self.isa, self.selection);
        let (mut row, mut is_satisfied) = (first_chunk * LANES, false);
        let may_skip = self.candidates.len() > 2 && chunks.len() > tuning::MIN_SKIPPING_CHUNKS;
        let source = self.source;
        // Slices of the loop's length let the compiler omit their bounds checks.
        let get_plane =
            |word: usize| &source[word * self.source_stride + chunks.start..][..chunks.len()];
        for chunk in 0..chunks.len() {
            let mut covered = isa.splat(0);
            for (word, &columns) in words.iter().enumerate() {
                covered =
                    covered | isa.load(&get_plane(first_word + word)[chunk].0) & isa.splat(columns);
            }
            let kept_lanes = covered.zero_bitmask() ^ keep as u8;
            if may_skip && kept_lanes == 0 {
                continue;
            }
            let mut row_candidates = isa.splat(0);
            for (word, &candidates) in self.candidates.iter().enumerate() {
                let rows = isa.load(&get_plane(word)[chunk].0);
                row_candidates = row_candidates | rows & isa.splat(candidates);
                rows.compress(
                    kept_lanes,
                    get_window(self.destination, word * self.destination_stride + row),
                );
            }
            row += kept_lanes.count_ones() as usize;
            if IS_CRITICAL && kept_lanes & row_candidates.zero_bitmask() != 0 {
                is_satisfied = true;
                break;
            }
        }
        for word in 0..self.candidates.len() {
            *self.window_mut(word, row) = PADDING.0;
        }
        CopiedList { row_count: row - first_chunk * LANES, is_satisfied }
    }

    #[inline(always)]
    fn window_mut(&mut self, word: usize, row: usize) -> &mut [u64; LANES] {
        get_window(self.destination, word * self.destination_stride + row)
    }
}
