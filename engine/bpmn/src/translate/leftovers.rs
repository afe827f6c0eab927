//! Extensions that the translation has not heeded. None is passed over in silence, unless it is known to
//! make no difference to a run.

use tabane_model::Quoted;
use tabane_xml::Element;

use super::Translator;
use crate::Bpmn;
use crate::file::namespaces::{ENGINES, TABANE};

const ZEEBE: &str = "http://camunda.org/schema/zeebe/1.0";

/// Notes of modelling tools, tuning of a job executor or a database that we do not have, and what every
/// element heeds.
const HARMLESS: &str = "activiti-idm-initiator allow-send-email asyncLeaveExclusive autoStoreVariables \
    completeAsync creationdate diagramRelationId editor-resource-id errorVariableLocalScope \
    errorVariableTransient exclusive flowable-idm-initiator formFieldValidation historyTimeToLive \
    includeInHistory initiator-can-complete isEagerExecutionFetching isStartableInTasklist jobCategory jobPriority language \
    modelerTemplate modelerTemplateVersion modificationdate noWaitStatesAsyncLeave parallelInSameTransaction \
    properties sameDeployment stencilid stencilsuperid task-candidates-type taskPriority text translation \
    versionTag work-form-field-validation";

/// These would change what a run does.
const UNSUPPORTED: &str = "async asyncAfter asyncBefore businessCalendarName calledElementTenantId \
    calledElementVersion calledElementVersionTag caseRef class collection connector delegateExpression \
    errorEventDefinition eventListener eventType executionListener expression httpRequestHandler \
    httpResponseHandler in inputOutput out taskListener type useLocalScopeForOutParameters variableEvents \
    variableMappingClass variableMappingDelegateExpression";

/// Extension elements, with the attributes of theirs that are read.
const READ: [(&str, &str); 5] = [
    (
        "executionListener taskListener",
        "event class expression delegateExpression type",
    ),
    ("script", "language scriptFormat"),
    (
        "eventListener",
        "events class expression delegateExpression throwEvent signalName messageName errorCode",
    ),
    (
        "in out",
        "source sourceExpression target targetExpression variables businessKey transient",
    ),
    ("mapException", "errorCode"),
];

fn lists(words: &str, name: &str) -> bool {
    words.split(' ').any(|word| word == name)
}

impl<'a> Translator<'a, '_> {
    pub(super) fn report_leftovers(&mut self, process: Element<'a>) {
        for element in process.descendants().filter(|it| !it.kind().is_empty()) {
            for attribute in element.attributes() {
                let is_off = matches!(attribute.value.trim(), "" | "false");
                if !is_off && !self.is_heeded(element, attribute.name) {
                    self.leftover(element, attribute.namespace, attribute.name);
                }
            }
            for extension in element
                .children()
                .filter(|_| element.kind() == "extensionElements")
            {
                if !self.is_heeded(extension, "") {
                    self.leftover(extension, extension.namespace(), extension.name());
                } else {
                    extension
                        .descendants()
                        .for_each(|it| self.unread_attributes(it));
                }
            }
        }
    }

    /// Reports the attributes of a heeded extension, or of a part of one, that are not heeded themselves.
    fn unread_attributes(&mut self, part: Element<'a>) {
        let Some((_, read)) = READ.iter().find(|(names, _)| lists(names, part.name())) else {
            return;
        };
        for attribute in part.attributes().filter(|it| it.namespace.is_empty()) {
            let (name, value) = (attribute.name, attribute.value.trim());
            let what = format!("{} on {}", Quoted(name), Quoted(part.name()));
            match (name, value) {
                _ if lists(read, name) => {}
                // A job only leaves after its commit.
                (_, "" | "false")
                | ("id", _)
                | ("onTransaction", "committed" | "before-commit") => {}
                ("onTransaction", _) => {
                    self.refuse(part, "a listener for a rollback", "Remove it.")
                }
                ("resultVariable", _) => {
                    self.refuse(part, &what, "Set the variable in the script.")
                }
                _ => self.disregard(part, &what, ""),
            }
        }
    }

    fn is_heeded(&self, element: Element, name: &str) -> bool {
        let used: &super::Set<(usize, &str)> = &self.used;
        used.contains(&(element.index(), name))
    }

    fn leftover(&mut self, at: Element<'a>, namespace: &str, name: &str) {
        let what = format!("the extension {}", Quoted(name));
        match namespace {
            TABANE => self.refuse(at, &what, "Batches need `batchKey` and `batchMax`, on a user task or on a task that is a job."),
            ZEEBE if !lists(HARMLESS, name) => self.refuse(at, &what, "Camunda 8's extensions are not read. Use Flowable's."),
            _ if !ENGINES.contains(&namespace) || lists(HARMLESS, name) => {}
            _ if lists(UNSUPPORTED, name) => self.refuse(at, &what, "Remove it, or do its work in a task."),
            _ => self.disregard(at, &what, ""),
        }
    }
}
