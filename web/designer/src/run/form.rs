//! Forms that perform steps.

use tabane_runtime::Value;
use tabane_sim::scenario::Step;

use super::Run;
use super::session::Aim;
pub use crate::form::{fold, refused};

#[derive(Clone, Copy)]
pub struct Form(Run, crate::form::Form);

impl std::ops::Deref for Form {
    type Target = crate::form::Form;

    fn deref(&self) -> &Self::Target {
        &self.1
    }
}

impl Form {
    pub fn new(run: Run) -> Self {
        Self(run, Default::default())
    }

    /// Performs the step that is made of what has been filled in.
    pub fn send(self, aim: Option<Aim>, step: &dyn Fn(Value) -> Step) {
        let Self(run, form) = self;
        if let Some(value) = form.value().filter(|_| !run.is_busy()) {
            run.perform(Some(form.refusal), step(value), aim);
        }
    }
}
