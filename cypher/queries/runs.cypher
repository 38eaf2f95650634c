// The latest inference runs.
// $limit: count = 20
MATCH (r:Run)
RETURN r.id AS id, r.status AS status, r.method AS method, r.started AS started, r.finished AS finished,
       r.converged AS converged, r.error AS error, r.settings AS settings, r.timings AS timings
ORDER BY started DESC LIMIT $limit
