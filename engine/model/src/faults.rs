//! The faults that the engine itself throws. They are those of WS-BPEL 2.0.

pub const STANDARD_FAULTS: &str = "ambiguousReceive completionConditionFailure conflictingReceive conflictingRequest \
    correlationViolation invalidBranchCondition invalidExpressionValue invalidVariables joinFailure \
    mismatchedAssignmentFailure missingReply missingRequest scopeInitializationFailure selectionFailure \
    subLanguageExecutionFault uninitializedPartnerRole uninitializedVariable unsupportedReference \
    xsltInvalidSource xsltStylesheetNotFound";

pub fn is_standard_fault(name: &str) -> bool {
    STANDARD_FAULTS.split(' ').any(|standard| standard == name)
}
