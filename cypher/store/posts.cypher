// name: between
MATCH (n:Post) WHERE n.time >= $since AND n.time < $until RETURN <columns>

// name: of_users
MATCH (u:User {id: key})
MATCH (u)-[:POSTED]->(n:Post) WHERE n.time >= $since AND n.time < $until
RETURN <columns>

// name: answers_to
MATCH (n:Post) WHERE n.reply_to = key RETURN n.id AS id

// name: unscored
MATCH (p:Post) WHERE p.model IS NULL OR p.model <> $model RETURN p.id AS id

// name: summary
MATCH (p:Post)
RETURN p.kind AS kind, p.model AS model, p.unscored AS unscored,
       count(*) AS posts, min(p.time) AS earliest, max(p.time) AS latest
