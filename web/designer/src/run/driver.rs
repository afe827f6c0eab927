//! Carries out what the user asks, runs what is due, and keeps the snapshot fresh.

use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;

use gloo::timers::future::TimeoutFuture;
use leptos::prelude::*;
use leptos::task::spawn_local;
use tabane_runtime::{Error, ErrorCode, Result, Timestamp};
use tabane_sim::scenario::Step;
use web_sys::Storage;

use super::Run;
use super::session::{Aim, Session};
use super::snapshot::Snapshot;
use crate::language::t;
use crate::xml::TOOLS;
use crate::{parts, storage};

/// While there is more to do, milliseconds between two snapshots.
const REFRESH: f64 = 200.0;
const STORES_XML: &str = "tabane-runs-have-xml";

pub type Outcome = Pin<Box<dyn Future<Output = Result>>>;

#[derive(Default)]
pub struct Driver {
    session: Option<Rc<Session>>,
    /// A replay's own, which takes the place of the other.
    pub sandbox: Option<Rc<Session>>,
    is_opening: bool,
    /// Runs are kept in this tab alone.
    pub is_in_memory: bool,
    is_pumping: bool,
    /// Something has happened since the pump last looked.
    pub is_stale: bool,
}

impl Run {
    async fn session(self) -> Result<Rc<Session>> {
        let sandbox = self.driver.read_value().sandbox.clone();
        match sandbox {
            Some(sandbox) => Ok(sandbox),
            None => self.own_session().await,
        }
    }

    /// The user's own runs.
    pub(super) async fn own_session(self) -> Result<Rc<Session>> {
        if TOOLS.get().is_none() && self.stores_xml() {
            let unavailable = |_| {
                Error::new(
                    ErrorCode::InvalidState,
                    parts::UNAVAILABLE.trim_end_matches('.'),
                )
            };
            parts::install_xml().await.map_err(unavailable)?;
        }
        while self.driver.read_value().is_opening {
            TimeoutFuture::new(5).await;
        }
        if let Some(session) = self.driver.read_value().session.clone() {
            return Ok(session);
        }
        self.driver.write_value().is_opening = true;
        let mut opened = Err(None);
        if !self.driver.read_value().is_in_memory {
            opened = Session::stored(move || self.wake()).await.map_err(Some);
        }
        let opened = match opened {
            Ok(session) => Ok(session),
            Err(error) => {
                error.inspect(|error| self.report(error));
                self.driver.write_value().is_in_memory = true;
                self.trouble.notify();
                Session::in_memory().await
            }
        };
        let mut driver = self.driver.write_value();
        driver.is_opening = false;
        Ok(driver.session.insert(Rc::new(opened?)).clone())
    }

    fn notes(self) -> Option<Storage> {
        storage::local().filter(|_| !self.driver.read_value().is_in_memory)
    }

    /// Whether the stored runs may need XPath, whatever the draft is.
    fn stores_xml(self) -> bool {
        (self.notes()).is_some_and(|notes| matches!(notes.get_item(STORES_XML), Ok(Some(_))))
    }

    pub(super) fn note_xml(self, is_stored: bool) {
        self.notes().map(|notes| match is_stored {
            true => notes.set_item(STORES_XML, ""),
            false => notes.remove_item(STORES_XML),
        });
    }

    /// Leaves the stored runs as they are, and starts afresh.
    pub(super) fn go_on_in_memory(self) {
        self.driver
            .update_value(|driver| (driver.session, driver.is_in_memory) = (None, true));
        self.trouble.notify();
        self.offer_start(false);
    }

    fn report(self, error: &Error) {
        match storage::explain(error) {
            Some(trouble) => self.trouble.set(Some(trouble)),
            None if error.code == ErrorCode::NotFound => self
                .studio
                .tell(t!("That had already been dealt with.").into()),
            None => self
                .studio
                .tell(crate::document::capitalize(format!("{}.", error.message))),
        }
    }

    /// Does one thing at a time. A refusal goes to `refusal` if there is one, and otherwise to a notice.
    pub(super) fn act(
        self,
        refusal: Option<RwSignal<Option<Error>>>,
        action: impl AsyncFnOnce(&Session) -> Result + 'static,
    ) {
        self.erased_act(
            refusal,
            Box::new(move |session| Box::pin(async move { action(&session).await })),
        );
    }

    pub(super) fn perform(
        self,
        refusal: Option<RwSignal<Option<Error>>>,
        step: Step,
        aim: Option<Aim>,
    ) {
        self.act(refusal, async move |session| {
            self.perform_in(session, step, aim).await
        });
    }

