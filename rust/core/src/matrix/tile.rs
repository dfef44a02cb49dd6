//! The transposition of a tile of 64 by 64 bits, by swapping the quarters of ever smaller squares.

#[inline(always)]
pub fn transpose_tile(tile: &mut [u64; 64]) {
    swap_blocks::<32>(tile);
    swap_blocks::<16>(tile);
    swap_blocks::<8>(tile);
    swap_blocks::<4>(tile);
    swap_blocks::<2>(tile);
    swap_blocks::<1>(tile);
}

/// Swaps the off-diagonal blocks of `SIZE` by `SIZE` bits in each square of twice that size.
#[inline(always)]
fn swap_blocks<const SIZE: usize>(rows: &mut [u64]) {
    let low_bits = u64::MAX / ((1 << SIZE) + 1);
    for pair in rows.chunks_exact_mut(2 * SIZE) {
        let (upper, lower) = pair.split_at_mut(SIZE);
        for (upper, lower) in upper.iter_mut().zip(lower) {
            let difference = (*upper >> SIZE ^ *lower) & low_bits;
            *upper ^= difference << SIZE;
            *lower ^= difference;
        }
    }
}
