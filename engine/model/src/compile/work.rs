//! Jobs, functions, calls and batches.

use tabane_expr::{Text, quote};

use super::{At, Compiler};
use crate::definition as d;
use crate::program::{Batch, Call, Function, Invoke, JobPolicy, Output};

impl<'d> Compiler<'d> {
    pub(super) fn invoke(&mut self, invoke: &'d d::Invoke, at: At<'d>) -> Invoke {
        Invoke {
            topic: self.name_template(&invoke.topic, at.key("topic")),
            input: self.payload(&invoke.input, at.key("input")),
            output: self.output(&invoke.output, "result", at),
            policy: self.policy(invoke, at),
            batch: self.batch(&invoke.batch, at.key("batch")),
            correlate: self.correlations(&invoke.correlate, at),
        }
    }

    fn policy(&mut self, invoke: &'d d::Invoke, at: At<'d>) -> JobPolicy {
        let (default, retry, retry_at) = (JobPolicy::default(), &invoke.retry, at.key("retry"));
        let delay = self.millis(&retry.delay, retry_at.key("delay"));
        let max_delay = self.millis(&retry.max_delay, retry_at.key("maxDelay"));
        let timeout = self.millis(&invoke.timeout, at.key("timeout"));
        let delay_millis = delay.unwrap_or(default.delay_millis.min(max_delay.unwrap_or(i64::MAX)));
        let policy = JobPolicy {
            attempts: retry.attempts.unwrap_or(default.attempts),
            delay_millis,
            factor: retry.factor.unwrap_or(default.factor),
            max_delay_millis: max_delay.unwrap_or(default.max_delay_millis.max(delay_millis)),
            timeout_millis: timeout.unwrap_or(default.timeout_millis),
            has_timeout: timeout.is_some(),
        };
        self.require(policy.attempts >= 1, retry_at.key("attempts"), "at least 1");
        let grows = (1.0..f64::INFINITY).contains(&policy.factor);
        self.require(grows, retry_at.key("factor"), "at least 1");
        let is_above = policy.max_delay_millis >= delay_millis;
        self.require(is_above, retry_at.key("maxDelay"), "at least `delay`");
        self.require(
            policy.timeout_millis > 0,
            at.key("timeout"),
            "longer than zero",
        );
        policy
    }

    pub(super) fn require(&mut self, holds: bool, at: At<'d>, range: &str) {
        if !holds {
            self.error(
                at,
                "out-of-range",
                &format!("`{}` is out of range", at.name()),
            )
            .suggest(&format!("Make it {range}."));
        }
    }

    pub(super) fn batch(&mut self, batch: &'d Option<d::Batch>, at: At<'d>) -> Option<Batch> {
        let batch = batch.as_ref()?;
        self.require(batch.max >= 1, at.key("max"), "at least 1");
        let fits = batch
            .min
            .is_none_or(|min| (1..=batch.max.max(1)).contains(&min));
        self.require(fits, at.key("min"), "at least 1 and at most `max`");
        if batch.min.is_some() != batch.max_wait.is_some() {
            self.error(at, "invalid-batch", "`min` and `maxWait` go together")
                .suggest("Give both to hold a batch back for a limited time, or neither.");
        }
        Some(Batch {
            key: self.formula(&batch.key, &[], at.key("key")),
            max: batch.max,
            hold: batch
                .min
                .zip(self.period(&batch.max_wait, at.key("maxWait"))),
            merge: batch.merge,
        })
    }

    pub(super) fn function(&mut self, function: &'d d::Function, at: At<'d>) -> Function {
        Function {
            function: self.name(&function.function, at.key("function")),
            input: self.payload(&function.input, at.key("input")),
            output: self.output(&function.output, "result", at),
        }
    }

    pub(super) fn id_variable(&mut self, name: &Option<String>, at: At<'d>) -> Option<Text> {
        let name = name.as_deref()?;
        self.target(&quote(name), &[], at.key("idVariable"));
        Some(name.into())
    }

    pub(super) fn call(&mut self, call: &'d d::Call, at: At<'d>) -> Call {
        if call.keeps_all && !call.output.is_empty() {
            self.no_effect(
                at.key("output"),
                "with `keepsAll`",
                "Remove one of the two.",
            );
        }
        if call.output_sees_called && self.program.language.is_some() {
            let advice = "Remove it, and read the variables as `$result.name`.";
            self.no_effect(at.key("outputSeesCalled"), "with `xml`", advice);
        }
        Call {
            process: self.name_template(&call.process, at.key("process")),
            business_key: self.optional_template(&call.business_key, at.key("businessKey")),
            input: self.payload(&call.input, at.key("input")),
            id_variable: self.id_variable(&call.id_variable, at),
            same_deployment: call.same_deployment,
            output: match call.output_sees_called {
                _ if call.keeps_all => self.output(&None, "result", at),
                true => Output::Assign(self.assignments_over_fields(&call.output, at)),
                false => Output::Assign(self.assignments(&call.output, "output", &["result"], at)),
            },
        }
    }
}