    pub(super) async fn perform_in(
        self,
        session: &Session,
        step: Step,
        aim: Option<Aim>,
    ) -> Result {
        if step.start.is_some() {
            self.deploy(session).await?;
            session.next_moment().await?;
        }
        if let Some(started) = session.perform(&step, aim).await? {
            self.watch_from_start(started);
        }
        Ok(())
    }

    fn erased_act(
        self,
        refusal: Option<RwSignal<Option<Error>>>,
        action: Box<dyn FnOnce(Rc<Session>) -> Outcome>,
    ) {
        let turn = self.actions.get_value();
        self.actions.update_value(|(asked, _)| *asked += 1);
        spawn_local(async move {
            while self.actions.get_value().1 < turn.0 {
                TimeoutFuture::new(5).await;
            }
            let outcome = async {
                let session = self.session().await?;
                session.move_clock(Timestamp::MIN).await?;
                action(session).await
            };
            let error = outcome.await.err();
            if error.is_none() && !self.driver.read_value().is_in_memory {
                self.trouble.set(None);
            }
            let is_local = |error: &Error| {
                error.code != ErrorCode::NotFound && storage::explain(error).is_none()
            };
            match (error, refusal.filter(|refusal| !refusal.is_disposed())) {
                (error, Some(refusal)) if error.as_ref().is_none_or(is_local) => refusal.set(error),
                (error, _) => drop(error.inspect(|error| self.report(error))),
            }
            self.actions.update_value(|(_, done)| *done += 1);
            self.follows.set_value(true);
            self.wake();
        });
    }

    /// Whether an action has not shown its result yet, so that a second click would repeat it.
    pub(super) fn is_busy(self) -> bool {
        let (asked, done) = self.actions.get_value();
        asked != done
    }

    pub(super) fn advance(self, to: Timestamp) {
        self.resume();
        self.destination.set(Some(to.min(Timestamp::MAX)));
        self.follows.set_value(true);
        self.wake();
    }

    pub(super) fn wake(self) {
        self.driver.write_value().is_stale = true;
        if std::mem::replace(&mut self.driver.write_value().is_pumping, true) {
            return;
        }
        spawn_local(async move {
            let mut shown_at = js_sys::Date::now();
            while self.is_open() && std::mem::take(&mut self.driver.write_value().is_stale) {
                if let Err(error) = self.pump(&mut shown_at).await {
                    self.report(&error);
                }
                TimeoutFuture::new(0).await;
            }
            self.driver.write_value().is_pumping = false;
        });
    }

    /// Takes one bounded step, and shows where things stand if it was the last or they have not been shown lately.
    async fn pump(self, shown_at: &mut f64) -> Result {
        if let Some(real) = self.shown_real() {
            self.show_real(&real);
            return Ok(());
        }
        let session = self.session().await?;
        let selected = self.selected.get_untracked();
        let is_behind = self.follow(&session).await?;
        let stepped = if is_behind || self.debugger.is_paused() {
            Ok(is_behind)
        } else {
            self.step(&session).await
        };
        let has_more = stepped == Ok(true);
        self.driver.write_value().is_stale |= has_more;
        if stepped.is_err() {
            self.destination.set(None);
        }
        if !has_more || js_sys::Date::now() - *shown_at > REFRESH {
            let (draft, moment) = (self.draft.get_value(), self.debugger.moment.get_untracked());
            let snapshot = Snapshot::read(self, &session, selected).await?;
            if Rc::ptr_eq(&session, &self.session().await?)
                && self.is_open()
                && !self.shows_real.get_untracked()
                && selected == self.selected.get_untracked()
                && moment == self.debugger.moment.get_untracked()
                && Arc::ptr_eq(&draft, &self.draft.read_value())
            {
                self.show(snapshot);
            }
            *shown_at = js_sys::Date::now();
        }
        stepped.map(drop)
    }

    /// Runs some of what is due, or else moves the clock towards its destination. Says whether it did either.
    async fn step(self, session: &Session) -> Result<bool> {
        session.move_clock(Timestamp::MIN).await?;
        if session.work(&session.mocks().await?).await? {
            return Ok(true);
        }
        let due = session.next_due().await?;
        match self.destination.get_untracked() {
            Some(to) if to > session.now() => session
                .move_clock(due.map_or(to, |due| due.min(to)))
                .await
                .map(|()| true),
            Some(_) => Ok(self.destination.try_set(None).is_some()),

            None => Ok(false),
        }
    }
}
