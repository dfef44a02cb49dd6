//! Finds the matching pairs among many objects, a block of bits at a time.
//!
//! Object `a` matches `b` on a feature if `code(b) <= last_match(a)` and `last_match(b) >=
//! code(a)`. Each condition is a constraint of the form `key(b) <= limit(a)`. With the objects `b`
//! of a block sorted by key and the objects `a` sorted by limit, one merge yields, for each `a`,
//! the bit set of all `b` that satisfy the constraint. The matches are the intersection of those.
//!
//! Blocks hold nearby objects, so most constraints hold for all pairs of two blocks, or for none.

use std::borrow::Cow;

use itertools::Itertools;

use super::Feature;
use super::bit_planes::BitPlanes;
use super::groups::Member;
use crate::{Control, Result, bitset, dispatch};

/// The number of objects in a block.
pub const BLOCK_SIZE: usize = 1024;
/// The number of features that become constraints. Pairs that pass those are checked one by one.
const MAX_CONSTRAINED_FEATURES: usize = 16;
/// The largest number of objects for which sorting costs more than checking each pair.
pub const MAX_PAIRWISE_OBJECTS: usize = 24;

/// A set of the objects of a block.
pub type BlockSet = [u64; BLOCK_SIZE / 64];

/// Keeps only the pairs in which at least one object has a code of at least `min_code`.
#[derive(Clone, Copy)]
pub struct CodeFilter<'a> {
    pub feature: &'a Feature<'a>,
    pub min_code: u32,
}

impl CodeFilter<'_> {
    /// Returns whether the code of `member` in the feature is at least `min_code`.
    fn accepts(&self, member: &Member) -> bool {
        self.feature.codes.get(member.object) >= self.min_code
    }
}

/// The keys and the limits of a block, each with its index in the block, in ascending order.
struct Constraint {
    keys: Vec<(u32, u16)>,
    limits: Vec<(u32, u16)>,
}

impl Constraint {
    fn new(block: &[Member], key: impl Fn(&Member) -> u32, limit: impl Fn(&Member) -> u32) -> Self {
        /// Returns each of `values` with its original index, sorted by value.
        fn sort_values(values: impl Iterator<Item = u32>) -> Vec<(u32, u16)> {
            let mut entries: Vec<_> = values.zip(0..).collect();
            entries.sort_unstable_by_key(|&(value, _)| value);
            entries
        }
        Self {
            keys: sort_values(block.iter().map(key)),
            limits: sort_values(block.iter().map(limit)),
        }
    }

    /// Returns whether all pairs of this block and `seconds` satisfy the constraint.
    fn is_always_satisfied(&self, seconds: &Self) -> bool {
        seconds.keys[seconds.keys.len() - 1].0 <= self.limits[0].0
    }

    /// Returns whether no such pair does.
    fn is_never_satisfied(&self, seconds: &Self) -> bool {
        seconds.keys[0].0 > self.limits[self.limits.len() - 1].0
    }

    /// Removes from `matches` the pairs of this block and `seconds` that violate the constraint.
    #[inline(always)]
    fn apply(&self, seconds: &Self, matches: &mut [BlockSet]) {
        let (mut satisfied, mut keys) = (BlockSet::default(), seconds.keys.iter().peekable());
        for &(limit, first) in &self.limits {
            while let Some(&(_, second)) = keys.next_if(|&&(key, _)| key <= limit) {
                bitset::insert(&mut satisfied, second.into());
            }
            bitset::intersect_with(&mut matches[usize::from(first)], &satisfied);
        }
    }
}

/// The pairs of some objects that match on every feature, the first in a lower class.
pub struct MatchMatrix<'a> {
    planes: &'a BitPlanes<'a>,
    members: Cow<'a, [Member]>,
    filters: &'a [CodeFilter<'a>],
    /// The constraints of each block, or none if there are few objects.
    constraints: Vec<Vec<Constraint>>,
    /// Whether the constraints decide every pair.
    is_fully_constrained: bool,
}

impl<'a> MatchMatrix<'a> {
    /// `members` are sorted by class, and match on every feature that is not in `features`.
    pub fn new(
        planes: &'a BitPlanes,
        members: &'a [Member],
        features: &[&Feature],
        filters: &'a [CodeFilter],
        control: &Control,
    ) -> Result<Self> {
        let constrained = &features[..features.len().min(MAX_CONSTRAINED_FEATURES)];
        let (mut members, mut constraints) = (Cow::from(members), Vec::new());
        if members.len() > BLOCK_SIZE {
            cluster_members(members.to_mut(), constrained, 0);
        }
        if members.len() > MAX_PAIRWISE_OBJECTS {
            for block in members.chunks(BLOCK_SIZE) {
                control.check()?;
                constraints.push(build_constraints(block, constrained, filters));
            }
        }
        let is_fully_constrained = constrained.len() == features.len()
            && features.iter().all(|feature| feature.mismatch_table.is_none());
        Ok(Self { planes, members, filters, constraints, is_fully_constrained })
    }

