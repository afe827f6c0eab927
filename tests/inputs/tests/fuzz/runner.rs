//! Runs the cases of one target, and reports the first seed of each distinct panic.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{Seek, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::rc::Rc;
use std::sync::Once;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};
use std::{fs, thread};

use fastrand::Rng;

const HANG: Duration = Duration::from_secs(120);

thread_local! {
    /// By place. The engine turns a command's panic into an error, so only the hook sees them all.
    static PANICS: RefCell<Option<Vec<(String, String)>>> = const { RefCell::new(None) };
}

pub struct Case {
    pub random: Rng,
    latest: Rc<fs::File>,
}

impl Case {
    /// Notes the input that is about to be read.
    pub fn input<T: AsRef<[u8]>>(&self, input: T) -> T {
        let (mut file, bytes) = (&*self.latest, input.as_ref());
        file.rewind().and_then(|()| file.write_all(bytes)).unwrap();
        file.set_len(bytes.len() as u64).unwrap();
        input
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.random.usize(..items.len())]
    }

    pub fn one_in(&mut self, chances: u8) -> bool {
        self.random.u8(..chances) == 0
    }
}

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|it| it.parse().expect(name))
}

fn note_panics() {
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        PANICS.with_borrow_mut(|noted| match noted {
            Some(noted) => noted.push((
                panic.location().unwrap().to_string(),
                format!("{:.400}", panic.payload_as_str().unwrap_or_default()),
            )),
            None => usual(panic),
        });
    }));
}

/// `target` returns whether its input was accepted.
pub fn run(name: &'static str, short_cases: u64, target: fn(&mut Case) -> bool) {
    static HOOK: Once = Once::new();
    HOOK.call_once(note_panics);
    tabane_bpel::install();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fuzz");
    fs::create_dir_all(&folder).unwrap();
    let (first, seconds) = (setting("FUZZ_SEED").unwrap_or(0), setting("FUZZ_SECONDS"));

    let (beginning, begun) = channel();
    let work = move || {
        let (started, latest) = (Instant::now(), folder.join(name));
        let (mut cases, mut accepted, mut slowest) = (0, 0, (Duration::ZERO, 0));
        let file = Rc::new(fs::File::create(&latest).unwrap());
        let mut failures = BTreeMap::new();
        while seconds.map_or(cases < short_cases, |it| started.elapsed().as_secs() < it) {
            let (seed, began) = (first + cases, Instant::now());
            beginning.send(seed).unwrap();
            let mut case = Case {
                random: Rng::with_seed(seed),
                latest: file.clone(),
            };
            PANICS.set(Some(Vec::new()));
            let outcome = catch_unwind(AssertUnwindSafe(|| target(&mut case)));
            for (place, message) in PANICS.take().unwrap() {
                failures.entry(place).or_insert_with(|| {
                    let kept = folder.join(format!("{name}-{seed}"));
                    let _ = fs::copy(&latest, &kept);
                    format!("seed {seed}, {}: {message}", kept.display())
                });
            }
            cases += 1;
            accepted += u64::from(outcome.unwrap_or_default());
            slowest = slowest.max((began.elapsed(), seed));
        }
        let (time, seed) = slowest;
        println!(
            "{name}: {cases} cases, {accepted} accepted; the slowest, seed {seed}, took {time:.1?}"
        );
        assert!(failures.is_empty(), "{failures:#?}");
        assert!(
            0 < accepted && accepted < cases,
            "the cases do not reach both outcomes"
        );
    };
    let worker = thread::Builder::new().name(name.into());
    let worker = worker.spawn(work).unwrap();
    let mut seed = first;
    loop {
        match begun.recv_timeout(HANG) {
            Ok(next) => seed = next,
            Err(RecvTimeoutError::Timeout) => panic!("seed {seed} hangs"),
            Err(RecvTimeoutError::Disconnected) => break assert!(worker.join().is_ok()),
        }
    }
}
