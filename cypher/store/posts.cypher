// name: between
MATCH (n:Post) WHERE n.time >= $since AND n.time < $until

// name: of_users
MATCH (u:User {id: key})
MATCH (u)-[:POSTED]->(n:Post) WHERE n.time >= $since AND n.time < $until

// name: answers_to
MATCH (n:Post) WHERE n.reply_to = key

// name: unscored
MATCH (n:Post) WHERE n.model IS NULL OR n.model <> $model

// name: summary
MATCH (p:Post)
RETURN p.kind AS kind, p.model AS model, p.unscored AS unscored,
       count(*) AS posts, min(p.time) AS earliest, max(p.time) AS latest
