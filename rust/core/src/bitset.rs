//! Bit sets as slices of words: bit `i` is bit `i % 64` of word `i / 64`.

/// Returns the number of words in a set of `bit_count` bits. It is never 0.
#[inline]
pub fn count_words(bit_count: usize) -> usize {
    bit_count.div_ceil(64).max(1)
}

/// Returns the empty set over `bit_count` bits.
pub fn empty(bit_count: usize) -> Vec<u64> {
    vec![0; count_words(bit_count)]
}

/// Returns the set of all `bit_count` bits.
pub fn full(bit_count: usize) -> Vec<u64> {
    let mut set = empty(bit_count);
    fill_prefix(&mut set, bit_count);
    set
}

/// Replaces `set` by the bits below `bit_count`.
#[inline(always)]
pub fn fill_prefix(set: &mut [u64], bit_count: usize) {
    for (index, word) in set.iter_mut().enumerate() {
        *word = u64::MAX.unbounded_shr((64 * (index + 1)).saturating_sub(bit_count) as u32);
    }
}

/// Returns the set of `indices` over `bit_count` bits.
pub fn from_indices(bit_count: usize, indices: impl IntoIterator<Item = usize>) -> Vec<u64> {
    let mut set = empty(bit_count);
    indices.into_iter().for_each(|bit| insert(&mut set, bit));
    set
}

#[inline(always)]
pub fn contains(set: &[u64], bit: usize) -> bool {
    set[bit / 64] >> (bit % 64) & 1 == 1
}

#[inline(always)]
pub fn insert(set: &mut [u64], bit: usize) {
    set[bit / 64] |= 1 << (bit % 64);
}

#[inline(always)]
pub fn remove(set: &mut [u64], bit: usize) {
    set[bit / 64] &= !(1 << (bit % 64));
}

#[inline(always)]
pub fn count(set: &[u64]) -> usize {
    set.iter().map(|word| word.count_ones() as usize).sum()
}

/// Returns the size of the intersection.
#[inline(always)]
pub fn count_common(a: &[u64], b: &[u64]) -> usize {
    a.iter().zip(b).map(|(a, b)| (a & b).count_ones() as usize).sum()
}

#[inline(always)]
pub fn is_empty(set: &[u64]) -> bool {
    set.iter().all(|&word| word == 0)
}

#[inline(always)]
pub fn intersects(a: &[u64], b: &[u64]) -> bool {
    a.iter().zip(b).any(|(a, b)| a & b != 0)
}

#[inline(always)]
pub fn is_subset(subset: &[u64], superset: &[u64]) -> bool {
    subset.iter().zip(superset).all(|(subset, superset)| subset & !superset == 0)
}

#[inline(always)]
pub fn union_with(set: &mut [u64], other: &[u64]) {
    set.iter_mut().zip(other).for_each(|(a, b)| *a |= b);
}

#[inline(always)]
pub fn intersect_with(set: &mut [u64], other: &[u64]) {
    set.iter_mut().zip(other).for_each(|(a, b)| *a &= b);
}

#[inline(always)]
pub fn subtract(set: &mut [u64], other: &[u64]) {
    set.iter_mut().zip(other).for_each(|(a, b)| *a &= !b);
}

/// Returns the members of one word, ascending.
#[inline(always)]
pub fn iter_word_bits(mut word: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(bit)
    })
}

/// Returns the members of a set, ascending.
#[inline(always)]
pub fn iter_set_bits(set: &[u64]) -> impl Iterator<Item = usize> + Clone {
    let nonzero_words = set.iter().enumerate().filter(|&(_, &word)| word != 0);
    nonzero_words.flat_map(|(index, &word)| iter_word_bits(word).map(move |bit| 64 * index + bit))
}

/// Removes the members for which `predicate` is false.
#[inline(always)]
pub fn retain(set: &mut [u64], mut predicate: impl FnMut(usize) -> bool) {
    for (index, word) in set.iter_mut().enumerate() {
        for bit in iter_word_bits(*word) {
            *word &= !(u64::from(!predicate(64 * index + bit)) << bit);
        }
    }
}
