//! Seeded property tests that hold the fast paths to the plain rules.
//!
//! `PUZ_SEEDS=1000..50000 cargo test --lib properties` runs other seeds than the usual ones.

mod audit;
mod constructs;
mod engine;
mod families;
mod fuzz;
mod machines;
mod printing;
mod random_spec;
mod reference;
mod shoves;
mod warnings;

use std::ops::Range;

use fastrand::Rng;

/// Calls a property with a generator for each seed.
fn for_seeds(usual: Range<u64>, mut property: impl FnMut(&mut Rng) + Send) {
    let chosen = std::env::var("PUZ_SEEDS").ok().map(|range| {
        let (first, end) = range.split_once("..").expect("PUZ_SEEDS is like 0..1000");
        first.parse().unwrap()..end.parse().unwrap()
    });
    crate::host::threads::with_deep_stack(|| {
        chosen.unwrap_or(usual).for_each(|seed| property(&mut Rng::with_seed(seed)))
    });
}

/// How often a property must meet each case is known for its usual seeds only.
fn are_seeds_usual() -> bool {
    std::env::var_os("PUZ_SEEDS").is_none()
}

fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

fn chance(random: &mut Rng, percent: u32) -> bool {
    random.u32(..100) < percent
}
