//! Column sets in byte planes: plane `p` has byte `p` of each of [`BYTE_LANES`] sets.

use bytemuck::cast;

use crate::bitset;
use crate::simd::{BYTE_LANES, ByteArray, Bytes, Isa};

/// A column set for each lane.
pub type Planes<const PLANES: usize, I> = [<I as Isa>::Bytes; PLANES];

/// One word of the column set of each lane.
pub type LaneWords = [u64; BYTE_LANES];

/// Returns the planes of the sets that consist of `words`.
#[inline(always)]
pub fn to_planes<const PLANES: usize, I: Isa>(isa: I, words: &[LaneWords]) -> Planes<PLANES, I> {
    let mut planes = [isa.splat_byte(0); PLANES];
    for (word, words) in words.iter().enumerate() {
        let (pairs, mut vectors) = (words.as_chunks::<2>().0, [isa.splat_byte(0); 8]);
        for index in 0..8 {
            vectors[index] = isa.load_bytes(&cast([pairs[index], pairs[8 + index]]));
        }
        let vectors = rotate_indices(rotate_indices(rotate_indices(rotate_indices(vectors))));
        for plane in 8 * word..PLANES.min(8 * word + 8) {
            planes[plane] = vectors[plane % 8];
        }
    }
    planes
}

/// The inverse of [`to_planes`].
#[inline(always)]
pub fn to_words<const PLANES: usize, const WORDS: usize, I: Isa>(
    isa: I,
    planes: Planes<PLANES, I>,
) -> [LaneWords; WORDS] {
    let mut words = [[0; BYTE_LANES]; WORDS];
    for (words, planes) in words.iter_mut().zip(planes.chunks(8)) {
        let mut vectors = [isa.splat_byte(0); 8];
        vectors[..planes.len()].copy_from_slice(planes);
        let vectors = rotate_indices(rotate_indices(rotate_indices(vectors)));
        let pairs: &mut [[u8; 16]; 16] = bytemuck::cast_mut(words);
        for index in 0..8 {
            [pairs[index], pairs[8 + index]] = vectors[index].to_array().0;
        }
    }
    words
}

/// Returns the mask of the `sets` that are empty.
#[inline(always)]
pub fn find_empty<I: Isa>(isa: I, sets: &[I::Bytes]) -> I::Bytes {
    let mut union = isa.splat_byte(0);
    for &plane in sets {
        union = union | plane;
    }
    union.eq_mask(isa.splat_byte(0))
}

/// Returns the sum of the sizes of `sets`.
#[inline(always)]
pub fn count_columns(sets: &[impl Bytes]) -> u64 {
    let mut count = 0;
    for plane in sets {
        count += bitset::count(&cast::<_, [u64; 4]>(plane.to_array()));
    }
    count as u64
}

#[inline(always)]
pub fn intersect<const PLANES: usize, B: Bytes>(sets: &mut [B; PLANES], others: [B; PLANES]) {
    for plane in 0..PLANES {
        sets[plane] = sets[plane] & others[plane];
    }
}

/// Each half of `vectors` has 128 bytes. This rotates the 7 bits of their indices left by one.
#[inline(always)]
fn rotate_indices<B: Bytes>(vectors: [B; 8]) -> [B; 8] {
    let mut rotated = vectors;
    for index in 0..4 {
        [rotated[2 * index], rotated[2 * index + 1]] =
            vectors[index].interleave(vectors[index + 4]);
    }
    rotated
}

/// Transposes each word of `bytes` as a matrix of 8 by 8 bits.
#[inline(always)]
pub fn transpose_bits<I: Isa>(isa: I, mut bytes: I::Bytes) -> I::Bytes {
    const SWAPS: [(u32, u64); 3] =
        [(7, 0x00aa_00aa_00aa_00aa), (14, 0x0000_cccc_0000_cccc), (28, 0x0000_0000_f0f0_f0f0)];
    for (distance, mask) in SWAPS {
        let difference = (bytes ^ bytes >> distance) & isa.load_bytes(&cast([mask; 4]));
        bytes = bytes ^ difference ^ difference << distance;
    }
    bytes
}

/// The low and the high four bits of each lane, as indices into tables.
#[derive(Clone, Copy)]
pub struct Nibbles<B>([B; 2]);

impl<B: Bytes> Nibbles<B> {
    #[inline(always)]
    pub fn new(isa: impl Isa<Bytes = B>, bytes: B) -> Self {
        Self([bytes & isa.splat_byte(15), bytes >> 4 & isa.splat_byte(15)])
    }

    /// Returns the nibbles of each of `planes`.
    #[inline(always)]
    pub fn from_planes<const PLANES: usize>(
        isa: impl Isa<Bytes = B>,
        planes: [B; PLANES],
    ) -> [Self; PLANES] {
        let mut nibbles = [Self([isa.splat_byte(0); 2]); PLANES];
        for plane in 0..PLANES {
            nibbles[plane] = Self::new(isa, planes[plane]);
        }
        nibbles
    }

    /// Returns the OR of the entries for the low and the high nibble, in the halves of `tables`.
    #[inline(always)]
    pub fn look_up_union(self, tables: &ByteArray) -> B {
        self.0[0].look_up(&tables.0[0]) | self.0[1].look_up(&tables.0[1])
    }

    /// Returns the sum of the same entries.
    #[inline(always)]
    pub fn look_up_sum(self, tables: &ByteArray) -> B {
        self.0[0].look_up(&tables.0[0]) + self.0[1].look_up(&tables.0[1])
    }
}

/// Builds `count` pairs of tables from an expression for each entry. Half 0 is for a low nibble.
macro_rules! tabulate_nibbles {
    ($count:expr, |$index:ident, $half:ident, $nibble:ident| $entry:expr) => {{
        let mut tables = [ByteArray([[0; 16]; 2]); $count];
        let mut step = 0_usize;
        while step < $count * 32 {
            let ($index, $half, $nibble) = (step / 32, step / 16 % 2, step % 16);
            tables[$index].0[$half][$nibble] = $entry as u8;
            step += 1;
        }
        tables
    }};
}
pub(super) use tabulate_nibbles;

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_pcg::Pcg64;

    use super::*;
    use crate::dispatch;
    use crate::simd::{Level, NO_INDEX};

    #[test]
    fn planes_have_one_byte_of_each_set_and_convert_back() {
        let words: [LaneWords; 2] = Pcg64::seed_from_u64(0).random();
        for level in Level::available() {
            let (planes, restored) = dispatch!(level, isa => {
                let planes = to_planes::<16, _>(isa, &words);
                (planes.map(Bytes::to_array), to_words(isa, planes))
            });
            for (plane, lane) in itertools::iproduct!(0..16, 0..BYTE_LANES) {
                let expected = words[plane / 8][lane].to_le_bytes()[plane % 8];
                assert_eq!(planes[plane].0[lane / 16][lane % 16], expected);
            }
            assert_eq!(restored, words);
        }
    }

    /// On x86-64 the search replaces the portable lookup, so only this test reaches it.
    #[test]
    fn look_up_returns_the_entry_or_zero() {
        let table = std::array::from_fn(|index| 100 + index as u8);
        let indices =
            ByteArray([0, NO_INDEX].map(|first| std::array::from_fn(|i| first + i as u8)));
        for level in Level::available() {
            let found =
                dispatch!(level, isa => isa.load_bytes(&indices).look_up(&table).to_array());
            assert_eq!(found.0, [table, [0; 16]]);
        }
    }
}
