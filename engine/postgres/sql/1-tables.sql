-- Every record of the runtime. All that belongs to one instance has the same owner.
CREATE TABLE tabane_records (
    owner bigint NOT NULL,
    number bigint NOT NULL,
    revision bigint NOT NULL,
    writes integer NOT NULL DEFAULT 1,
    kind smallint NOT NULL,
    -- For instances and tasks: the instance by which the views find the row.
    instance bigint,
    key bytea NOT NULL,
    body bytea NOT NULL,
    -- What the views show of the body. Unlike jsonb, json is small and needs no conversion when written.
    facts json,
    PRIMARY KEY (owner, kind, number)
) WITH (fillfactor = 90, autovacuum_vacuum_scale_factor = 0.02);

-- The views show ids as text.
CREATE INDEX tabane_records_by_instance ON tabane_records ((instance::text)) WHERE instance IS NOT NULL;

-- The planner takes no statistics from a partial index, and would expect thousands of rows for one id.
CREATE STATISTICS tabane_records_of_instance ON (instance::text) FROM tabane_records;

-- Definitions, deployments, resources, drafts, users and groups are few among the rest.
CREATE INDEX tabane_records_by_kind ON tabane_records (kind, owner) WHERE kind IN (11, 12, 13, 14, 33, 34);

-- The runtime's index, in chunks. Each has the entries of a hashed term up to its fence, and past the fence before.
CREATE TABLE tabane_entries (
    term bigint NOT NULL,
    size integer NOT NULL,
    fence bytea NOT NULL,
    entries bytea NOT NULL,
    PRIMARY KEY (term, fence)
) WITH (fillfactor = 90, autovacuum_vacuum_scale_factor = 0.02);

-- What commits have done to the index and the feed, until it is merged into them. A commit holds its lane to its
-- end, so within a lane the rows become visible in the order of their ids.
CREATE TABLE tabane_log (
    id bigint GENERATED ALWAYS AS IDENTITY,
    lane smallint NOT NULL,
    changes bytea NOT NULL,
    feed bytea,
    PRIMARY KEY (lane, id)
) WITH (toast_tuple_target = 8160, vacuum_truncate = false);

-- Its rows are mostly hashes, and live for less than a second.
ALTER TABLE tabane_log ALTER changes SET STORAGE EXTERNAL, ALTER feed SET STORAGE EXTERNAL;

-- The order in which history was committed.
CREATE TABLE tabane_feed (
    number bigint PRIMARY KEY,
    at bigint NOT NULL,
    page bytea NOT NULL
);

-- One row, with the last id of each lane that has been merged.
CREATE TABLE tabane_progress (
    is_only boolean PRIMARY KEY DEFAULT true CHECK (is_only),
    next_page bigint NOT NULL,
    merged bigint[] NOT NULL
);

INSERT INTO tabane_progress (next_page, merged) VALUES (0, array_fill(0, ARRAY[8]));

-- Returns the positions, from 1, of the checks that fail. Only if there are none does it write.
--
-- The locks cover absent rows too, and leave nothing on disk. All callers take them in ascending order and
-- write only rows that they cover, so none deadlocks. Each lookup is a subquery with a limit, so that a plan
-- which was made while the tables were small stays good.
CREATE FUNCTION tabane_commit(
    new_revision bigint,
    lock_ids integer[], lock_is_exclusive boolean[],
    owners bigint[], kinds smallint[], numbers bigint[],
    -- A null revision expects no row.
    is_checked boolean[], revisions bigint[],
    -- A write with a null body deletes.
    is_written boolean[], keys bytea[], bodies bytea[], instances bigint[], all_facts text[],
    index_changes bytea, feed_page bytea
) RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
    conflicts bigint[];
    places tid[];
    own_lane integer := 1;
BEGIN
    PERFORM CASE WHEN is_exclusive
        THEN pg_advisory_xact_lock('tabane_records'::regclass::integer, id)
        ELSE pg_advisory_xact_lock_shared('tabane_records'::regclass::integer, id) END
    FROM unnest(lock_ids, lock_is_exclusive) AS locks (id, is_exclusive);

    -- Functions in a select list hand their rows on one by one, in the arrays' order.
    SELECT array_agg(r.ctid), array_agg(c.position) FILTER (WHERE c.checks AND c.revision IS DISTINCT FROM r.revision)
    INTO places, conflicts
    FROM (
        SELECT unnest(owners) AS owner, unnest(kinds) AS kind, unnest(numbers) AS number, unnest(is_checked) AS checks,
            unnest(revisions) AS revision, generate_series(1, cardinality(owners)) AS position
    ) c LEFT JOIN LATERAL (
        SELECT ctid, revision FROM tabane_records WHERE (owner, kind, number) = (c.owner, c.kind, c.number) LIMIT 1
    ) r ON true;
    IF conflicts IS NOT NULL OR true <> ALL (is_written) THEN
        RETURN coalesce(conflicts, '{}');
    END IF;

    WITH w AS (
        SELECT * FROM (
            SELECT unnest(places) AS place, unnest(is_written) AS writes, unnest(owners) AS owner, unnest(kinds) AS kind,
                unnest(numbers) AS number, unnest(keys) AS key, unnest(bodies) AS body, unnest(instances) AS instance,
                unnest(all_facts) AS facts
        ) given WHERE writes
    ), deleted AS (
        DELETE FROM tabane_records WHERE ctid = ANY (ARRAY(SELECT place FROM w WHERE body IS NULL))
    ), updated AS (
        UPDATE tabane_records r
        SET revision = new_revision, writes = r.writes % 2147483647 + 1, body = w.body, instance = w.instance,
            facts = w.facts::json
        FROM w WHERE r.ctid = w.place AND w.place IS NOT NULL AND w.body IS NOT NULL
    )
    INSERT INTO tabane_records (owner, kind, number, revision, key, body, instance, facts)
    SELECT owner, kind, number, new_revision, key, body, instance, facts::json FROM w WHERE place IS NULL AND body IS NOT NULL;

    IF index_changes <> '' OR feed_page IS NOT NULL THEN
        -- Whoever holds a lane waits for no other lock.
        WHILE NOT pg_try_advisory_xact_lock('tabane_log'::regclass::integer, own_lane) LOOP
            own_lane := own_lane + 1;
            IF own_lane > 8 THEN
                own_lane := 1 + pg_backend_pid() % 8;
                PERFORM pg_advisory_xact_lock('tabane_log'::regclass::integer, own_lane);
            END IF;
        END LOOP;
        INSERT INTO tabane_log (lane, changes, feed) VALUES (own_lane, index_changes, feed_page);
    END IF;
    RETURN '{}';
END
$$;
