//! The vector type of the kernels, and its portable implementation.

use std::ops::{Add, BitAnd, BitOr, BitXor, Not, Shl, Shr};

/// The number of words in a vector, whatever the instruction set. It is fixed so that searches
/// take the same steps, and list testors in the same order, on every CPU.
pub const LANES: usize = 8;

/// The operators that every vector has.
pub trait VectorOperators:
    Copy
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Not<Output = Self>
    + Add<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
}

/// A vector of [`LANES`] words. Operators act on each lane. [`Isa::load`](super::Isa::load) creates
/// one.
pub trait Lanes: VectorOperators {
    /// A truth value for each lane.
    type Mask: Copy;

    fn to_array(self) -> [u64; LANES];

    /// Returns the mask of the lanes that are 0.
    fn eq_zero(self) -> Self::Mask;

    /// Bit `i` of the result is set if lane `i` is 0.
    fn zero_bitmask(self) -> u8;

    /// Returns the mask of the lanes that are less than those of `other`. Both must be below 2⁶³.
    fn less_than(self, other: Self) -> Self::Mask;

    /// Returns the lanes of `self` where `mask` is true, and of `other` elsewhere.
    fn blend(self, mask: Self::Mask, other: Self) -> Self;

    /// Returns the number of set bits in each lane.
    fn count_ones(self) -> Self;

    /// Writes the lanes whose bit is set in `keep` to the front of `out`, followed by arbitrary values.
    fn compress(self, keep: u8, out: &mut [u64; LANES]);

    #[inline(always)]
    fn reduce_sum(self) -> u64 {
        self.to_array().into_iter().sum()
    }

    /// Returns the bitwise OR of all lanes.
    #[inline(always)]
    fn reduce_or(self) -> u64 {
        self.to_array().into_iter().fold(0, |all, word| all | word)
    }

    /// Returns whether all lanes are 0.
    #[inline(always)]
    fn is_zero(self) -> bool {
        self.zero_bitmask() == u8::MAX
    }
}

/// Implements the operators of a vector type from one expression each. The type's parameters come
/// first, in brackets.
macro_rules! impl_operators {
    ($generics:tt $type:ty, |$a:ident, $b:ident| and: $and:expr, or: $or:expr, xor: $xor:expr,
     add: $add:expr, not: $not:expr, shl: $shl:expr, shr: $shr:expr) => {
        impl_operators!(@one $generics $type, BitAnd, bitand($a, $b: Self), $and);
        impl_operators!(@one $generics $type, BitOr, bitor($a, $b: Self), $or);
        impl_operators!(@one $generics $type, BitXor, bitxor($a, $b: Self), $xor);
        impl_operators!(@one $generics $type, Add, add($a, $b: Self), $add);
        impl_operators!(@one $generics $type, Not, not($a), $not);
        impl_operators!(@one $generics $type, Shl, shl($a, $b: u32), $shl);
        impl_operators!(@one $generics $type, Shr, shr($a, $b: u32), $shr);
        impl_operators!(@marker $generics $type);
    };
    (@marker [$($generics:tt)*] $type:ty) => {
        impl<$($generics)*> $crate::simd::lanes::VectorOperators for $type {}
    };
    (@one [$($generics:tt)*] $type:ty, $trait:ident, $method:ident($a:ident $(, $b:ident: $other:ty)?),
     $body:expr) => {
        impl<$($generics)*> std::ops::$trait$(<$other>)? for $type {
            type Output = Self;

            #[inline(always)]
            fn $method(self $(, $b: $other)?) -> Self {
                let $a = self;
                $body
            }
        }
    };
}
pub(super) use impl_operators;

/// Lanes as plain words, which the compiler vectorizes as far as the platform allows.
#[derive(Debug, Clone, Copy)]
pub struct PortableLanes(pub(super) [u64; LANES]);

impl PortableLanes {
    #[inline(always)]
    fn zip(mut self, other: Self, operator: impl Fn(u64, u64) -> u64) -> Self {
        for lane in 0..LANES {
            self.0[lane] = operator(self.0[lane], other.0[lane]);
        }
        self
    }

    #[inline(always)]
    fn map(self, operator: impl Fn(u64) -> u64) -> Self {
        self.zip(self, |word, _| operator(word))
    }
}

impl_operators!([] PortableLanes, |a, b|
    and: a.zip(b, |a, b| a & b),
    or: a.zip(b, |a, b| a | b),
    xor: a.zip(b, |a, b| a ^ b),
    add: a.zip(b, u64::wrapping_add),
    not: a.map(|a| !a),
    shl: a.map(|a| a << b),
    shr: a.map(|a| a >> b)
);

impl Lanes for PortableLanes {
    type Mask = Self;

    #[inline(always)]
    fn to_array(self) -> [u64; LANES] {
        self.0
    }

    #[inline(always)]
    fn eq_zero(self) -> Self {
        self.map(|word| u64::from(word == 0).wrapping_neg())
    }

    #[inline(always)]
    fn zero_bitmask(self) -> u8 {
        (0..LANES).fold(0, |bits, lane| bits | u8::from(self.0[lane] == 0) << lane)
    }

    #[inline(always)]
    fn less_than(self, other: Self) -> Self {
        self.zip(other, |a, b| u64::from(a < b).wrapping_neg())
    }

    #[inline(always)]
    fn blend(self, mask: Self, other: Self) -> Self {
        self & mask | other & !mask
    }

    #[inline(always)]
    fn count_ones(self) -> Self {
        self.map(|word| word.count_ones().into())
    }

    #[inline(always)]
    fn compress(self, keep: u8, out: &mut [u64; LANES]) {
        let mut kept = 0;
        for lane in 0..LANES {
            out[kept % LANES] = self.0[lane];
            kept += usize::from(keep >> lane & 1);
        }
    }

    #[inline(always)]
    fn is_zero(self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }
}
