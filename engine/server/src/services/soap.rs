//! One attempt at calling an operation of a SOAP service.

use anyhow::{Context, anyhow};
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use tabane_model::Program;
use tabane_runtime::jobs::Assignment;
use tabane_runtime::{Fault, Value};
use tabane_wsdl::soap::{Incoming, Parts, Reply};
use tabane_xmlexpr::{ADDRESS_FIELD, Vocabulary, fault_name, message_of, parts_of};

use super::call::{Outcome, Request, Services, failed, read_body};

impl Services {
    pub async fn call_soap(&self, assignment: &Assignment, program: &Program) -> Outcome {
        let attempt = self.attempt_soap(assignment, program).await;
        attempt.unwrap_or_else(|error| self.failure(error))
    }

    async fn attempt_soap(
        &self,
        assignment: &Assignment,
        program: &Program,
    ) -> anyhow::Result<Outcome> {
        let vocabulary = program.language.as_deref().and_then(Vocabulary::of);
        let vocabulary =
            vocabulary.context("only a definition with `xml` can call a SOAP service")?;
        let input = &assignment.input;
        let call = vocabulary.call(input).map_err(anyhow::Error::msg)?;
        let outgoing = call
            .write_request(&parts_of(input))
            .map_err(anyhow::Error::msg)?;
        let mut headers = HeaderMap::from_iter([(CONTENT_TYPE, outgoing.content_type.try_into()?)]);
        if let Some(action) = outgoing.soap_action {
            headers.insert("soapaction", action.try_into()?);
        }
        let address = input
            .get(ADDRESS_FIELD)
            .and_then(Value::as_str)
            .unwrap_or_default();
        let url = address
            .parse()
            .with_context(|| format!("the partner's address {address:.200}"))?;
        let mut request = Request::post(url, headers, outgoing.body);

        let mut response = self.send(&mut request, assignment).await?;
        let body = read_body(&request, &mut response).await?;
        let content_type = response.headers().get(CONTENT_TYPE);
        let reply = call.read_reply(Incoming {
            content_type: content_type
                .and_then(|it| it.to_str().ok())
                .unwrap_or_default(),
            body: &body,
            ..Incoming::default()
        });
        let redacted = |parts: Parts| {
            parts
                .into_iter()
                .map(|(name, xml)| (name, self.redact(&xml)))
        };
        Ok(match reply {
            Ok(Reply::Declared {
                name,
                message,
                parts,
            }) => Outcome::Fault(Fault {
                name: fault_name(&name).into(),
                message: None,
                data: message_of(redacted(parts), Some(&message)),
            }),
            // The element in its detail names it, or else its code does.
            Ok(Reply::Undeclared(fault)) => {
                let detail = fault.detail.first();
                Outcome::Fault(Fault {
                    name: fault_name(detail.map_or(&fault.code, |(name, _)| name)).into(),
                    message: Some(self.redact(&fault.reason).into()),
                    data: detail.map_or(Value::Null, |(_, xml)| self.redact(xml).into()),
                })
            }
            _ if !response.status().is_success() => failed(&request, &response),
            Ok(Reply::Message(parts)) => Outcome::Result(message_of(redacted(parts), None)),
            Err(problem) => return Err(anyhow!(problem).context("the partner's answer")),
        })
    }
}
