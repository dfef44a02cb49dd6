//! The vector of bytes, with table lookups, and its portable implementation.

use bytemuck::{Pod, Zeroable, cast};
use wide::{u8x16, u64x2};

use super::lanes::{VectorOperators, impl_operators};

#[cfg(target_endian = "big")]
compile_error!("the byte vectors require a little-endian target");

/// The number of bytes in a vector, whatever the instruction set.
pub const BYTE_LANES: usize = 32;

/// The index for which [`Bytes::look_up`] returns 0.
pub const NO_INDEX: u8 = 0x80;

/// A function from 4 bits to a byte.
pub type NibbleTable = [u8; 16];

/// A vector of bytes in memory. Each half can serve as a table.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(32))]
pub struct ByteArray(pub [NibbleTable; 2]);

/// A vector of [`BYTE_LANES`] bytes. Shifts act on each word of eight bytes, and the other
/// operators on each byte. [`Isa::load_bytes`](super::Isa::load_bytes) creates one.
pub trait Bytes: VectorOperators {
    fn to_array(self) -> ByteArray;

    /// Returns all ones in the lanes that equal those of `other`, and 0 in the others.
    fn eq_mask(self, other: Self) -> Self;

    fn min(self, other: Self) -> Self;

    fn max(self, other: Self) -> Self;

    /// Bit `i` of the result is the highest bit of lane `i`.
    fn to_bitmask(self) -> u32;

    /// Returns the entry of `table` for each lane below 16, and 0 for each lane from [`NO_INDEX`]
    /// on. For any other lane the result is arbitrary.
    fn look_up(self, table: &NibbleTable) -> Self;

    /// Alternates the lanes of `self` and `other`, in each half separately. The first vector has
    /// the first eight lanes of each half, and the second has the others.
    fn interleave(self, other: Self) -> [Self; 2];
}

/// The implementation of a lookup in 128 bits.
pub trait Shuffle: Copy {
    fn shuffle(self, table: u8x16, indices: u8x16) -> u8x16;
}

/// Bytes in two vectors of 128 bits.
#[derive(Debug, Clone, Copy)]
pub struct PortableBytes<S>(pub(super) [u8x16; 2], pub(super) S);

impl<S: Shuffle> PortableBytes<S> {
    #[inline(always)]
    fn zip(self, other: Self, operator: impl Fn(u8x16, u8x16) -> u8x16) -> Self {
        Self([operator(self.0[0], other.0[0]), operator(self.0[1], other.0[1])], self.1)
    }
}

impl_operators!([S: Shuffle] PortableBytes<S>, |a, b|
    and: a.zip(b, u8x16::bitand),
    or: a.zip(b, u8x16::bitor),
    xor: a.zip(b, u8x16::bitxor),
    add: a.zip(b, u8x16::add),
    not: a.zip(a, |a, _| !a),
    shl: a.zip(a, |a, _| cast(cast::<_, u64x2>(a) << b)),
    shr: a.zip(a, |a, _| cast(cast::<_, u64x2>(a) >> b))
);

impl<S: Shuffle> Bytes for PortableBytes<S> {
    #[inline(always)]
    fn to_array(self) -> ByteArray {
        cast(self.0)
    }

    #[inline(always)]
    fn eq_mask(self, other: Self) -> Self {
        self.zip(other, u8x16::simd_eq)
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        self.zip(other, u8x16::min)
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        self.zip(other, u8x16::max)
    }

    #[inline(always)]
    fn to_bitmask(self) -> u32 {
        self.0[0].to_bitmask() | self.0[1].to_bitmask() << 16
    }

    #[inline(always)]
    fn look_up(self, table: &NibbleTable) -> Self {
        let (Self([low, high], isa), table) = (self, u8x16::new(*table));
        Self([isa.shuffle(table, low), isa.shuffle(table, high)], isa)
    }

    #[inline(always)]
    fn interleave(self, other: Self) -> [Self; 2] {
        [self.zip(other, u8x16::unpack_low), self.zip(other, u8x16::unpack_high)]
    }
}
