//! [`Lanes`] in the registers of AVX2 and of AVX-512.
//!
//! Only [`Avx2`](super::Avx2) creates a `Ymm`, and only [`Avx512`](super::Avx512) a `Zmm`. So a value
//! proves that the CPU has the instructions, which is all that these intrinsics need.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::lanes::{LANES, Lanes, impl_operators};

/// Calls intrinsics that touch no memory, in a method of a vector type.
macro_rules! call_intrinsics {
    ($intrinsics:expr) => {
        // SAFETY: the method's `self` proves that the CPU has the instructions.
        unsafe { $intrinsics }
    };
}
pub(super) use call_intrinsics;

#[derive(Debug, Clone, Copy)]
pub struct Ymm(pub(super) [__m256i; 2]);

/// Applies an expression to the low halves of some `Ymm`s, then to the high ones.
macro_rules! map_halves {
    ($($vector:ident),+ => $half:expr) => {
        Ymm([
            { $(let $vector = $vector.0[0];)+ call_intrinsics!($half) },
            { $(let $vector = $vector.0[1];)+ call_intrinsics!($half) },
        ])
    };
}

impl_operators!([] Ymm, |a, b|
    and: map_halves!(a, b => _mm256_and_si256(a, b)),
    or: map_halves!(a, b => _mm256_or_si256(a, b)),
    xor: map_halves!(a, b => _mm256_xor_si256(a, b)),
    add: map_halves!(a, b => _mm256_add_epi64(a, b)),
    not: map_halves!(a => _mm256_xor_si256(a, _mm256_set1_epi64x(-1))),
    shl: map_halves!(a => _mm256_sllv_epi64(a, _mm256_set1_epi64x(b.into()))),
    shr: map_halves!(a => _mm256_srlv_epi64(a, _mm256_set1_epi64x(b.into())))
);

/// For each 4-bit mask, the permutation of 32-bit elements that moves the kept words to the front.
static COMPRESS_PERMUTATIONS: [[u32; 8]; 16] = {
    let mut permutations = [[0; 8]; 16];
    let mut entry = 0;
    while entry < 16 * 8 {
        let (keep, element) = (entry / 8, entry % 8);
        if keep >> (element / 2) & 1 == 1 {
            let before = (keep & ((1_usize << (element / 2)) - 1)).count_ones() as usize;
            permutations[keep][2 * before + element % 2] = element as u32;
        }
        entry += 1;
    }
    permutations
};

impl Lanes for Ymm {
    type Mask = Self;

    #[inline(always)]
    fn to_array(self) -> [u64; LANES] {
        cast(self.0)
    }

    #[inline(always)]
    fn eq_zero(self) -> Self {
        let a = self;
        map_halves!(a => _mm256_cmpeq_epi64(a, _mm256_setzero_si256()))
    }

    #[inline(always)]
    fn zero_bitmask(self) -> u8 {
        let [low, high] = self.eq_zero().0;
        call_intrinsics!(_mm256_movemask_pd(cast(low)) | _mm256_movemask_pd(cast(high)) << 4) as u8
    }

    #[inline(always)]
    fn less_than(self, b: Self) -> Self {
        let a = self;
        map_halves!(a, b => _mm256_cmpgt_epi64(b, a))
    }

    #[inline(always)]
    fn blend(self, mask: Self, other: Self) -> Self {
        self & mask | other & !mask
    }

    #[inline(always)]
    fn count_ones(self) -> Self {
        // Look up each nibble, then add the bytes of each word.
        let bit_counts = cast([[0_u8, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4]; 2]);
        let (a, nibble) = (self, cast([15_u8; 32]));
        map_halves!(a => {
            let low = _mm256_shuffle_epi8(bit_counts, _mm256_and_si256(a, nibble));
            let high = _mm256_shuffle_epi8(bit_counts, _mm256_and_si256(_mm256_srli_epi64(a, 4), nibble));
            _mm256_sad_epu8(_mm256_add_epi8(low, high), _mm256_setzero_si256())
        })
    }

    #[inline(always)]
    fn compress(self, keep: u8, out: &mut [u64; LANES]) {
        let mut offset = 0;
        for (half, keep) in [(self.0[0], keep & 15), (self.0[1], keep >> 4)] {
            let front = call_intrinsics!(_mm256_permutevar8x32_epi32(
                half,
                cast(COMPRESS_PERMUTATIONS[usize::from(keep)])
            ));
            out[offset..offset + 4].copy_from_slice(&cast::<_, [u64; 4]>(front));
            offset = keep.count_ones() as usize;
        }
    }

    #[inline(always)]
    fn is_zero(self) -> bool {
        let any = call_intrinsics!(_mm256_or_si256(self.0[0], self.0[1]));
        call_intrinsics!(_mm256_testz_si256(any, any)) == 1
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Zmm(pub(super) __m512i);

impl_operators!([] Zmm, |a, b|
    and: Zmm(call_intrinsics!(_mm512_and_si512(a.0, b.0))),
    or: Zmm(call_intrinsics!(_mm512_or_si512(a.0, b.0))),
    xor: Zmm(call_intrinsics!(_mm512_xor_si512(a.0, b.0))),
    add: Zmm(call_intrinsics!(_mm512_add_epi64(a.0, b.0))),
    not: Zmm(call_intrinsics!(_mm512_xor_si512(a.0, _mm512_set1_epi64(-1)))),
    shl: Zmm(call_intrinsics!(_mm512_sllv_epi64(a.0, _mm512_set1_epi64(b.into())))),
    shr: Zmm(call_intrinsics!(_mm512_srlv_epi64(a.0, _mm512_set1_epi64(b.into()))))
);

impl Lanes for Zmm {
    type Mask = u8;

    #[inline(always)]
    fn to_array(self) -> [u64; LANES] {
        cast(self.0)
    }

    #[inline(always)]
    fn eq_zero(self) -> u8 {
        call_intrinsics!(_mm512_testn_epi64_mask(self.0, self.0))
    }

    #[inline(always)]
    fn zero_bitmask(self) -> u8 {
        self.eq_zero()
    }

    #[inline(always)]
    fn less_than(self, other: Self) -> u8 {
        call_intrinsics!(_mm512_cmplt_epu64_mask(self.0, other.0))
    }

    #[inline(always)]
    fn blend(self, mask: u8, other: Self) -> Self {
        Self(call_intrinsics!(_mm512_mask_blend_epi64(mask, other.0, self.0)))
    }

    #[inline(always)]
    fn count_ones(self) -> Self {
        Self(call_intrinsics!(_mm512_popcnt_epi64(self.0)))
    }

    #[inline(always)]
    fn compress(self, keep: u8, out: &mut [u64; LANES]) {
        // Through a register: the form that writes to memory is very slow on Zen 4.
        *out = cast(call_intrinsics!(_mm512_mask_compress_epi64(self.0, keep, self.0)));
    }
}
