//! The buffer between the search and its sink, which batches testors and restores their columns.

use super::compaction::{ColumnMap, ColumnMapStack, SetLayout};
use super::lookahead::Children;
use super::node::Node;
use super::row_lists::{RowChunk, get_window};
use super::{Target, tuning};
use crate::bitset;
use crate::simd::{BitPacker, Isa, LANES, Lanes};
use crate::sink::BundleSink;
use crate::width::Width;

/// A buffer that is written beyond its valid length, so that appending needs no branch.
#[derive(Default)]
struct Batch {
    words: Vec<u64>,
    len: usize,
}

impl Batch {
    /// Returns the valid words, and empties the batch.
    #[inline(always)]
    fn drain(&mut self) -> &[u64] {
        &self.words[..std::mem::take(&mut self.len)]
    }

    /// Returns the `word_count` words after the valid ones.
    #[inline(always)]
    fn reserve(&mut self, word_count: usize) -> &mut [u64] {
        if self.words.len() < self.len + word_count {
            self.words.resize(self.len + word_count, 0);
        }
        &mut self.words[self.len..][..word_count]
    }
}

#[derive(Default)]
pub struct OutputStorage {
    testors: Batch,
    bundles: Batch,
    pub column_maps: ColumnMapStack,
}

pub struct OutputBuffer<'a> {
    /// `None` if only the count is required.
    pub sink: Option<&'a mut dyn BundleSink>,
    pub storage: &'a mut OutputStorage,
    pub testor_count: u64,
}

impl OutputBuffer<'_> {
    #[inline(always)]
    pub fn put_testor(&mut self, testor: &[u64]) {
        self.testor_count += 1;
        if self.sink.is_some() {
            self.storage.testors.reserve(testor.len()).copy_from_slice(testor);
            self.storage.testors.len += testor.len();
        }
    }

    /// Outputs `selected` with each of the `count` columns of `completing`.
    #[inline(always)]
    pub fn put_bundle(&mut self, selected: &[u64], completing: &[u64], count: u64) {
        self.testor_count += count;
        if self.sink.is_some() && count > 0 {
            self.append_bundle(selected, completing);
        }
    }

    /// Like [`put_bundle`](Self::put_bundle), for testors that have been counted.
    #[inline(always)]
    pub fn append_bundle(&mut self, selected: &[u64], completing: &[u64]) {
        let bundle = self.storage.bundles.reserve(2 * selected.len());
        bundle[..selected.len()].copy_from_slice(selected);
        bundle[selected.len()..].copy_from_slice(completing);
        self.storage.bundles.len += 2 * selected.len();
    }

    /// Outputs `selected` with the column of each child and each of its completing columns.
    #[inline(always)]
    pub(super) fn put_completions<I: Isa, W: Width>(
        &mut self,
        target: Target<I, W>,
        selected: &[u64],
        children: &Children<I, W>,
    ) {
        let counts = children.count_completions(target);
        self.testor_count += counts.reduce_sum();
        if self.sink.is_none() {
            return;
        }
        let (word_count, nonempty_lanes) = (target.word_count(), !counts.zero_bitmask());
        let (bundles, mut offset) = (self.storage.bundles.reserve(LANES * 2 * word_count), 0);
        for (lane, column) in children.columns.to_array().into_iter().enumerate() {
            let (base, completing) = bundles[offset..][..2 * word_count].split_at_mut(word_count);
            for word in 0..word_count {
                base[word] = selected[word] | if word == children.word { column } else { 0 };
                completing[word] = children.completing_columns[word].to_array()[lane];
            }
            offset += usize::from(nonempty_lanes >> lane & 1) * 2 * word_count;
        }
        self.storage.bundles.len += offset;
    }

    /// Outputs `selected` with each subset of the `candidates` whose bit is set in `table`.
    #[inline(always)]
    pub fn put_truth_table(
        &mut self,
        isa: impl Isa,
        selected: u64,
        candidates: &BitPacker,
        table: &[RowChunk],
    ) {
        let mut counts = isa.splat(0);
        for vector in table {
            counts = counts + isa.load(&vector.0).count_ones();
        }
        let count = counts.reduce_sum() as usize;
        self.testor_count += count as u64;
        if self.sink.is_none() {
            return;
        }
        let testors = self.storage.testors.reserve(count + LANES);
        write_set_bit_indices(isa, table, testors);
        for offset in (0..count).step_by(LANES) {
            let subsets = get_window(testors, offset);
            *subsets = candidates.deposit(isa, subsets).map(|subset| subset | selected);
        }
        self.storage.testors.len += count;
    }

    /// Renumbers the candidates of `node` from 0 for the sets that follow, and returns that map.
    #[inline(always)]
    pub fn push_column_map(&mut self, isa: impl Isa, node: Node) -> ColumnMap<'_> {
        self.flush(isa, node.selected.len());
        self.storage.column_maps.push(isa, node.selected, node.candidates)
    }

    /// Ends the last renumbering, which kept `column_count` columns.
    #[inline(always)]
    pub fn pop_column_map(&mut self, isa: impl Isa, column_count: usize) {
        self.flush(isa, bitset::count_words(column_count));
        self.storage.column_maps.pop();
    }

    #[inline(always)]
    pub fn flush_if_full(&mut self, isa: impl Isa, word_count: usize) {
        if self.storage.testors.len + self.storage.bundles.len >= tuning::OUTPUT_BATCH_WORDS {
            self.flush(isa, word_count);
        }
    }

    /// Passes the buffered sets, which have `word_count` words each, to the sink.
    #[inline(always)]
    pub fn flush(&mut self, isa: impl Isa, word_count: usize) {
        let Some(sink) = &mut self.sink else { return };
        let OutputStorage { testors, bundles, column_maps: maps } = self.storage;
        if testors.len > 0 {
            sink.put_sets(maps.restore_sets(isa, testors.drain(), word_count, SetLayout::Testors));
        }
        if bundles.len > 0 {
            sink.put_bundles(maps.restore_sets(isa, bundles.drain(), word_count, SetLayout::Pairs));
        }
    }
}

/// Writes the index of each set bit of `table` to `indices`, and up to three further values.
#[inline(always)]
fn write_set_bit_indices(isa: impl Isa, table: &[RowChunk], indices: &mut [u64]) {
    // A fixed number of indices is written per step, valid or not, to avoid mispredicted branches.
    const INDICES_PER_STEP: usize = 4;
    let mut offset = 0;
    for (group, vectors) in table.chunks(64 / LANES).enumerate() {
        let mut nonzero_words = 0;
        for (index, vector) in vectors.iter().enumerate() {
            nonzero_words |= u64::from(!isa.load(&vector.0).zero_bitmask()) << (index * LANES);
        }
        for index in bitset::iter_word_bits(nonzero_words) {
            let mut word = vectors[index / LANES].0[index % LANES];
            let first_bit = ((group * 64 + index) * 64) as u64;
            while word != 0 {
                let valid_count = INDICES_PER_STEP.min(word.count_ones() as usize);
                for index in &mut indices[offset..offset + INDICES_PER_STEP] {
                    *index = first_bit + u64::from(word.trailing_zeros());
                    word &= word.wrapping_sub(1);
                }
                offset += valid_count;
            }
        }
    }
}
