// name: last
MATCH (r:Run) WHERE r.status = $status OR $status = ''
WITH r.id AS id, r.started AS started
ORDER BY started DESC LIMIT 1
RETURN id
