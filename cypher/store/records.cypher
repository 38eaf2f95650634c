// How Neo4j returns what a reading statement, <inner>, has found: each record is a list of rows.
// The driver's cost is mostly per record. Until it is sent, a node or link takes the server only a reference.

// name: rows (neo4j)
CALL () { <inner> } RETURN [[<columns>]]

// name: few (neo4j)
CALL () { <inner> } RETURN collect([<columns>])

// name: nodes (neo4j)
CALL () { <inner> RETURN collect(n) AS found }
UNWIND range(0, size(found) - 1, 500) AS first
// One that a writer has removed meanwhile has no id.
RETURN [n IN found[first..first + 500] WHERE n.id IS NOT NULL | [<columns>]]

// name: links (neo4j)
CALL () { <inner> RETURN collect(e) AS found }
UNWIND range(0, size(found) - 1, 500) AS first
RETURN [e IN found[first..first + 500] | [<columns>]]
