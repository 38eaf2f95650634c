// name: between
MATCH (n:State) WHERE n.start >= $since AND n.start < $until

// name: of_users
MATCH (u:User {id: key})
MATCH (u)-[:HAS_STATE]->(n:State) WHERE n.start >= $since AND n.start < $until

// name: stale
MATCH (n:State) WHERE n.run <> $run

// name: unlink (ladybug)
MATCH (s:State {id: source})
MATCH (s)-[e:NEXT]->(t:State) WHERE t.id = target
DELETE e

// name: link (neo4j)
MATCH (u:User {id: key})
WITH COLLECT { MATCH (u)-[:HAS_STATE]->(s:State) RETURN s ORDER BY s.start } AS chain
UNWIND range(0, size(chain) - 2) AS i
WITH chain[i] AS earlier, chain[i + 1] AS later
OPTIONAL MATCH (earlier)-[old:NEXT]->(linked)
WITH earlier, later, old WHERE old IS NULL OR linked <> later
DELETE old
CREATE (earlier)-[:NEXT]->(later)

// name: stage (neo4j)
MERGE (s:StagedState {id: id}) SET s += {<properties>}

// name: any_spare (neo4j)
MATCH (s:StagedState|OldState) RETURN 1 AS found LIMIT 1

// name: remove_spare (neo4j)
MATCH (s:StagedState|OldState) WITH s LIMIT $size DETACH DELETE s

// name: to_swap (neo4j)
MATCH (s:State|StagedState) RETURN s.user AS user, count(*) AS total

// name: swap (neo4j)
// Deleting the old ones here would take several times the memory.
UNWIND $users AS user
MATCH (u:User {id: user})
CALL (u) { MATCH (u)-[has:HAS_STATE]->(old:State) DELETE has REMOVE old:State SET old:OldState }
MATCH (new:StagedState {user: user})
REMOVE new:StagedState
SET new:State
CREATE (u)-[:HAS_STATE]->(new)
