// Nodes of any label. In all these files, a reading statement without RETURN leaves the columns to the session.

// name: any
MATCH (n) RETURN 1 AS found LIMIT 1

// name: count
MATCH (n:<label>) RETURN count(*) AS total

// name: all
MATCH (n:<label>)

// name: by_id
MATCH (n:<label> {id: key})

// name: update
MATCH (n:<label> {id: id}) SET <assignments>

// name: remove
MATCH (n:<label> {id: key}) DETACH DELETE n

// name: insert (ladybug)
COPY <label><columns> FROM $rows

// name: insert (neo4j)
CREATE (:<label> {<properties>})

// name: insert_owned (neo4j)
OPTIONAL MATCH (owner:User {id: user})
CREATE (n:<label> {<properties>})
WITH owner, n WHERE owner IS NOT NULL
CREATE (owner)-[:<link>]->(n)
