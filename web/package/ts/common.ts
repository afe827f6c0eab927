// What the embedded engine's entry points and the client's both export.

export type { Api, CommandOptions, WaitOptions } from "./api.js";
export { defineProcess, step } from "./builder.js";
export type { DefinitionObject, Deployable, NamedFile } from "./deployment.js";
export { BusinessFault, type ErrorCode, PermanentFailure, TabaneError, TemporaryFailure } from "./errors.js";
export type * as model from "./generated/definition.js";
export type { Activity, Definition as ProcessDefinition } from "./generated/definition.js";
export type * from "./generated/runtime.js";
export { type Service, type ServiceContext, eachMember } from "./services.js";
