//! Messages whose senders await a reply, and the exchanges that pair the two.

use tabane_expr::Text;
use tabane_model::program::{Exchange, Listener, NodeKind, Reply, Trigger};

use crate::activation::Slot;
use crate::state::{Fault, Request};
use crate::step::{Halt, Outcome, Step};

impl Step<'_> {
    /// The undeclared exchanges that an activity is part of, innermost first. Each run of an event handler and
    /// each parallel repetition has its own, so that they can answer messages of one name side by side.
    fn implicit_exchanges(&mut self, slot: Slot) -> Outcome<Vec<u64>> {
        let mut exchanges = Vec::new();
        let mut current = Some(slot);
        while let Some(slot) = current {
            let parent = self.arena.get(slot)?.parent;
            let is_own = match parent {
                Some(parent) => {
                    matches!(&self.node(parent)?.kind, NodeKind::ForEach(for_each) if for_each.parallel)
                }
                None => true,
            };
            if is_own || self.handled_scope(slot)?.is_some() {
                exchanges.push(self.arena.get(slot)?.record.number);
            }
            current = parent;
        }
        Ok(exchanges)
    }

    /// The number that a scope's exchanges go by. The body of a handler shares the handler's, since that takes
    /// its message before the body exists.
    fn exchange_number(&mut self, scope: Slot) -> Outcome<u64> {
        let parent = self.arena.get(scope)?.parent;
        let owner = match parent {
            Some(parent) if matches!(self.node(parent)?.kind, NodeKind::OnEvent(_)) => parent,
            _ => scope,
        };
        Ok(self.arena.get(owner)?.record.number)
    }

    fn declared_exchange(&mut self, from: Slot, exchange: &Exchange) -> Outcome<u64> {
        let record = self.arena.get(from)?.record;
        if self.program[exchange.scope].parent == Some(record.node) {
            return Ok(record.number);
        }
        let scope = self.scope_instance(from, exchange.scope)?;
        self.exchange_number(scope)
    }

    /// Remembers a message that a `reply` will answer. Returns the fault if it has to be turned away.
    pub(crate) fn open_request(&mut self, slot: Slot, message_id: u64) -> Outcome<Option<Fault>> {
        let Some(Listener {
            trigger: Trigger::Message(name),
            expects_reply: true,
            exchange: declared,
            ..
        }) = self.node(slot)?.as_listener()
        else {
            return Ok(None);
        };
        let exchange = match declared {
            Some(declared) => self.declared_exchange(slot, declared)?,
            None => *(self.implicit_exchanges(slot)?.first()).ok_or(Halt::Corrupt)?,
        };
        let request = Request {
            name: name.clone(),
            message_id,
            exchange,
            declared: declared.as_ref().map(|it| it.name.clone()),
            is_reported: false,
        };
        let requests = &mut self.arena.state.requests;
        if requests.iter().any(|open| {
            (open.exchange, &open.declared, &open.name) == (exchange, &request.declared, name)
        }) {
            let message = format!("an earlier message {name} has not been answered");
            let fault = Fault::new("conflictingRequest", message);
            self.emit(request.refusal(fault.clone()));
            return Ok(Some(fault));
        }
        requests.push(request);
        Ok(None)
    }

    /// The position of the request that a `reply` answers.
    pub(crate) fn request_for(&mut self, slot: Slot, reply: &Reply) -> Outcome<usize> {
        let declared = reply.exchange.as_ref().map(|it| &it.name);
        let exchanges = match &reply.exchange {
            Some(exchange) => vec![self.declared_exchange(slot, exchange)?],
            None => self.implicit_exchanges(slot)?,
        };
        let open = self.arena.state.requests.iter().enumerate();
        let open =
            open.filter(|(_, it)| it.name == reply.message && it.declared.as_ref() == declared);
        let distances = open.filter_map(|(position, request)| {
            let distance = exchanges.iter().position(|&own| own == request.exchange);
            let anywhere = declared.is_none().then_some(usize::MAX);
            Some((distance.or(anywhere)?, position))
        });
        distances
            .min()
            .map(|(_, position)| position)
            .ok_or_else(|| {
                Halt::fault(
                    "missingRequest",
                    format!("no message {} is waiting for an answer", reply.message),
                )
            })
    }

    /// The positions of the requests that a scope has to have answered by its end.
    fn requests_of(&mut self, scope: Slot) -> Outcome<Vec<usize>> {
        let number = self.exchange_number(scope)?;
        let requests = self.arena.state.requests.iter().enumerate();
        let own = requests.filter(|(_, it)| {
            scope == Slot::ROOT || it.declared.is_some() && it.exchange == number
        });
        Ok(own.map(|(position, _)| position).collect())
    }

    /// The fault for a scope that has done its work and left a message unanswered.
    pub(crate) fn missing_reply(&mut self, scope: Slot) -> Outcome<Option<Fault>> {
        let own = self.requests_of(scope)?;
        let mut own = own.iter().map(|&it| &self.arena.state.requests[it]);
        Ok(own.find(|it| !it.is_reported).map(Request::missing_reply))
    }

    /// One `missingReply` stands for all the requests of declared exchanges. Its handler may still answer them.
    pub(crate) fn report_requests(&mut self, scope: Slot) -> Outcome {
        for position in self.requests_of(scope)? {
            let request = &mut self.arena.state.requests[position];
            request.is_reported = request.declared.is_some();
        }
        Ok(())
    }

    /// Nothing can answer the requests of a scope that ends. Those that have not led to a fault yet are left to
    /// the scope around it.
    pub(crate) fn close_exchanges(&mut self, scope: Slot) -> Outcome {
        let Some(around) = self.arena.get(scope)?.scope else {
            return Ok(());
        };
        let heir = self.exchange_number(around)?;
        for position in self.requests_of(scope)?.into_iter().rev() {
            let request = &mut self.arena.state.requests[position];
            if request.is_reported {
                let request = self.arena.state.requests.remove(position);
                let fault = request.missing_reply();
                self.emit(request.refusal(fault));
            } else {
                // No exchange has the empty name.
                (request.exchange, request.declared) = (heir, Some(Text::default()));
            }
        }
        Ok(())
    }
}
