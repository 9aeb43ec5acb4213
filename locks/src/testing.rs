//! What the crate's own tests share.
//!
//! Set `MKIT_LOCKS_LONG` for more faults and more seeds, and pass `--nocapture` for the counts.

use proptest::strategy::{BoxedStrategy, Strategy};
use proptest::test_runner::{Config, RngSeed};

pub(crate) fn is_long() -> bool {
    std::env::var_os("MKIT_LOCKS_LONG").is_some()
}

/// Makes a property test try the same cases on every run.
pub(crate) fn seeded() -> Config {
    let cases = if is_long() { 4096 } else { 256 };
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Texts that match `pattern`. A bare pattern would be compiled again for every case.
pub(crate) fn matching(pattern: &str) -> BoxedStrategy<String> {
    proptest::string::string_regex(pattern).expect("a valid pattern").boxed()
}
