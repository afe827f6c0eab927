//! Running a test in a process that the system ends if it takes too much.

use std::process::Command;
use std::time::Duration;
use std::{env, fs, thread};

use rlimit::Resource;

const MEMORY_BYTES: u64 = 4 << 30;
const PROCESSOR_SECONDS: u64 = 120;
const MARK: &str = "TABANE_CAPPED";
const FIGURES: &str = "measured: ";

/// Of this thread. Unlike the clock, it does not count the time that other programs take.
pub fn processor_time() -> Duration {
    // The system brings the figure up to date when a thread gives way.
    thread::sleep(Duration::from_micros(1));
    let figures = fs::read_to_string("/proc/thread-self/schedstat").unwrap();
    Duration::from_nanos(figures.split(' ').next().unwrap().parse().unwrap())
}

pub fn peak_kilobytes() -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let after = status.split_once("VmHWM:").unwrap().1;
    after.split_whitespace().next().unwrap().parse().unwrap()
}

pub fn report(figures: String) {
    println!("{FIGURES}{figures}");
}

pub fn run(test: fn()) {
    if env::var_os(MARK).is_some() {
        Resource::DATA.set(MEMORY_BYTES, MEMORY_BYTES).unwrap();
        let seconds = PROCESSOR_SECONDS;
        Resource::CPU.set(seconds, seconds).unwrap();
        tabane_bpel::install();
        test();
        let (time, megabytes) = (processor_time(), peak_kilobytes() / 1000);
        return report(format!("{time:.1?} and {megabytes} MB in all"));
    }
    let name = thread::current().name().unwrap().to_owned();
    let child = Command::new(env::current_exe().unwrap())
        .args([&name, "--exact", "--include-ignored", "--nocapture"])
        .env(MARK, "1")
        .output()
        .unwrap();
    let [output, errors] = [child.stdout, child.stderr].map(|it| String::from_utf8(it).unwrap());
    let figures = output.lines().filter_map(|it| it.split_once(FIGURES));
    let figures: Vec<_> = figures.map(|it| it.1).collect();
    print!("{}: ", figures.join("; "));
    assert!(child.status.success(), "{}\n{errors}", child.status);
    assert!(!figures.is_empty(), "the test did not run");
}
