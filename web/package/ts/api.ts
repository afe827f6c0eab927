// All that can be asked of an engine. It knows no transport, so that a remote engine can have the same face.

import { type Deployable, toFiles } from "./deployment.js";
import { BusinessFault, TabaneError, invalid, refuseUnknown } from "./errors.js";
import type { Identity, Instance, Message, Operations, Paging } from "./generated/runtime.js";
import { refuseReentry } from "./reentry.js";

type Name = keyof Operations;
type Request<N extends Name> = Operations[N]["request"];
type Answer<N extends Name> = Promise<Operations[N]["output"]>;
/** The fields of a request besides those that are arguments of their own. */
type Rest<N extends Name, Given extends string = never> = Omit<Request<N>, Given>;
type Options<N extends Name, Given extends string = never> = Rest<N, Given> & CommandOptions;
type Query<N extends Name> = Request<N> & Paging;

export interface CommandOptions {
  /** A command that this caller repeats with the same key is not carried out again, and gives the same output. */
  idempotencyKey?: string | undefined;
}

export interface WaitOptions {
  /** Stops the waiting, and not what is waited for. */
  signal?: AbortSignal | undefined;
}

/** @internal */
export interface Connection {
  /** It may throw, and may give the output without a promise. */
  call(operation: Name, request: unknown, identity?: Identity, idempotencyKey?: string, paging?: Paging): unknown;
  ended(instance: string, identity: Identity | undefined, signal: AbortSignal | undefined): Promise<Instance>;
  answered(message: string, identity: Identity | undefined, signal: AbortSignal | undefined): Promise<Message>;
}

/** @internal */
export function isUnanswered({ state }: Message): boolean {
  return state === "waiting" || state === "awaitingReply";
}

/** Turns what is thrown into a rejection. Only a call from inside a `function` throws, so that its step fails. */
function promised<T>(run: () => unknown): Promise<T> {
  refuseReentry();
  try {
    return Promise.resolve(run() as T);
  } catch (error) {
    return Promise.reject(error);
  }
}

function checked<T>(options: T): T {
  if (typeof options !== "object" || options === null) throw invalid("the options must be an object");
  return options;
}

/** An engine's commands and queries, as one caller may use them. */
export class Api {
  readonly #connection: Connection;
  readonly #identity: Identity | undefined;

  /** @internal */
  constructor(connection: Connection, identity?: Identity) {
    this.#connection = connection;
    this.#identity = identity;
  }

  #ask<N extends Name>(operation: N, request: object, options?: object): Answer<N> {
    return promised(() => this.#connection.call(operation, options === undefined ? request : { ...checked(options), ...request }, this.#identity));
  }

