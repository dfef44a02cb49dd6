//! The vector instructions of x86-64.

use std::arch::x86_64::*;

use bytemuck::cast;
use wide::u8x16;

use super::bytes::{PortableBytes, Shuffle};
use super::lanes::PortableLanes;
use super::x86_bytes::YmmBytes;
use super::x86_lanes::{Ymm, Zmm};
use super::{BitInstructions, ByteArray, Isa, LANES, Portable};

/// Declares a type whose values prove that the CPU has the listed features.
macro_rules! declare_isa {
    ($(#[$doc:meta])* $name:ident: $($feature:tt),+) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy)]
        pub struct $name(());

        impl $name {
            pub fn new() -> Option<Self> {
                ($(is_x86_feature_detected!($feature))&&+).then_some(Self(()))
            }

            #[inline(always)]
            fn run_with_features<T>(self, kernel: impl FnOnce() -> T) -> T {
                $(#[target_feature(enable = $feature)])+
                #[inline]
                fn call_kernel<T>(kernel: impl FnOnce() -> T) -> T {
                    kernel()
                }
                // SAFETY: only `new` creates a `self`, once it has detected each feature.
                unsafe { call_kernel(kernel) }
            }
        }
    };
}

declare_isa! {
    /// The portable vectors with a table lookup, which the baseline of x86-64 lacks.
    Ssse3: "ssse3", "popcnt"
}

declare_isa! {
    /// AVX2, with the bit instructions of the same generation.
    Avx2: "avx2", "bmi1", "bmi2", "lzcnt", "popcnt"
}

declare_isa! {
    /// AVX-512 with vector popcount: Ice Lake, Zen 4 and later.
    Avx512: "avx2", "bmi1", "bmi2", "lzcnt", "popcnt",
        "avx512f", "avx512bw", "avx512dq", "avx512vl", "avx512vpopcntdq"
}

impl Shuffle for Ssse3 {
    #[inline(always)]
    fn shuffle(self, table: u8x16, indices: u8x16) -> u8x16 {
        // SAFETY: `self` proves SSSE3.
        cast(unsafe { _mm_shuffle_epi8(cast(table), cast(indices)) })
    }
}

impl Isa for Ssse3 {
    type Lanes = PortableLanes;
    type Bytes = PortableBytes<Self>;

    #[inline(always)]
    fn load(self, words: &[u64; LANES]) -> PortableLanes {
        Portable.load(words)
    }

    #[inline(always)]
    fn splat(self, word: u64) -> PortableLanes {
        Portable.splat(word)
    }

    #[inline(always)]
    fn load_bytes(self, bytes: &ByteArray) -> Self::Bytes {
        PortableBytes(cast(*bytes), self)
    }

    #[inline(always)]
    fn get_bit_instructions(self) -> Option<BitInstructions> {
        None
    }

    #[inline(always)]
    fn run<T>(self, kernel: impl FnOnce() -> T) -> T {
        self.run_with_features(kernel)
    }
}

impl Isa for Avx2 {
    type Lanes = Ymm;
    type Bytes = YmmBytes;

    #[inline(always)]
    fn load(self, words: &[u64; LANES]) -> Ymm {
        Ymm(cast(*words))
    }

    #[inline(always)]
    fn splat(self, word: u64) -> Ymm {
        // SAFETY: `self` proves AVX2.
        Ymm([unsafe { _mm256_set1_epi64x(word as i64) }; 2])
    }

    #[inline(always)]
    fn load_bytes(self, bytes: &ByteArray) -> YmmBytes {
        YmmBytes(cast(*bytes))
    }

    #[inline(always)]
    fn get_bit_instructions(self) -> Option<BitInstructions> {
        BitInstructions::detect()
    }

    #[inline(always)]
    fn run<T>(self, kernel: impl FnOnce() -> T) -> T {
        self.run_with_features(kernel)
    }
}

impl Isa for Avx512 {
    type Lanes = Zmm;
    type Bytes = YmmBytes;

    #[inline(always)]
    fn load(self, words: &[u64; LANES]) -> Zmm {
        Zmm(cast(*words))
    }

    #[inline(always)]
    fn splat(self, word: u64) -> Zmm {
        // SAFETY: `self` proves AVX-512.
        Zmm(unsafe { _mm512_set1_epi64(word as i64) })
    }

    #[inline(always)]
    fn load_bytes(self, bytes: &ByteArray) -> YmmBytes {
        YmmBytes(cast(*bytes))
    }

    #[inline(always)]
    fn get_bit_instructions(self) -> Option<BitInstructions> {
        BitInstructions::detect()
    }

    #[inline(always)]
    fn run<T>(self, kernel: impl FnOnce() -> T) -> T {
        self.run_with_features(kernel)
    }
}
