//! One run. At each step something is asked, goes a little further, or goes wrong.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

use fastrand::Rng;
use futures_util::future::LocalBoxFuture;
use tabane_runtime::instances::{SuspendInstance, TerminateInstance};
use tabane_runtime::{Caller, Engine, Environment, ErrorCode, Options, Result, Timestamp};

use crate::database::{Connection, Database, Flaw, finish};
use crate::host::Host;
use crate::invariants::Auditor;
use crate::ledger::Promise;
use crate::processes::{Processes, TOPICS};
use crate::requests::Request;

const REQUESTS: usize = 28;
const START: i64 = 1_893_456_000_000;
const MINUTE: i64 = 60_000;
/// On the smallest budget, one instance of nested repetitions takes thousands.
const MOST_TICKS: usize = 100_000;

/// What the schedules have done.
#[derive(Debug, Default, PartialEq)]
pub struct Tally {
    pub counts: BTreeMap<&'static str, u64>,
    /// Of what their stores held in the end.
    digest: u64,
}

impl Tally {
    /// A run that has none of one of these has stopped testing something.
    pub const EXPECTED: [&str; 12] = [
        "clock jumps",
        "completed batches",
        "completions",
        "conflicts",
        "crashes",
        "duplicates",
        "failed commits",
        "late commits",
        "lost answers",
        "members taken out",
        "messages",
        "migrations",
    ];
}

#[derive(Clone)]
struct Server {
    engine: Engine,
    host: Arc<Host>,
    connection: Arc<Connection>,
}

struct Flight {
    request: Request,
    server: Server,
    attempt: LocalBoxFuture<'static, Result<Promise>>,
}

pub struct Schedule {
    random: Rng,
    auditor: Auditor,
    servers: Vec<Server>,
    flights: Vec<Flight>,
    sent: Vec<Request>,
    happened: Vec<&'static str>,
}

fn open(database: &Arc<Mutex<Database>>, millis: i64, is_direct: bool, random: &mut Rng) -> Server {
    let host = Arc::new(Host {
        millis: millis.into(),
        seed: random.u64(..),
        topics: Vec::from_iter((!is_direct && random.bool()).then(|| TOPICS[0].into())),
        assigned: Mutex::default(),
    });
    let connection = Arc::new(Connection {
        database: database.clone(),
        is_direct,
        is_cut: false.into(),
    });
    // A small budget leaves instances in the middle of a step.
    let budget = random.choice([4, 20, 10_000, 10_000]).unwrap();
    let options = Options {
        budget,
        concurrent_jobs: random.usize(1..4),
        ..Options::default()
    };
    let mut attempts = std::iter::repeat_with(|| {
        finish(Engine::open(
            connection.clone(),
            host.clone(),
            options.clone(),
        ))
    });
    let engine = attempts.find_map(Result::ok).unwrap();
    Server {
        engine,
        host,
        connection,
    }
}

impl Schedule {
    pub fn new(seed: u64, processes: &Processes, flaw: Option<Flaw>) -> Self {
        let mut random = Rng::with_seed(seed);
        let database = Arc::new(Mutex::new(Database::new(random.fork())));
        let direct = open(&database, START, true, &mut random).engine;
        for deploy in &processes.deploys {
            let mut deploy = deploy.clone();
            deploy.always_new = true;
            finish(direct.execute(&Caller::default(), deploy)).unwrap();
        }
        let servers = (0..random.u8(1..=3))
            .map(|_| open(&database, START, false, &mut random))
            .collect();
        {
            let mut database = database.lock().unwrap();
            (database.odds, database.flaw) = (Some(random.u32(5..40)), flaw);
        }
        Self {
            random,
            auditor: Auditor::new(
                direct,
                database,
                Timestamp::from_millis(START),
                processes.keyed_handlers.clone(),
            ),
            servers,
            flights: Vec::new(),
            sent: Vec::new(),
            happened: Vec::new(),
        }
    }

    pub fn run(mut self, tally: &mut Tally) {
        for _ in 0..self.random.u8(2..5) {
            let request = Request::start(self.auditor.ledger.new_token(), &mut self.random);
            self.send_new(request);
        }
        let most_at_once = self.random.usize(1..8);
        while self.sent.len() < REQUESTS {
            self.step(most_at_once);
            self.auditor.check();
        }
        self.wind_down();

        let mut database = self.auditor.database.lock().unwrap();
        for event in database.happened.drain(..).chain(self.happened) {
            *tally.counts.entry(event).or_default() += 1;
        }
        let mut hasher = DefaultHasher::new();
        (tally.digest, database.bytes.contents()).hash(&mut hasher);
        tally.digest = hasher.finish();
    }

    fn step(&mut self, most_at_once: usize) {
        let server = self.random.usize(..self.servers.len());
        match self.random.u16(..400) {
            0 => self.crash(server),
            1..4 => {
                let minutes = self.random.choice([-30, -1, 1, 11, 11, 61]).unwrap();
                self.move_clock(server, minutes * MINUTE);
                self.happened.push("clock jumps");
            }
            4..12 => self.land_late_commit(),
            12..16 => {
                let request = self.random.choice(&self.sent).unwrap().clone();
                self.send(request);
                self.happened.push("duplicates");
            }
            _ if self.flights.len() < most_at_once && self.random.u8(..4) == 0 => {
                let token = self.auditor.ledger.new_token();
                if let Some(request) = Request::random(token, &self.auditor.seen, &mut self.random)
                {
                    self.send_new(request);
                }
            }
            _ => self.poll_one(),
        }
    }

