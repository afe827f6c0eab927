-- Flowable's tables. Times are in UTC.

CREATE VIEW act_re_procdef AS
SELECT id AS id_, writes AS rev_, facts->>'name' AS name_, process AS key_, version AS version_,
    facts->>'deployment' AS deployment_id_, facts->>'resource' AS resource_name_, NULL::text AS dgrm_resource_name_,
    (SELECT (n.facts->>'hasForm')::boolean FROM tabane_nodes n WHERE (definition, node) = (d.owner, 0)) AS has_start_form_key_,
    tenant AS tenant_id_
FROM tabane_definitions d WHERE NOT (facts->>'deleted')::boolean;

CREATE VIEW act_re_deployment AS
SELECT owner::text AS id_, facts->>'name' AS name_, tabane_time((facts->>'deployed')::bigint) AS deploy_time_,
    facts->>'category' AS category_, facts->>'engine' AS engine_version_, facts->>'tenant' AS tenant_id_
FROM tabane_facts WHERE kind = 12;

CREATE VIEW act_re_model AS
SELECT owner::text AS id_, writes AS rev_, facts->>'name' AS name_, facts->>'content' AS model_editor_json_,
    owner::text AS editor_source_value_id_, facts->>'deployment' AS deployment_id_,
    tabane_time((facts->>'created')::bigint) AS create_time_, tabane_time((facts->>'saved')::bigint) AS last_update_time_,
    facts->>'tenant' AS tenant_id_
FROM tabane_facts WHERE kind = 14;

CREATE VIEW act_ge_bytearray AS
SELECT owner || '-' || number AS id_, writes AS rev_, facts->>'name' AS name_, owner::text AS deployment_id_,
    substring(body FROM length(body) - (facts->>'length')::integer + 1) AS bytes_
FROM tabane_records WHERE kind = 13
UNION ALL
SELECT id_, rev_, 'source', NULL, convert_to(model_editor_json_, 'UTF8') FROM act_re_model;

CREATE VIEW act_ge_property AS
SELECT 'schema.version' AS name_, schema_version::text AS value_, 1 AS rev_ FROM tabane_format
UNION ALL
SELECT 'next.dbid', facts->>'next', writes FROM tabane_facts WHERE (owner, kind, number) = (0, 0, 0);

CREATE VIEW act_id_user AS
SELECT facts->>'id' AS id_, writes AS rev_, facts->>'first' AS first_, facts->>'last' AS last_, facts->>'email' AS email_,
    NULL::text AS pwd_, NULL::text AS salt_, NULL::text AS picture_id_, facts->>'tenant' AS tenant_id_
FROM tabane_facts WHERE kind = 33;

CREATE VIEW act_id_group AS
SELECT facts->>'id' AS id_, writes AS rev_, facts->>'name' AS name_, facts->>'type' AS type_, facts->>'tenant' AS tenant_id_
FROM tabane_facts WHERE kind = 34;

CREATE VIEW act_id_membership AS
SELECT u.facts->>'id' AS user_id_, g.facts->>'id' AS group_id_, u.facts->>'tenant' AS tenant_id_
FROM tabane_facts u, json_array_elements_text(u.facts->'groups') AS member (serial), tabane_facts g
WHERE u.kind = 33 AND g.kind = 34 AND g.facts->>'serial' = member.serial;

CREATE VIEW act_hi_procinst AS
SELECT instance_id AS id_, writes AS rev_, instance_id AS proc_inst_id_, facts->>'key' AS business_key_,
    definition_id AS proc_def_id_, tabane_time(started) AS start_time_, tabane_time(ended) AS end_time_,
    ended - started AS duration_, facts->>'by' AS start_user_id_, facts->'caller'->>0 AS super_process_instance_id_,
    CASE WHEN state IN ('Faulted', 'Terminated') THEN coalesce(facts->>'reason', lower(state)) END AS delete_reason_,
    tenant AS tenant_id_
FROM tabane_instances;

