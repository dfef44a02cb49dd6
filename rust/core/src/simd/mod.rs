//! Vector instructions, selected at run time. All `unsafe` of the crate is in this module.
//!
//! A kernel is written once, generic over [`Isa`], on [`Lanes`], [`Bytes`] or plain loops.
//! [`dispatch!`](crate::dispatch) compiles it for each instruction set and runs the best copy.
//! Only what is inlined into [`Isa::run`] gets the instructions, so mark the closure and all that
//! it calls `#[inline(always)]`.
#![allow(unsafe_code)]

use std::sync::OnceLock;

mod bit_instructions;
mod bit_packer;
mod bytes;
mod lanes;
#[cfg(target_arch = "x86_64")]
mod x86;
#[cfg(target_arch = "x86_64")]
mod x86_bytes;
#[cfg(target_arch = "x86_64")]
mod x86_lanes;

pub use bit_instructions::BitInstructions;
pub use bit_packer::BitPacker;
pub use bytes::{BYTE_LANES, ByteArray, Bytes, NO_INDEX, NibbleTable};
pub use lanes::{LANES, Lanes};
#[cfg(target_arch = "x86_64")]
pub use x86::{Avx2, Avx512, Ssse3};

/// An instruction set. Holding a value proves that the CPU has it.
pub trait Isa: Copy + Send + Sync + 'static {
    type Lanes: Lanes;
    type Bytes: Bytes;

    /// Runs `kernel`, compiled for this instruction set.
    fn run<T>(self, kernel: impl FnOnce() -> T) -> T;

    fn load(self, words: &[u64; LANES]) -> Self::Lanes;

    /// Returns a vector with `word` in every lane.
    fn splat(self, word: u64) -> Self::Lanes;

    fn load_bytes(self, bytes: &ByteArray) -> Self::Bytes;

    /// Returns a vector with `byte` in every lane.
    #[inline(always)]
    fn splat_byte(self, byte: u8) -> Self::Bytes {
        self.load_bytes(&ByteArray([[byte; 16]; 2]))
    }

    /// Returns an instruction set with a faster [`Bytes::look_up`], if the CPU has one.
    #[inline(always)]
    fn upgrade_for_lookups(self) -> Option<impl Isa> {
        None::<Self>
    }

    /// Returns `pext` and `pdep`, if they are fast.
    fn get_bit_instructions(self) -> Option<BitInstructions>;
}

/// The baseline instructions of the platform: SSE2 on x86-64, NEON on Arm.
#[derive(Debug, Clone, Copy)]
pub struct Portable;

impl bytes::Shuffle for Portable {
    // On x86-64 this is a scalar loop, which only a CPU without SSSE3 runs.
    #[cfg_attr(target_arch = "x86_64", inline(never))]
    #[cfg_attr(not(target_arch = "x86_64"), inline(always))]
    fn shuffle(self, table: wide::u8x16, indices: wide::u8x16) -> wide::u8x16 {
        table.shuffle(indices)
    }
}

impl Isa for Portable {
    type Lanes = lanes::PortableLanes;
    type Bytes = bytes::PortableBytes<Self>;

    #[inline(always)]
    fn load(self, words: &[u64; LANES]) -> Self::Lanes {
        lanes::PortableLanes(*words)
    }

    #[inline(always)]
    fn splat(self, word: u64) -> Self::Lanes {
        lanes::PortableLanes([word; LANES])
    }

    #[inline(always)]
    fn load_bytes(self, bytes: &ByteArray) -> Self::Bytes {
        bytes::PortableBytes(bytemuck::cast(*bytes), self)
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn upgrade_for_lookups(self) -> Option<impl Isa> {
        Ssse3::new()
    }

    #[inline(always)]
    fn get_bit_instructions(self) -> Option<BitInstructions> {
        None
    }

    #[inline(always)]
    fn run<T>(self, kernel: impl FnOnce() -> T) -> T {
        kernel()
    }
}

/// An instruction set that the CPU supports, selected at run time.
#[derive(Debug, Clone, Copy)]
pub enum Level {
    Portable(Portable),
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(Avx512),
}

impl Level {
    /// The values of `TESTORS_SIMD`, in ascending order of capability.
    pub const NAMES: [&str; 3] = ["portable", "avx2", "avx512"];

    /// Returns the levels that this CPU has, in the order of [`NAMES`](Self::NAMES).
    pub fn available() -> Vec<Self> {
        let levels = std::iter::once(Self::Portable(Portable));
        #[cfg(target_arch = "x86_64")]
        let levels = levels.chain(Avx2::new().map(Self::Avx2));
        #[cfg(target_arch = "x86_64")]
        let levels = levels.chain(Avx512::new().map(Self::Avx512));
        levels.collect()
    }

    /// Returns the best supported level that `TESTORS_SIMD` allows. The variable is read once.
    pub fn best() -> crate::Result<Self> {
        static BEST: OnceLock<crate::Result<Level>> = OnceLock::new();
        BEST.get_or_init(|| Self::limit_to(&std::env::var("TESTORS_SIMD").unwrap_or_default()))
            .clone()
    }

    /// Like [`best`](Self::best), for infallible code. The search reports an invalid `TESTORS_SIMD`.
    pub(crate) fn best_or_portable() -> Self {
        Self::best().unwrap_or(Self::Portable(Portable))
    }

    /// Returns the best available level up to `max_name`. An empty name sets no limit.
    fn limit_to(max_name: &str) -> crate::Result<Self> {
        let levels = Self::available();
        match Self::NAMES.iter().position(|&name| name == max_name) {
            Some(index) => Ok(levels[index.min(levels.len() - 1)]),
            None if max_name.is_empty() => Ok(levels[levels.len() - 1]),
            None => Err(crate::Error::Input(format!(
                "TESTORS_SIMD is {max_name:?}, and must be one of {}",
                Self::NAMES.join(", ")
            ))),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Portable(_) => Self::NAMES[0],
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => Self::NAMES[1],
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => Self::NAMES[2],
        }
    }
}

/// Evaluates `body`, compiled for the instruction set of `level`, with `isa` bound to its [`Isa`].
#[macro_export]
macro_rules! dispatch {
    ($level:expr, $isa:ident => $body:expr) => {
        match $level {
            $crate::simd::Level::Portable($isa) => $crate::dispatch!(@run $isa, $body),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Level::Avx2($isa) => $crate::dispatch!(@run $isa, $body),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Level::Avx512($isa) => $crate::dispatch!(@run $isa, $body),
        }
    };
    (@run $isa:ident, $body:expr) => {
        $crate::simd::Isa::run($isa, #[inline(always)] || $body)
    };
}
