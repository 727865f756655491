//! Limits the work that grows with the size of the program's data.
//!
//! The first times that each place in the program is reached are always paid for, up to a size. After
//! that, bytes are earned with the time that passes, so a long run stays nearly as fast as it was.

#![forbid(unsafe_code)]

use ocl_loader_model::Site;
use ocl_loader_process::sharing::now;
use rustc_hash::FxHashMap;

const FREE_TIMES: u32 = 4;
const FREE_SIZE: u64 = 1 << 20;
/// It starts with this, and saves no more.
const MOST_SAVED: u64 = 32 << 20;
/// 20 MB a second, which takes about a hundredth of that second to compare.
const NANOSECONDS_A_BYTE: u64 = 50;

/// A site, and two numbers that tell apart what happens there.
type Place = (Site, u32, u32);

#[derive(Default)]
pub struct Allowance {
    times: FxHashMap<Place, u32>,
    /// When all that has been spent will have been earned.
    paid_at: u64,
}

impl Allowance {
    /// How many of the wanted bytes may be looked at. After the free times, that is all or none.
    pub fn take(&mut self, place: Place, wanted: u64) -> u64 {
        let (times, now) = (self.times.entry(place).or_default(), now());
        let debt = self.paid_at.saturating_sub(now) / NANOSECONDS_A_BYTE;
        let saved = MOST_SAVED.saturating_sub(debt);
        *times = times.saturating_add(1);
        let granted = match *times <= FREE_TIMES {
            true => wanted.min(saved.max(FREE_SIZE)),
            // The rest is kept for places that are yet to come.
            false if wanted + MOST_SAVED * 7 / 8 <= saved => wanted,
            false => 0,
        };
        self.paid_at = self.paid_at.max(now) + granted * NANOSECONDS_A_BYTE;
        granted
    }
}
