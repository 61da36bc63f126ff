-- name: remembered_delays
SELECT host, delay_s FROM internal.host_limits WHERE delay_s NOTNULL;

-- name: forget_host_limits
DELETE FROM internal.host_limits
WHERE host IN (SELECT unnest($hosts::VARCHAR[])) OR last_requested < $now::TIMESTAMPTZ - INTERVAL 30 DAY;
