//! Answers that stay current.
//!
//! Each is asked for again after the user's own commands, and every few seconds while it is in view. That needs no
//! connection of its own, goes through any proxy, and tells a user of nothing that they may not see.

use std::rc::Rc;
use std::sync::Arc;

use gloo::timers::future::TimeoutFuture;
use js_sys::Date;
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::backend::{Answer, Failure, Later};
use super::controls::anew;
use super::{Console, states};
use crate::widgets::{dynamic, effect};

const PAUSE_MILLISECONDS: f64 = 2_000.0;
/// A slow question is asked less often: the pause is at least this many times what it took.
const RESTRAINT: f64 = 10.0;
const LONGEST_PAUSE_MILLISECONDS: f64 = 60_000.0;

pub struct Live<T: 'static> {
    console: Console,
    latest: RwSignal<Option<Answer<Arc<T>>>>,
}

impl<T> Clone for Live<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Live<T> {}

/// Asks, and gives what shows the answer.
type Ask = Rc<dyn Fn() -> Later<Box<dyn FnOnce()>>>;

impl Console {
    /// The signals that `ask` reads make it ask again. Its future may outlive the view, so that must read none.
    pub fn live<T, F>(self, ask: impl Fn() -> F + 'static) -> Live<T>
    where
        T: PartialEq + Send + Sync + 'static,
        F: Future<Output = Answer<T>> + 'static,
    {
        self.live_in_steps(move |_| ask())
    }

    /// Like [`Self::live`], for a question that may [`show`](Live::show) what it has so far.
    pub fn live_in_steps<T, F>(self, ask: impl Fn(Live<T>) -> F + 'static) -> Live<T>
    where
        T: PartialEq + Send + Sync + 'static,
        F: Future<Output = Answer<T>> + 'static,
    {
        let live = Live {
            console: self,
            latest: RwSignal::new(None),
        };
        self.keep_asking(Rc::new(move || {
            let answer = ask(live);
            Box::pin(async move {
                let answer = answer.await;
                Box::new(move || live.show(answer)) as Box<dyn FnOnce()>
            })
        }));
        live
    }

    /// An answer that does not change. After a failure it is asked for again with each refresh.
    pub fn once<T, F>(self, ask: impl Fn() -> F + 'static) -> Live<T>
    where
        T: Send + Sync + 'static,
        F: Future<Output = Answer<T>> + 'static,
    {
        let latest = RwSignal::new(None::<Answer<Arc<T>>>);
        let is_missing = move || latest.try_with_untracked(|it| !matches!(it, Some(Ok(_))));
        effect(move || {
            if is_missing() == Some(true) {
                self.changes.track();
                let answer = untrack(&ask);
                let showing: Later<()> = Box::pin(async move {
                    let answer = answer.await.map(Arc::new);
                    if is_missing() == Some(true) {
                        latest.set(Some(answer));
                    }
                });
                spawn_local(showing);
            }
        });
        Live {
            console: self,
            latest,
        }
    }

    fn keep_asking(self, ask: Ask) {
        let turn = StoredValue::new(0_u64);
        effect(move || {
            self.changes.track();
            turn.update_value(|turn| *turn += 1);
            let (own, ask, mut question) = (Some(turn.get_value()), ask.clone(), ask());
            let is_current = move || turn.try_get_value() == own;
            spawn_local(async move {
                loop {
                    let asked_at = Date::now();
                    let show = question.await;
                    if !is_current() {
                        return;
                    }
                    show();
                    let mut pause = (Date::now() - asked_at) * RESTRAINT;
                    loop {
                        let millis = pause.clamp(PAUSE_MILLISECONDS, LONGEST_PAUSE_MILLISECONDS);
                        TimeoutFuture::new(millis as u32).await;
                        if !is_current() {
                            return;
                        } else if self.is_watched() {
                            break;
                        }
                        pause = 0.0;
                    }
                    question = untrack(|| ask());
                }
            });
        });
    }

    /// Makes every live answer be asked for again.
    pub fn refresh(self) {
        self.changes.notify();
    }
}

impl<T: PartialEq + Send + Sync> Live<T> {
    pub fn show(self, answer: Answer<T>) {
        let answer = answer.map(Arc::new);
        // The shell says so when the connection or the session is lost, and the last answer stays.
        let is_lost = matches!(answer, Err(Failure::Unreachable | Failure::SignedOut));
        let is_news = |last: &Answer<_>| *last != answer && !(is_lost && last.is_ok());
        if self.latest.read_untracked().as_ref().is_none_or(is_news) {
            self.latest.set(Some(answer));
        }
    }
}

impl<T: Send + Sync> Live<T> {
    /// The answer or the failure, once there is one. It is tracked.
    pub fn answer(self) -> Option<Answer<Arc<T>>> {
        self.latest.try_get().flatten()
    }

    pub fn get(self) -> Option<Arc<T>> {
        self.answer()?.ok()
    }

    /// The loading state, the failure, or a view that is drawn again whenever the answer changes.
    pub fn view(self, render: impl Fn(&T) -> AnyView + Send + Sync + 'static) -> AnyView {
        dynamic(move || match self.answer() {
            None => states::loading(),
            Some(Err(failure)) => states::failed(self.console, &failure),
            Some(Ok(value)) => render(&value),
        })
    }

    /// Like [`Self::view`], but made once from the first answer, so that what is typed into it stays.
    pub fn view_once(self, render: impl Fn(Arc<T>) -> AnyView + Send + Sync + 'static) -> AnyView {
        let state = Memo::new(move |_| self.answer().map(Result::err));
        anew(state, move |state| match (state, self.get()) {
            (Some(Some(failure)), _) => states::failed(self.console, failure),
            (Some(None), Some(value)) => render(value),
            _ => states::loading(),
        })
    }
}
