//! Gateways, and what their tokens wait for.

use super::{At, Compiler};
use crate::definition::{self as d, GatewayType};
use crate::program::{EdgeId, JoinRule, NodeId, NodeKind};

impl<'d> Compiler<'d> {
    pub(super) fn gateway(&mut self, gateway: &'d d::Gateway, at: At<'d>) -> NodeKind {
        let gateway_type = gateway.gateway_type;
        for (key, is_given, owner) in [
            ("tokens", gateway.tokens.is_some(), GatewayType::Parallel),
            ("drain", gateway.drain, GatewayType::Inclusive),
            ("when", gateway.when.is_some(), GatewayType::Complex),
        ] {
            if is_given && gateway_type != owner {
                let reason = format!("unless the `type` is `{}`", owner.name());
                self.no_effect(at.key(key), &reason, "Remove it, or change the type.");
            }
        }
        self.require(gateway.tokens != Some(0), at.key("tokens"), "at least 1");
        self.program.has_event_gateways |= gateway_type == GatewayType::Event;
        let join = match (gateway_type, gateway.tokens) {
            (_, Some(count @ 2..)) => JoinRule::Count(count),
            (GatewayType::Inclusive, _) if gateway.drain => JoinRule::Inclusive { drains: true },
            (GatewayType::Complex, _) => JoinRule::Complex(gateway.when.as_ref().map(|when| {
                self.condition(when, &["activationCount"], at.key("when"))
                    .into()
            })),
            _ => JoinRule::Nothing,
        };
        NodeKind::Gateway {
            gateway_type,
            incoming: Vec::new(),
            join,
        }
    }

    /// The usual joins have nothing to wait for until they have a second edge.
    pub(super) fn add_incoming(&mut self, node: NodeId, edge: EdgeId) {
        let counts = matches!(self.source(node), Some(d::Kind::Gateway(it)) if it.tokens.is_some());
        let NodeKind::Gateway {
            gateway_type,
            incoming,
            join,
        } = &mut self.node_mut(node).kind
        else {
            return;
        };
        incoming.push(edge);
        if incoming.len() == 2 && matches!(join, JoinRule::Nothing) && !counts {
            *join = match gateway_type {
                GatewayType::Parallel => JoinRule::EveryEdge,
                GatewayType::Inclusive => JoinRule::Inclusive { drains: false },
                _ => JoinRule::Nothing,
            };
        }
    }
}