  #command<N extends Name>(operation: N, request: object, options?: CommandOptions): Answer<N> {
    if (options === undefined) return this.#ask(operation, request);
    return promised(() => {
      const { idempotencyKey, ...rest } = checked(options);
      if (typeof (idempotencyKey ?? "") !== "string") throw invalid("idempotencyKey: expected a string");
      return this.#connection.call(operation, { ...rest, ...request }, this.#identity, idempotencyKey);
    });
  }

  #list<N extends Name>(operation: N, query: Paging = {}): Answer<N> {
    return promised(() => {
      const isPaged = "sort" in checked(query) || "descending" in query || "after" in query || "limit" in query || "examine" in query;
      if (!isPaged) return this.#connection.call(operation, query, this.#identity);
      const { sort, descending, after, limit, examine, ...filter } = query;
      return this.#connection.call(operation, filter, this.#identity, undefined, { sort, descending, after, limit, examine });
    });
  }

  // Callers

  /** The same engine, acting for someone whom the application has authenticated, or in another tenant. */
  as(identity: Identity): Api {
    if (this.#identity) throw new TabaneError("forbidden", "only the engine itself can act for someone else");
    const given = Object.entries(Object(identity) as object);
    // A missing user must not leave the application's own rights.
    const [blank] = given.find(([, value]) => value === undefined || value === null) ?? [];
    if (blank) throw invalid(`${blank}: leave it out or give it a value`);
    if (typeof identity !== "object" || given.length === 0) throw invalid("as() takes { user, groups, roles, tenant }");
    return new Api(this.#connection, structuredClone(identity));
  }

  /** Like {@link as}, with the groups and roles that a user of `saveUser` has now. */
  asUser(user: string, options: { tenant?: string } = {}): Promise<Api> {
    return promised(() => {
      const { tenant = "", ...rest } = checked(options);
      refuseUnknown(rest);
      return this.as({ tenant }).#ask("getCaller", { user }).then((caller) => this.as(caller));
    });
  }

  // Definitions

  /** Makes a new version of each definition, unless its file is the same as the latest version's. */
  deploy(source: Deployable, options?: Options<"deploy", "files">): Answer<"deploy"> {
    return promised(() => this.#command("deploy", { files: toFiles(source) }, options));
  }

  /** Deletes a deployment, so that the version before becomes the latest again. */
  deleteDeployment(deployment: string, options?: Rest<"deleteDeployment", "deployment">): Answer<"deleteDeployment"> {
    return this.#ask("deleteDeployment", { deployment }, options);
  }

  getDeployment(deployment: string): Answer<"getDeployment"> {
    return this.#ask("getDeployment", { deployment });
  }

  /** The bytes of one of a deployment's files. */
  getResource(deployment: string, name: string): Answer<"getResource"> {
    return this.#ask("getResource", { deployment, name });
  }

  deployments(query?: Query<"deployments">): Answer<"deployments"> {
    return this.#list("deployments", query);
  }

  /** A version of a process, with its start form. */
  getDefinition(process: string, options?: Rest<"getDefinition", "process">): Answer<"getDefinition"> {
    return this.#ask("getDefinition", { process }, options);
  }

  /** The names in a definition, for whoever may start it or sees the `task` of it that they name. */
  getLabels(definition: string, options?: Rest<"getLabels", "definition">): Answer<"getLabels"> {
    return this.#ask("getLabels", { definition }, options);
  }

  /** The bytes of the definition that an instance names. */
  getSource(definition: string): Answer<"getSource"> {
    return this.#ask("getSource", { definition });
  }

  definitions(query?: Query<"definitions">): Answer<"definitions"> {
    return this.#list("definitions", query);
  }

  /** Keeps new instances from starting. Those that are running go on. */
  suspendDefinition(process: string, options?: Options<"suspendDefinition", "process" | "suspended">): Answer<"suspendDefinition"> {
    return this.#command("suspendDefinition", { process, suspended: true }, options);
  }

  resumeDefinition(process: string, options?: Options<"suspendDefinition", "process" | "suspended">): Answer<"suspendDefinition"> {
    return this.#command("suspendDefinition", { process, suspended: false }, options);
  }

  /** Creates a draft, or replaces the revision of one that the caller saw. */
  saveDraft(draft: Options<"saveDraft">): Answer<"saveDraft"> {
    return this.#command("saveDraft", {}, draft);
  }

  deleteDraft(draft: string, options?: Options<"deleteDraft", "draft">): Answer<"deleteDraft"> {
    return this.#command("deleteDraft", { draft }, options);
  }

  getDraft(draft: string): Answer<"getDraft"> {
    return this.#ask("getDraft", { draft });
  }

  drafts(query?: Query<"drafts">): Answer<"drafts"> {
    return this.#list("drafts", query);
  }

  // Instances

  /** Starts an instance, and runs it until it waits or ends. */
  start(process: string, variables?: object, options?: Options<"start", "process" | "variables">): Answer<"start"> {
    return this.#command("start", { process, variables }, options);
  }

  /** Starts an instance, and resolves with it once it has ended, in whatever state. */
  run(process: string, variables?: object, options?: Options<"start", "process" | "variables"> & WaitOptions): Promise<Instance> {
    if (options === undefined) return this.start(process, variables).then((instance) => this.ended(instance));
    return promised(() => {
      const { signal, ...rest } = checked(options);
      signal?.throwIfAborted();
      return this.start(process, variables, rest).then((instance) => this.ended(instance, { signal }));
    });
  }

  /** Resolves with an instance once it has ended, in whatever state. An incident is not an end. */
  ended(instance: string | Instance, options?: WaitOptions): Promise<Instance> {
    return promised(() => {
      const { signal, ...rest } = options === undefined ? {} : checked(options);
      refuseUnknown(rest);
      if (typeof instance === "string") return this.#connection.ended(instance, this.#identity, signal);
      return instance?.endedAt ? instance : this.#connection.ended(instance?.id, this.#identity, signal);
    });
  }

  /** Ends an instance at once, with those that it called. No handler runs. */
  terminate(instance: string, options?: Options<"terminate", "instance">): Answer<"terminate"> {
    return this.#command("terminate", { instance }, options);
  }

  /** Holds an instance's tasks, jobs and timers until it is resumed. */
  suspend(instance: string, options?: Options<"suspend", "instance" | "suspended">): Answer<"suspend"> {
    return this.#command("suspend", { instance, suspended: true }, options);
  }

  resume(instance: string, options?: Options<"suspend", "instance" | "suspended">): Answer<"suspend"> {
    return this.#command("suspend", { instance, suspended: false }, options);
  }

  setVariables(instance: string, variables: object, options?: Options<"setVariables", "instance" | "variables">): Answer<"setVariables"> {
    return this.#command("setVariables", { instance, variables }, options);
  }

  getInstance(instance: string): Answer<"getInstance"> {
    return this.#ask("getInstance", { instance });
  }

  instances(query?: Query<"instances">): Answer<"instances"> {
    return this.#list("instances", query);
  }

  /** What an instance is doing now, and what each activity waits for. */
  getActivities(instance: string): Answer<"getActivities"> {
    return this.#ask("getActivities", { instance });
  }

  /** A page of an instance's history, oldest first. */
  getHistory(instance: string, options?: Rest<"getHistory", "instance">): Answer<"getHistory"> {
    return this.#ask("getHistory", { instance }, options);
  }

  /** Moves running instances to another version: all of them, or none. */
  migrate(instances: readonly string[], options?: Options<"migrate", "instances">): Answer<"migrate"> {
    return this.#command("migrate", { instances }, options);
  }

  /** What {@link migrate} would find. It changes nothing. */
  checkMigration(instances: readonly string[], options?: Rest<"checkMigration", "instances">): Answer<"checkMigration"> {
    return this.#ask("checkMigration", { instances }, options);
  }

  /** Deletes what ended before a time. */
  purge(request: Request<"purge">): Answer<"purge"> {
    return this.#ask("purge", request);
  }

  // Tasks and batches

  /** The tasks that can be done now, unless `state` or `ended` asks for others. */
  tasks(query?: Query<"tasks">): Answer<"tasks"> {
    return this.#list("tasks", query);
  }

  /** A task with its form, variables, members and comments. */
  getTask(task: string): Answer<"getTask"> {
    return this.#ask("getTask", { task });
  }

  /** Takes a task, so that nobody else does it. Claiming a batch closes it. */
  claimTask(task: string, options?: Options<"claimTask", "task">): Answer<"claimTask"> {
    return this.#command("claimTask", { task }, options);
  }

  /** Offers a task to its candidates again. */
  releaseTask(task: string, options?: Options<"releaseTask", "task">): Answer<"releaseTask"> {
    return this.#command("releaseTask", { task }, options);
  }

  /** Hands a task to someone who prepares it, and then resolves it back. */
  delegateTask(task: string, to: string, options?: Options<"delegateTask", "task" | "to">): Answer<"delegateTask"> {
    return this.#command("delegateTask", { task, to }, options);
  }

  resolveTask(task: string, variables?: object, options?: Options<"resolveTask", "task" | "variables">): Answer<"resolveTask"> {
    return this.#command("resolveTask", { task, variables }, options);
  }

  /** Finishes a task, and runs its instances until they wait again. */
  completeTask(task: string, result?: unknown, options?: Options<"completeTask", "task" | "result">): Answer<"completeTask"> {
    return this.#command("completeTask", { task, result }, options);
  }

  /** Completes several tasks in one commit: all of them, or none. */
  completeTasks(completions: readonly Request<"completeTask">[], options?: Options<"completeTasks", "completions">): Answer<"completeTasks"> {
    return this.#command("completeTasks", { completions }, options);
  }

  /** Creates a task that belongs to no process. */
  createTask(name: string, options?: Options<"createTask", "name">): Answer<"createTask"> {
    return this.#command("createTask", { name }, options);
  }

  /** Changes what is given and keeps the rest. Null clears a field. */
  updateTask(task: string, options: Options<"updateTask", "task">): Answer<"updateTask"> {
    return this.#command("updateTask", { task }, options);
  }

  /** Cancels a task that belongs to no process. */
  cancelTask(task: string, options?: Options<"cancelTask", "task">): Answer<"cancelTask"> {
    return this.#command("cancelTask", { task }, options);
  }

  addComment(task: string, text: string, options?: Options<"addComment", "task" | "text">): Answer<"addComment"> {
    return this.#command("addComment", { task, text }, options);
  }

  /** Gives a member of a batch a task or job of its own. Returns the instance that is handled alone. */
  takeOut(from: string, member: string, options?: Options<"takeOut", "from" | "member">): Answer<"takeOut"> {
    return this.#command("takeOut", { from, member }, options);
  }

  /** Counts a process's tasks and jobs, for each activity. */
  workInProgress(process: string, options?: Rest<"workInProgress", "process">): Answer<"workInProgress"> {
    return this.#ask("workInProgress", { process }, options);
  }

  /** Counts what waits at each activity of a process, and its incidents, however much there is. */
  countWork(process: string): Answer<"countWork"> {
    return this.#ask("countWork", { process });
  }

  // Jobs of topics without a service

  jobs(query?: Query<"jobs">): Answer<"jobs"> {
    return this.#list("jobs", query);
  }

  /** A job with its input. Looking takes no lease. */
  getJob(job: string): Answer<"getJob"> {
    return this.#ask("getJob", { job });
  }

  /** Leases the oldest ready jobs of a topic. */
  acquireJobs(topic: string, options: Options<"acquireJobs", "topic">): Answer<"acquireJobs"> {
    return this.#command("acquireJobs", { topic }, options);
  }

  completeJob(job: string, result?: unknown, options?: Options<"completeJob", "job" | "result">): Answer<"completeJob"> {
    return this.#command("completeJob", { job, result }, options);
  }

  /** Reports a technical failure. The job is tried again after a pause, or becomes an incident. */
  failJob(job: string, message: string, options?: Options<"failJob", "job" | "message">): Answer<"failJob"> {
    return this.#command("failJob", { job, message }, options);
  }

  extendLease(job: string, options: Options<"extendLease", "job">): Answer<"extendLease"> {
    return this.#command("extendLease", { job }, options);
  }

  /** Makes a job ready again at once, without counting a failure. */
  releaseJob(job: string, options?: Options<"releaseJob", "job">): Answer<"releaseJob"> {
    return this.#command("releaseJob", { job }, options);
  }

  // Messages, signals and timers

  /** Sends a message, and runs its receiver until that waits again. */
  send(name: string, data?: unknown, options?: Options<"send", "name" | "data">): Answer<"send"> {
    return this.#command("send", { name, data }, options);
  }

  /** Sends a message, and resolves with its reply, however late. A fault rejects with a {@link BusinessFault}. */
  request(name: string, data?: unknown, options: Options<"send", "name" | "data"> & WaitOptions = {}): Promise<Message["reply"]> {
    return promised(async () => {
      const { signal, ...rest } = checked(options);
      signal?.throwIfAborted();
      const sent = await this.send(name, data, rest);
      const { state, fault, reply } = isUnanswered(sent) ? await this.#connection.answered(sent.id, this.#identity, signal) : sent;
      if (fault) throw new BusinessFault(fault.name, fault);
      if (state !== "answered") throw new TabaneError("no-reply", `the message ${name} was delivered to a receiver that does not reply`);
      return reply;
    });
  }

  getMessage(message: string): Answer<"getMessage"> {
    return this.#ask("getMessage", { message });
  }

  messages(query?: Query<"messages">): Answer<"messages"> {
    return this.#list("messages", query);
  }

  /** Tells every activity that is listening for a signal now. */
  signal(name: string, data?: unknown, options?: Options<"signal", "name" | "data">): Answer<"signal"> {
    return this.#command("signal", { name, data }, options);
  }

  /** Timers, and subscriptions to messages and signals. */
  waits(query?: Query<"waits">): Answer<"waits"> {
    return this.#list("waits", query);
  }

  /** Fires a timer now, whenever it is due. */
  fireTimer(timer: string, options?: Options<"fireTimer", "timer">): Answer<"fireTimer"> {
    return this.#command("fireTimer", { timer }, options);
  }

  // Repair

  incidents(query?: Query<"incidents">): Answer<"incidents"> {
    return this.#list("incidents", query);
  }

  retryIncident(incident: string, options?: Options<"retryIncident", "incident">): Answer<"retryIncident"> {
    return this.#command("retryIncident", { incident }, options);
  }

  /** Goes on as if a live activity, task, job or incident had completed. */
  skipActivity(activity: string, options?: Options<"skipActivity", "activity">): Answer<"skipActivity"> {
    return this.#command("skipActivity", { activity }, options);
  }

  /** Drops what an instance is doing, and goes on at another activity. */
  moveInstance(instance: string, to: string, options?: Options<"moveInstance", "instance" | "to">): Answer<"moveInstance"> {
    return this.#command("moveInstance", { instance, to }, options);
  }

  // Users and groups

  /** Creates a user, or replaces all of one but their memberships. */
  saveUser(id: string, options?: Options<"saveUser", "id">): Answer<"saveUser"> {
    return this.#command("saveUser", { id }, options);
  }

  deleteUser(user: string, options?: Options<"deleteUser", "user">): Answer<"deleteUser"> {
    return this.#command("deleteUser", { user }, options);
  }

  getUser(user: string): Answer<"getUser"> {
    return this.#ask("getUser", { user });
  }

  users(query?: Query<"users">): Answer<"users"> {
    return this.#list("users", query);
  }

  /** Creates a group, or replaces all of it but its members. */
  saveGroup(id: string, options?: Options<"saveGroup", "id">): Answer<"saveGroup"> {
    return this.#command("saveGroup", { id }, options);
  }

  deleteGroup(group: string, options?: Options<"deleteGroup", "group">): Answer<"deleteGroup"> {
    return this.#command("deleteGroup", { group }, options);
  }

  getGroup(group: string): Answer<"getGroup"> {
    return this.#ask("getGroup", { group });
  }

  groups(query?: Query<"groups">): Answer<"groups"> {
    return this.#list("groups", query);
  }

  addMember(group: string, user: string, options?: Options<"setMembership", "group" | "user" | "member">): Answer<"setMembership"> {
    return this.#command("setMembership", { group, user, member: true }, options);
  }

  removeMember(group: string, user: string, options?: Options<"setMembership", "group" | "user" | "member">): Answer<"setMembership"> {
    return this.#command("setMembership", { group, user, member: false }, options);
  }
}
