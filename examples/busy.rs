//! A counter must be opened again if the PMU was busy, and must report an error that stays.
//!
//!     rustc --test busy.rs && perfsim run --counts fixed --inject perf_event_open:error=EBUSY:when=1..2 -- ./busy

use std::fs::{self, File};
use std::io::{Error, Read, Result};
use std::os::raw::c_long;
use std::os::unix::io::FromRawFd;

const SYS_PERF_EVENT_OPEN: c_long = 298; // on x86-64
const EBUSY: i32 = 16;

extern "C" {
    fn syscall(number: c_long, ...) -> c_long;
}

/// The code under test: count this thread's instructions. It also returns how many tries that took.
fn open_counter() -> Result<(File, u32)> {
    let mut attr = [0u64; 16];
    attr[0] = 128 << 32; // PERF_TYPE_HARDWARE, and the attr's size
    attr[1] = 1; // PERF_COUNT_HW_INSTRUCTIONS

    for tries in 1..=3 {
        let fd = unsafe { syscall(SYS_PERF_EVENT_OPEN, attr.as_ptr(), 0i64, -1i64, -1i64, 0i64) };
        if fd >= 0 {
            return Ok((unsafe { File::from_raw_fd(fd as i32) }, tries));
        }
        if Error::last_os_error().raw_os_error() != Some(EBUSY) {
            break;
        }
    }
    Err(Error::last_os_error())
}

#[test]
fn a_busy_pmu_is_tried_again() -> Result<()> {
    let (mut counter, tries) = open_counter()?;
    assert_eq!(tries, 3);

    let mut count = [0; 8];
    fs::write("/sys/kernel/perfsim", "run instructions=5000000000")?;
    counter.read_exact(&mut count)?;
    assert_eq!(u64::from_ne_bytes(count) / 1_000_000_000, 5); // the rest is this test's own

    fs::write("/sys/kernel/perfsim", "inject perf_event_open:error=EBUSY")?;
    assert_eq!(open_counter().unwrap_err().raw_os_error(), Some(EBUSY));
    Ok(())
}
