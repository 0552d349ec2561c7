CREATE TABLE conversations (
    -- Sent as X-Brain-Conversation-Id, so it names the remote session too.
    id         TEXT PRIMARY KEY,
    owner      TEXT NOT NULL,
    label      TEXT NOT NULL,
    archived   INTEGER NOT NULL DEFAULT 0,
    -- Kept here, so that nothing has to count a long history.
    messages   INTEGER NOT NULL DEFAULT 0,
    -- A reset leaves this alone: a seq never names two messages.
    last_seq   INTEGER NOT NULL DEFAULT 0,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    UNIQUE (owner, label)
) STRICT;

CREATE TABLE messages (
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    seq          INTEGER NOT NULL,
    role         TEXT NOT NULL CHECK (role IN ('user', 'assistant')),
    request_id   TEXT NOT NULL,
    model        TEXT NOT NULL,
    created_at   TEXT NOT NULL,
    content      TEXT NOT NULL,
    PRIMARY KEY (conversation, seq)
) STRICT;

CREATE TABLE jobs (
    -- The order of the queue.
    place        INTEGER PRIMARY KEY,
    id           TEXT NOT NULL UNIQUE,
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    description  TEXT NOT NULL,
    state        TEXT NOT NULL,
    -- The process that runs it. NULL once it has ended.
    worker       TEXT,
    created_at   TEXT NOT NULL,
    ended_at     TEXT,
    error        TEXT,
    receipt      TEXT,
    CHECK ((worker IS NOT NULL) = (state IN ('queued', 'running')))
) STRICT;

CREATE INDEX jobs_by_conversation ON jobs (conversation, place);
CREATE INDEX unfinished_jobs ON jobs (conversation, place) WHERE worker IS NOT NULL;
