//! [`Bytes`] in a register of AVX2.
//!
//! Only [`Avx2`](super::Avx2) and [`Avx512`](super::Avx512) create a `YmmBytes`, so a value proves
//! that the CPU has the instructions.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::bytes::{ByteArray, Bytes, NibbleTable};
use super::lanes::impl_operators;
use super::x86_lanes::call_intrinsics;

#[derive(Debug, Clone, Copy)]
pub struct YmmBytes(pub(super) __m256i);

impl_operators!([] YmmBytes, |a, b|
    and: Self(call_intrinsics!(_mm256_and_si256(a.0, b.0))),
    or: Self(call_intrinsics!(_mm256_or_si256(a.0, b.0))),
    xor: Self(call_intrinsics!(_mm256_xor_si256(a.0, b.0))),
    add: Self(call_intrinsics!(_mm256_add_epi8(a.0, b.0))),
    not: Self(call_intrinsics!(_mm256_xor_si256(a.0, _mm256_set1_epi8(-1)))),
    shl: Self(call_intrinsics!(_mm256_sllv_epi64(a.0, _mm256_set1_epi64x(b.into())))),
    shr: Self(call_intrinsics!(_mm256_srlv_epi64(a.0, _mm256_set1_epi64x(b.into()))))
);

impl Bytes for YmmBytes {
    #[inline(always)]
    fn to_array(self) -> ByteArray {
        cast(self.0)
    }

    #[inline(always)]
    fn eq_mask(self, other: Self) -> Self {
        Self(call_intrinsics!(_mm256_cmpeq_epi8(self.0, other.0)))
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self(call_intrinsics!(_mm256_min_epu8(self.0, other.0)))
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self(call_intrinsics!(_mm256_max_epu8(self.0, other.0)))
    }

    #[inline(always)]
    fn to_bitmask(self) -> u32 {
        call_intrinsics!(_mm256_movemask_epi8(self.0)) as u32
    }

    #[inline(always)]
    fn look_up(self, table: &NibbleTable) -> Self {
        Self(call_intrinsics!(_mm256_shuffle_epi8(
            _mm256_broadcastsi128_si256(cast(*table)),
            self.0
        )))
    }

    #[inline(always)]
    fn interleave(self, other: Self) -> [Self; 2] {
        call_intrinsics!([
            Self(_mm256_unpacklo_epi8(self.0, other.0)),
            Self(_mm256_unpackhi_epi8(self.0, other.0)),
        ])
    }
}
