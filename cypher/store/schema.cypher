// Setting up and locking a graph. The labels and columns come from graphsvc/store/schema.py.

// name: node_table (ladybug)
CREATE NODE TABLE <label>(<columns>PRIMARY KEY (id))

// name: link_table (ladybug)
CREATE REL TABLE <label>(FROM <source> TO <target>, <columns>MANY_MANY)

// name: drop_table (ladybug)
DROP TABLE <label>

// name: checkpoint (ladybug)
CHECKPOINT

// name: unique_id (neo4j)
CREATE CONSTRAINT graphsvc_<label> IF NOT EXISTS FOR (n:<label>) REQUIRE n.id IS UNIQUE

// name: index (neo4j)
CREATE INDEX graphsvc_<name> IF NOT EXISTS FOR (n:<label>) ON (<columns>)

// name: await_indexes (neo4j)
CALL db.awaitIndexes(3600)

// name: mark (neo4j)
MERGE (format:Meta {id: 'graphsvc.format'}) ON CREATE SET format.value = $version
MERGE (made:Meta {id: 'graphsvc.indexes'}) SET made.value = $indexes
MERGE (lock:Meta {id: 'graphsvc.lock'}) ON CREATE SET lock.value = 'null'

// name: identity (neo4j)
CALL db.info() YIELD id RETURN id

// name: holder (neo4j)
MATCH (lock:Meta {id: 'graphsvc.lock'}) RETURN [coalesce(lock.holder, ''), timestamp() - lock.renewed]

// name: present (neo4j)
SHOW TRANSACTIONS YIELD metaData WHERE metaData.graphsvc_lease = $token RETURN count(*)

// name: take (neo4j)
// Here and below, the first SET locks the node, so that the holder cannot change after it is read.
MATCH (lock:Meta {id: 'graphsvc.lock'}) SET lock.value = 'null'
WITH lock WHERE coalesce(lock.holder, '') IN [$previous, $token]
SET lock.holder = $token, lock.renewed = timestamp()
RETURN count(lock)

// name: hold (neo4j)
MATCH (lock:Meta {id: 'graphsvc.lock'}) SET lock.value = 'null'
RETURN lock.holder = $token

// name: renew (neo4j)
MATCH (lock:Meta {id: 'graphsvc.lock'}) SET lock.value = 'null'
WITH lock WHERE lock.holder = $token
SET lock.renewed = timestamp()

// name: release (neo4j)
MATCH (lock:Meta {id: 'graphsvc.lock'}) SET lock.value = 'null'
WITH lock WHERE lock.holder = $token
REMOVE lock.holder, lock.renewed

// name: ping (neo4j)
RETURN 1
