CREATE TABLE internal.host_limits (
    host VARCHAR NOT NULL, state VARCHAR NOT NULL, delay_s DOUBLE, detail VARCHAR, last_requested TIMESTAMPTZ NOT NULL
);

CREATE VIEW host_limits AS -- The hosts that asked the crawler to slow down, or blocked it.
SELECT
    host, -- Its name, or an IP address and port
    state, -- throttled, blocked, or recovering: it refused nothing this time, and its delay is shrinking
    delay_s, -- The delay that the next night starts with, if that is longer than the setting
    detail, -- What it answered
    last_requested -- When the run began that saw this. After 30 days with no request, the row goes
FROM internal.host_limits;
