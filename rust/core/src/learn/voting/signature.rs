//! Signatures: the outcomes of up to 32 cuts on one object, with the first cut in the highest bit.
//!
//! Sorting objects by signature makes every group of the partition a contiguous range, at every
//! number of cuts. The tree of partitions is then implicit in the order.

use std::ops::Range;

use itertools::Itertools;

use crate::dispatch;
use crate::learn::condition::{Condition, Objects};
use crate::simd::Level;

/// The maximum number of cuts in a support set: the bits of a signature.
pub const MAX_CUTS: usize = u32::BITS as usize;
/// The number of signatures that stay in the first-level cache while all cuts are applied.
const BLOCK_OBJECTS: usize = 2048;

/// Returns the bit of a signature that stores the outcome of cut number `cut_index`.
#[inline(always)]
pub fn get_cut_bit(cut_index: usize) -> u32 {
    1 << (MAX_CUTS - 1 - cut_index)
}

/// Returns the signature of each object in `range`.
pub fn compute_signatures(objects: &Objects, cuts: &[Condition], range: Range<usize>) -> Vec<u32> {
    // Negating whole signatures leaves the loop a range test, which vectorizes well.
    let negated_bits = cuts.iter().positions(|cut| cut.is_negated).map(get_cut_bit).sum();
    let mut signatures = vec![negated_bits; range.len()];
    dispatch!(Level::best_or_portable(), _isa => {
        for (block, start) in signatures.chunks_mut(BLOCK_OBJECTS).zip(range.step_by(BLOCK_OBJECTS)) {
            for (cut_index, &cut) in cuts.iter().enumerate() {
                let (bit, cut) = (get_cut_bit(cut_index), Condition { is_negated: false, ..cut });
                for (signature, &code) in block.iter_mut().zip(&objects.column(cut.feature)[start..]) {
                    *signature ^= if cut.matches(code) { bit } else { 0 };
                }
            }
        }
    });
    signatures
}

/// An object with its signature, packed so that integer order is signature order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry(u64);

impl Entry {
    pub fn signature(self) -> u32 {
        (self.0 >> u32::BITS) as u32
    }

    pub fn object(self) -> usize {
        self.0 as u32 as usize
    }
}

/// Returns the entries of `members`, sorted by signature.
pub fn sort_by_signature(signatures: &[u32], members: impl Iterator<Item = u32>) -> Vec<Entry> {
    let pack =
        |object: u32| u64::from(signatures[object as usize]) << u32::BITS | u64::from(object);
    let mut entries: Vec<Entry> = members.map(|object| Entry(pack(object))).collect();
    entries.sort_unstable();
    entries
}

/// The division of a group by one cut.
pub struct Split<'a> {
    pub cut_index: usize,
    /// The objects that fail the cut, then those that satisfy it. Neither part is empty.
    pub parts: [&'a [Entry]; 2],
}

/// Divides a sorted `group` by the first cut on which its objects differ.
///
/// Returns `None` if there is no such cut, or if all the objects are of one class.
pub fn split_group<'a>(group: &'a [Entry], labels: &[u32]) -> Option<Split<'a>> {
    let (first, last) = (group.first()?, group.last()?);
    let cut_index = (first.signature() ^ last.signature()).leading_zeros() as usize;
    let first_label = labels[first.object()];
    if cut_index == MAX_CUTS || group.iter().all(|entry| labels[entry.object()] == first_label) {
        return None;
    }
    let middle = group.partition_point(|entry| entry.signature() & get_cut_bit(cut_index) == 0);
    Some(Split { cut_index, parts: [&group[..middle], &group[middle..]] })
}
