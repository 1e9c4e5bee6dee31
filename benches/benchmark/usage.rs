//! What a process has used, from `/proc`.

/// `/proc` counts CPU time in hundredths of a second on every architecture.
const MICROS_A_TICK: f64 = 10_000.0;

/// User and system time of all its threads, in microseconds.
pub fn cpu(pid: u32) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    let after_name = stat.rsplit(") ").next().unwrap().split(' ');
    after_name
        .skip(11)
        .take(2)
        .map(|ticks| ticks.parse::<f64>().unwrap())
        .sum::<f64>()
        * MICROS_A_TICK
}

/// Resident memory in MiB.
pub fn memory(pid: u32) -> f64 {
    status(pid, "VmRSS:").unwrap()
}

/// The part of [`memory`] that is not pages of the program's file, which the kernel may drop.
pub fn heap(pid: u32) -> f64 {
    status(pid, "RssAnon:").unwrap()
}

/// The most resident memory so far, in MiB. `None` once it has exited.
pub fn peak_memory(pid: u32) -> Option<f64> {
    status(pid, "VmHWM:")
}

fn status(pid: u32, key: &str) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let kib = status
        .lines()
        .find_map(|line| line.strip_prefix(key))?
        .split_whitespace()
        .next()?;
    Some(kib.parse::<f64>().ok()? / 1024.0)
}