    fn send_new(&mut self, request: Request) {
        self.sent.push(request.clone());
        self.send(request);
    }

    fn send(&mut self, request: Request) {
        let server = self.random.choice(&self.servers).unwrap().clone();
        self.auditor.ledger.attempt(request.token);
        let attempt = (request.send)(server.engine.clone());
        self.flights.push(Flight {
            request,
            server,
            attempt,
        });
    }

    fn poll_one(&mut self) {
        let Some(position) = self.random.choice(0..self.flights.len()) else {
            return;
        };
        let flight = &mut self.flights[position];
        let progress = flight
            .attempt
            .as_mut()
            .poll(&mut Context::from_waker(Waker::noop()));
        self.auditor.check();
        for job in flight.server.host.assigned.lock().unwrap().drain(..) {
            let seen = &self.auditor.seen;
            let is_stored = seen.open.iter().chain(&seen.past).any(|it| it.id == job);
            assert!(is_stored, "the job {job} was handed out before its commit");
        }
        let Poll::Ready(answer) = progress else {
            return;
        };
        let Flight {
            request, server, ..
        } = self.flights.swap_remove(position);
        let is_lost = answer
            .as_ref()
            .is_err_and(|it| it.code == ErrorCode::Storage);
        match answer {
            _ if is_lost || server.connection.is_cut.load(Ordering::Relaxed) => {
                let message = answer
                    .err()
                    .filter(|_| is_lost)
                    .map(|it| it.message.clone());
                assert!(
                    message.as_ref().is_none_or(|it| it.contains("connection")),
                    "{message:?}"
                );
                if self.random.u8(..5) > 0 {
                    self.send(request);
                }
            }
            Ok(promise) => {
                self.auditor.ledger.acknowledge(request.token, promise);
                self.happened.push(request.kind);
            }
            Err(error) => {
                assert!(!error.message.contains("panicked"), "{error}");
                self.auditor.ledger.refuse(request.token);
            }
        }
    }

    fn crash(&mut self, server: usize) {
        let Server {
            connection, host, ..
        } = &self.servers[server];
        connection.is_cut.store(true, Ordering::Relaxed);
        self.servers[server] = open(
            &self.auditor.database,
            host.now().millis(),
            false,
            &mut self.random,
        );
        self.happened.push("crashes");
    }

    fn move_clock(&mut self, server: usize, millis: i64) {
        let host = &self.servers[server].host;
        host.millis.fetch_add(millis, Ordering::Relaxed);
        self.auditor.latest = self.auditor.latest.max(host.now());
    }

    fn land_late_commit(&mut self) {
        let mut database = self.auditor.database.lock().unwrap();
        if let Some(position) = self.random.choice(0..database.late.len()) {
            let commit = database.late.swap_remove(position);
            database.apply(commit);
        }
    }

    fn land_all(&mut self) {
        for _ in 0..1_000_000 {
            if self.flights.is_empty() {
                return;
            }
            self.poll_one();
        }
        panic!("a request is never answered");
    }

    /// With no more faults, the work that is left can be done, and every instance can be ended.
    fn wind_down(&mut self) {
        self.auditor.database.lock().unwrap().odds = None;
        self.land_all();
        while !self.auditor.database.lock().unwrap().late.is_empty() {
            self.land_late_commit();
            self.auditor.check();
        }
        let suspended = self.auditor.running.values().filter(|it| it.suspended);
        for instance in suspended.map(|it| it.id).collect::<Vec<_>>() {
            let token = self.auditor.ledger.new_token();
            self.send(Request::of(
                token,
                "resumptions",
                SuspendInstance {
                    instance,
                    suspended: false,
                },
            ));
        }
        self.catch_up();
        for work in self.auditor.seen.open.clone().iter().take(4) {
            let request =
                Request::complete(self.auditor.ledger.new_token(), work, &mut self.random);
            self.send(request);
        }
        // Terminating a carrier starts a successor.
        for _ in 0..10 {
            for instance in self.auditor.running.keys().copied().collect::<Vec<_>>() {
                let token = self.auditor.ledger.new_token();
                self.send(Request::of(
                    token,
                    "terminations",
                    TerminateInstance {
                        instance,
                        reason: None,
                    },
                ));
            }
            self.catch_up();
            if self.auditor.running.is_empty() {
                break;
            }
        }
        self.auditor.check_nothing_is_left();
    }

    /// Does what is due by the latest of the clocks.
    fn catch_up(&mut self) {
        let now = self.auditor.latest;
        for server in &self.servers {
            server.host.millis.store(now.millis(), Ordering::Relaxed);
        }
        for _ in 0..MOST_TICKS {
            self.land_all();
            if finish(self.auditor.engine.next_due())
                .unwrap()
                .is_none_or(|due| due > now)
            {
                return;
            }
            let token = self.auditor.ledger.new_token();
            self.send(Request::tick(token));
        }
        panic!("the engines never come to rest");
    }
}
