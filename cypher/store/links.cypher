// Relationships of any one type.

// name: count
MATCH ()-[e:<label>]->() RETURN count(*) AS total

// name: all
MATCH (a:<source>)-[e:<label>]->(b:<target>)
RETURN a.id AS source, b.id AS target<columns>

// name: from
MATCH (a:<source> {id: key})
MATCH (a)-[e:<label>]->(b:<target>)
RETURN a.id AS source, b.id AS target<columns>

// name: insert (neo4j)
MATCH (a:<source> {id: source})
MATCH (b:<target> {id: target})
CREATE (a)-[:<label> {<properties>}]->(b)
