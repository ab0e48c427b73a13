//! Decides when to free memory that only an earlier, larger write needed.

/// The initial number of consecutive small writes after which memory is freed.
const SHRINK_DELAY_WRITES: u32 = 1000;
/// A large write that recurs after more small writes than this is not part of every frame.
const MAX_WRITES_PER_FRAME: u32 = 100_000;
/// Less memory than this is never freed.
const MIN_SHRINK_BYTES: usize = 64 << 10;

/// Tracks the sizes of recent writes. A write is small if it is under a quarter of `peak_size`.
#[derive(Default)]
pub(crate) struct ShrinkPolicy {
    peak_size: usize,
    /// The number of small writes since the last large one, and the largest of them.
    small_write_count: u32,
    max_small_size: usize,
    /// The peak size before the last shrink, and the number of small writes since it was needed.
    last_shrink: Option<(usize, u32)>,
    /// The longest run of small writes that was followed by a large one again. The delay is at
    /// least twice this, so that a frame with one large write does not reallocate each time.
    observed_period: u32,
}

impl ShrinkPolicy {
    /// Records a write of `size` bytes. If it is time to shrink, returns the size to shrink to.
    #[inline]
    pub(crate) fn record_write(&mut self, size: usize) -> Option<usize> {
        if let Some((old_peak_size, write_count)) = self.last_shrink.take() {
            if size >= old_peak_size / 4 {
                self.observed_period = write_count;
            } else if write_count < MAX_WRITES_PER_FRAME {
                self.last_shrink = Some((old_peak_size, write_count + 1));
            }
        }
        if size >= self.peak_size / 4 || self.peak_size < MIN_SHRINK_BYTES {
            self.reset(self.peak_size.max(size));
            return None;
        }
        self.small_write_count += 1;
        self.max_small_size = self.max_small_size.max(size);
        if self.small_write_count < SHRINK_DELAY_WRITES.max(self.observed_period * 2) {
            return None;
        }
        self.last_shrink = self.last_shrink.or(Some((self.peak_size, self.small_write_count)));
        self.reset(self.max_small_size);
        Some(self.peak_size)
    }

    /// Records memory that was allocated for a write, which may still fail or turn out smaller.
    pub(super) fn record_allocation(&mut self, size: usize) {
        self.peak_size = self.peak_size.max(size);
    }

    fn reset(&mut self, peak_size: usize) {
        self.peak_size = peak_size;
        self.small_write_count = 0;
        self.max_small_size = 0;
    }
}

#[test]
fn shrinks_once_and_then_not_between_periodic_large_writes() {
    let mut policy = ShrinkPolicy::default();
    let mut run_frame = |small_write_count| {
        assert_eq!(policy.record_write(200 << 20), None);
        let writes = 1..=small_write_count;
        Vec::from_iter(writes.filter_map(|write| Some((write, policy.record_write(write % 90)?))))
    };
    assert_eq!(run_frame(999), []);
    assert_eq!(run_frame(5000), [(1000, 89)]);
    assert_eq!([run_frame(5000), run_frame(7000), run_frame(5000)].concat(), []);
    assert_eq!(run_frame(500_000), [(10_000, 89)]);
    assert_eq!(run_frame(500_000), [(10_000, 89)]);
}