-- Like Flowable's, executions are the instance, its running scopes, and the activities where they stand.
CREATE VIEW act_ru_execution AS
SELECT tabane_execution_id(i.owner, e.number) AS id_, i.writes AS rev_, i.instance_id AS proc_inst_id_,
    CASE e.number WHEN 1 THEN i.facts->>'key' END AS business_key_,
    CASE WHEN e.number > 1 THEN tabane_execution_id(i.owner, e.scope) END AS parent_id_, i.definition_id AS proc_def_id_,
    super.id AS super_exec_, super.id AS super_exec_id_, e.id AS act_id_, e.is_active AS is_active_,
    e.is_concurrent AS is_concurrent_, e.is_scope AS is_scope_,
    CASE WHEN i.facts->'suspended' IS NULL THEN 1 ELSE 2 END AS suspension_state_,
    tabane_time(e.started) AS start_time_, i.tenant AS tenant_id_
FROM tabane_instances i, LATERAL (
    SELECT 1::bigint AS number, 0::bigint AS scope, NULL AS id, true AS is_active, false AS is_concurrent, true AS is_scope, i.started
    UNION ALL
    SELECT u.number, (u.a->>3)::bigint, n.id, u.first_child = u.number,
        u.first_child = u.number AND count(*) FILTER (WHERE u.first_child = u.number) OVER (PARTITION BY u.a->>3) > 1,
        n.kind = 'scope', (u.a->>8)::bigint
    FROM tabane_unended u,
        LATERAL (SELECT id, kind FROM tabane_nodes WHERE (definition, node) = (i.definition, u.node) LIMIT 1) n
    WHERE u.owner = i.owner AND u.number > 1 AND u.a->>8 IS NOT NULL
        AND n.kind NOT IN ('sequence', 'flow', 'graph', 'switch', 'while')
    OFFSET 0
) e, LATERAL (
    SELECT CASE e.number WHEN 1 THEN tabane_work_id((i.facts->'caller'->>0)::bigint, (i.facts->'caller'->>1)::bigint) END AS id
) super
WHERE i.ended IS NULL;

CREATE VIEW tabane_task_columns AS
SELECT id AS id_, writes AS rev_, facts->>'name' AS name_, facts->>'parent' AS parent_task_id_,
    facts->>'description' AS description_, (facts->>'priority')::bigint AS priority_, facts->>'owner' AS owner_,
    facts->>'assignee' AS assignee_, upper(facts->>'delegation') AS delegation_, instance_id AS proc_inst_id_,
    execution_id AS execution_id_, definition_id AS proc_def_id_, facts->>'activity' AS task_def_key_,
    coalesce(t.facts->>'formKey', (SELECT n.facts->>'formKey' FROM tabane_nodes n
        WHERE (definition, node) = ((t.facts->>'definition')::bigint, (t.facts->>'node')::bigint))) AS form_key_,
    tabane_time((facts->>'due')::bigint) AS due_date_, tabane_time((facts->>'claimed')::bigint) AS claim_time_,
    facts->>'tenant' AS tenant_id_, ARRAY(SELECT member->>0 FROM json_array_elements(facts->'members') member) AS member_inst_ids_,
    created, ended, facts
FROM tabane_tasks t;

CREATE VIEW act_ru_task AS
SELECT id_, rev_, name_, parent_task_id_, description_, priority_, tabane_time(created) AS create_time_, owner_, assignee_,
    delegation_, proc_inst_id_, execution_id_, proc_def_id_, task_def_key_, form_key_, due_date_, claim_time_,
    CASE WHEN facts->'suspended' IS NULL THEN 1 ELSE 2 END AS suspension_state_, tenant_id_, member_inst_ids_
FROM tabane_task_columns WHERE ended IS NULL;

CREATE VIEW act_hi_taskinst AS
SELECT id_, rev_, proc_inst_id_, execution_id_, proc_def_id_, task_def_key_, name_, parent_task_id_, description_, owner_,
    assignee_, tabane_time(created) AS start_time_, claim_time_, tabane_time(ended) AS end_time_, ended - created AS duration_,
    CASE WHEN facts->'canceled' IS NOT NULL THEN 'canceled' END AS delete_reason_, priority_, due_date_, form_key_,
    tenant_id_, member_inst_ids_
FROM tabane_task_columns;

CREATE VIEW act_ru_identitylink AS
SELECT concat_ws(':', t.id, link.side, link.position) AS id_, t.writes AS rev_, 'candidate' AS type_,
    CASE link.side WHEN 'user' THEN link.name END AS user_id_, CASE link.side WHEN 'group' THEN link.name END AS group_id_,
    t.id AS task_id_, t.instance_id AS proc_inst_id_, NULL::text AS proc_def_id_