    pub fn block_count(&self) -> usize {
        self.members.len().div_ceil(BLOCK_SIZE)
    }

    pub fn get_block(&self, block: usize) -> &[Member] {
        &self.members[block * BLOCK_SIZE..self.members.len().min((block + 1) * BLOCK_SIZE)]
    }

    /// Sets `matches` to the objects of block `second` that each object of block `first` matches.
    ///
    /// It may be left empty if no pair matches.
    pub fn compute_matches(&self, first: usize, second: usize, matches: &mut Vec<BlockSet>) {
        let (firsts, seconds) = (self.get_block(first), self.get_block(second));
        matches.clear();
        if firsts[0].class == seconds[seconds.len() - 1].class {
            return;
        }
        if self.constraints.is_empty() {
            let select = |a: &Member| {
                let mut set = BlockSet::default();
                let is_candidate = |b: &Member| {
                    a.class < b.class && self.filters.iter().all(|f| f.accepts(a) || f.accepts(b))
                };
                seconds.iter().positions(is_candidate).for_each(|b| bitset::insert(&mut set, b));
                set
            };
            matches.extend(firsts.iter().map(select));
            return self.remove_mismatches(firsts, seconds, matches);
        }
        let constraints = self.constraints[first].iter().zip(&self.constraints[second]);
        if constraints.clone().any(|(a, b)| a.is_never_satisfied(b)) {
            return;
        }
        let mut all_seconds = BlockSet::default();
        bitset::fill_prefix(&mut all_seconds, seconds.len());
        matches.resize(firsts.len(), all_seconds);
        dispatch!(self.planes.level, _isa => {
            for (a, b) in constraints.filter(|(a, b)| !a.is_always_satisfied(b)) {
                a.apply(b, matches);
            }
        });
        if !self.is_fully_constrained {
            self.remove_mismatches(firsts, seconds, matches);
        }
    }

    /// Clears bit `j` of `matches[i]` if some feature distinguishes `firsts[i]` and `seconds[j]`.
    fn remove_mismatches(&self, firsts: &[Member], seconds: &[Member], matches: &mut [BlockSet]) {
        let mut row = bitset::empty(self.planes.features.len());
        for (first, set) in firsts.iter().zip(matches) {
            for index in bitset::iter_set_bits(&set.clone()) {
                if !self.planes.are_confused(first.object, seconds[index].object, &mut row) {
                    bitset::remove(set, index);
                }
            }
        }
    }
}

/// Orders the `members` of each class as the leaves of a k-d tree, each of which is one block.
fn cluster_members(members: &mut [Member], features: &[&Feature], depth: usize) {
    if members.len() <= BLOCK_SIZE || features.is_empty() {
        return;
    }
    let middle = (members.len() / 2).next_multiple_of(BLOCK_SIZE);
    let is_one_class = members[0].class == members[members.len() - 1].class;
    if is_one_class {
        let codes = &features[depth % features.len()].codes;
        members
            .select_nth_unstable_by_key(middle, |member| (codes.get(member.object), member.object));
    }
    let (low, high) = members.split_at_mut(middle);
    for half in [low, high] {
        cluster_members(half, features, depth + usize::from(is_one_class));
    }
}

/// A bitwise negation turns a constraint `x(b) >= y(a)` into the form `key(b) <= limit(a)`.
fn build_constraints(
    block: &[Member],
    features: &[&Feature],
    filters: &[CodeFilter],
) -> Vec<Constraint> {
    let mut constraints = vec![Constraint::new(block, |b| !b.class, |a| !(a.class + 1))];
    for filter in filters {
        let (key, limit) =
            (|b: &_| u32::from(!filter.accepts(b)), |a: &_| filter.accepts(a).into());
        constraints.push(Constraint::new(block, key, limit));
    }
    for feature in features {
        let code = |member: &Member| feature.codes.get(member.object);
        let last_match = |member: &Member| {
            feature.last_match.as_ref().map_or(code(member), |last| last[code(member) as usize])
        };
        constraints.push(Constraint::new(block, code, last_match));
        constraints.push(Constraint::new(block, |b| !last_match(b), |a| !code(a)));
    }
    constraints
}
