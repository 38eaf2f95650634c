// Relationships of any one type.

// name: count
MATCH ()-[e:<label>]->() RETURN count(*) AS total

// name: all
MATCH (a:<source>)-[e:<label>]->(b:<target>)

// name: from
MATCH (a:<source> {id: key})
MATCH (a)-[e:<label>]->(b:<target>)

// name: insert (neo4j)
MATCH (a:<source> {id: source})
MATCH (b:<target> {id: target})
CREATE (a)-[:<label> {<properties>}]->(b)