FROM tabane_tasks t, LATERAL (
    SELECT 'user', * FROM json_array_elements_text(t.facts->'users') WITH ORDINALITY
    UNION ALL
    SELECT 'group', * FROM json_array_elements_text(t.facts->'groups') WITH ORDINALITY
) AS link (side, name, position)
WHERE t.ended IS NULL
UNION ALL
SELECT instance_id || ':starter', writes, 'starter', facts->>'by', NULL, NULL, instance_id, NULL
FROM tabane_instances WHERE ended IS NULL AND facts->'by' IS NOT NULL;

CREATE VIEW act_hi_actinst AS
SELECT tabane_work_id(a.owner, a.number) AS id_, a.definition_id AS proc_def_id_, a.instance_id AS proc_inst_id_,
    tabane_work_id(a.owner, a.number) AS execution_id_, a.id AS act_id_, t.id AS task_id_, a.name AS act_name_,
    CASE a.kind WHEN 'task' THEN 'userTask' WHEN 'invoke' THEN 'serviceTask' WHEN 'function' THEN 'serviceTask'
        WHEN 'receive' THEN 'receiveTask' WHEN 'send' THEN 'sendTask' WHEN 'call' THEN 'callActivity'
        WHEN 'scope' THEN 'subProcess' ELSE a.kind END AS act_type_,
    t.facts->>'assignee' AS assignee_, tabane_time(a.started) AS start_time_, tabane_time(a.ended) AS end_time_,
    a.ended - a.started AS duration_,
    CASE WHEN a.state IN ('Canceled', 'Faulted', 'Omitted') THEN lower(a.state) END AS delete_reason_, a.tenant AS tenant_id_
FROM tabane_activities a LEFT JOIN LATERAL (
    -- Most tasks have their activity's id. A batch, or a task that was asked for again, has its own.
    (SELECT tabane_work_id(owner, number) AS id, facts FROM tabane_facts
    WHERE a.kind = 'task' AND (owner, kind, number) = (a.owner, 6, a.number) AND facts->'canceled' IS NULL)
    UNION ALL
    (SELECT id, facts FROM tabane_tasks
    WHERE a.kind = 'task' AND instance_id = a.instance_id AND execution_id = tabane_work_id(a.owner, a.number)
    ORDER BY created DESC)
    LIMIT 1
) t ON true
WHERE a.number > 1 AND a.started IS NOT NULL AND a.kind NOT IN ('sequence', 'flow', 'graph');

CREATE VIEW tabane_variable_columns AS
SELECT coalesce('task:' || task_id, execution_id) || ':' || name AS id_, writes AS rev_, name AS name_,
    CASE WHEN type <> 'number' THEN type WHEN whole BETWEEN -2147483648 AND 2147483647 THEN 'integer' ELSE 'long' END AS type_,
    execution_id AS execution_id_, instance_id AS proc_inst_id_, task_id AS task_id_, NULL::text AS bytearray_id_,
    (value->>'double')::double precision AS double_, whole AS long_,
    CASE WHEN type IN ('string', 'number') THEN value #>> '{}' ELSE value->>'json' END AS text_, NULL::text AS text2_, is_live
FROM (
    SELECT instance_id, tabane_execution_id(owner, scope) AS execution_id, NULL::text AS task_id, writes, name, value, is_live
    FROM tabane_variables
    UNION ALL
    SELECT instance_id, execution_id, id, writes, key, value, ended IS NULL FROM tabane_tasks, json_each(facts->'variables')
) every, LATERAL (
    SELECT tabane_type(value) AS type,
        CASE json_typeof(value) WHEN 'number' THEN value::text::bigint WHEN 'boolean' THEN value::text::boolean::integer
            ELSE (value->>'date')::bigint END AS whole
) typed;

CREATE VIEW act_ru_variable AS
SELECT id_, rev_, type_, name_, execution_id_, proc_inst_id_, task_id_, bytearray_id_, double_, long_, text_, text2_
FROM tabane_variable_columns WHERE is_live;

CREATE VIEW act_hi_varinst AS
SELECT id_, rev_, proc_inst_id_, execution_id_, task_id_, name_, type_ AS var_type_, bytearray_id_, double_, long_, text_, text2_
FROM tabane_variable_columns;
