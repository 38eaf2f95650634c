// name: last
MATCH (r:Run) WHERE r.status = $status OR $status = ''
WITH r.id AS id, r.started AS started
ORDER BY started DESC LIMIT 1
RETURN id

// name: unfinished
MATCH (r:Run) WHERE r.status = $status RETURN r.id AS id

// name: posts_within
MATCH (u:User {id: author})
MATCH (u)-[:POSTED]->(n:Post) WHERE n.time >= since AND n.time < until

// name: changes_within
MATCH (c:Change) WHERE c.time >= $since AND c.time < $until RETURN c.user AS user, c.time AS time

// The rest serve a run that is spread over workers.

// name: some_unscored (neo4j)
MATCH (p:Post) WHERE p.model IS NULL OR p.model <> $model RETURN p.id AS id LIMIT $size

// name: nth_time (neo4j)
MATCH (p:Post) WHERE p.time >= $since
RETURN p.time AS time ORDER BY time SKIP $skip LIMIT 1

// name: put_scratch (neo4j)
MERGE (s:Scratch {id: $id}) SET s.data = $data

// name: scratch (neo4j)
MATCH (s:Scratch) WHERE s.id STARTS WITH $prefix RETURN s.id AS id, s.data AS data

// name: all_scratch (neo4j)
MATCH (s:Scratch) WHERE s.id STARTS WITH $prefix RETURN s.id AS key
