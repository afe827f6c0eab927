//! Call activities.

use tabane_model::definition::Call;
use tabane_xml::Element;

use super::Translator;
use super::build::write;
use super::data::payload;
use super::expressions::as_template;
use super::services::variables_with;
use crate::Bpmn;

impl<'a> Translator<'a, '_> {
    pub(super) fn call(&mut self, element: Element<'a>) -> Call {
        let Some(called) = element.value("calledElement") else {
            self.lacks(element, "calledElement");
            return Call::default();
        };
        let local = self.file.find(called).filter(|it| it.kind() == "process");
        let mut call = Call {
            process: self.template(element, local.map_or(called, |it| it.id())),
            ..Call::default()
        };
        if self.setting(element, "calledElementType") == Some("id") {
            self.refuse(
                element,
                "calling a definition by its id",
                "Call it by its key.",
            );
        }
        call.same_deployment = self.is_set(element, "sameDeployment");
        match self.setting(element, "calledElementBinding") {
            None | Some("latest") => {}
            Some("deployment") => call.same_deployment = true,
            Some(_) => self.refuse(
                element,
                "this `calledElementBinding`",
                "Use latest or deployment.",
            ),
        }
        if self.is_set(element, "fallbackToDefaultTenant") {
            self.disregard(
                element,
                "`fallbackToDefaultTenant`",
                "A call stays within its tenant.",
            );
        }
        call.id_variable = self.setting(element, "idVariableName").map(str::to_owned);
        let inherited = self
            .is_set(element, "inheritBusinessKey")
            .then(|| as_template("execution.businessKey"));
        call.business_key = self
            .setting(element, "businessKey")
            .map(|key| self.template(element, key))
            .or(inherited);
        self.call_input(element, &mut call);
        self.call_output(element, &mut call);
        call
    }

    fn call_input(&mut self, element: Element<'a>, call: &mut Call) {
        let (mut fields, mut inherits) = (
            self.data_inputs(element),
            self.is_set(element, "inheritVariables"),
        );
        for mapping in self.extensions(element, "in") {
            if let Some(key) = mapping.value("businessKey") {
                call.business_key = Some(self.template(mapping, key));
            } else if mapping.value("variables") == Some("all") {
                inherits = true;
            } else {
                fields.extend(self.mapping(mapping));
            }
        }
        call.input = if inherits {
            Some(variables_with(&fields))
        } else {
            payload(fields)
        };
    }

    fn call_output(&mut self, element: Element<'a>, call: &mut Call) {
        call.output = self
            .data_output_writes(element)
            .into_iter()
            .map(|(_, write)| write)
            .collect();
        let mappings = self.extensions(element, "out");
        if let [all] = mappings[..]
            && all.value("variables") == Some("all")
            && call.output.is_empty()
        {
            call.keeps_all = true;
            return;
        }
        // The instances of a loop keep what they write by themselves.
        let is_local = self.is_set(element, "useLocalScopeForOutParameters")
            && element.child("multiInstanceLoopCharacteristics").is_none();
        for mapping in mappings {
            if let Some((target, value)) =
                self.without_prelude(mapping, |this| this.mapping(mapping))
            {
                if mapping.flag("transient") == Some(true) {
                    self.make_transient(target);
                } else if is_local {
                    self.make_local(target);
                }
                call.output.push(write(target, value));
            }
        }
        call.output_sees_called = !call.output.is_empty();
    }
}
