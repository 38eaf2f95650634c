// A user's posts, newest first, with their text scores.
// $user: user
// $limit: count = 50
// $since: time = 1900-01-01
// $until: time = 9999-01-01
MATCH (:User {id: $user})-[:POSTED]->(p:Post)
WHERE p.time >= $since AND p.time < $until
RETURN p.id AS id, p.time AS time, p.kind AS kind, p.labels AS labels, p.polarity AS polarity,
       p.intensity AS intensity,
       p.anger AS anger, p.disgust AS disgust, p.fear AS fear,
       p.joy AS joy, p.sadness AS sadness, p.surprise AS surprise,
       p.text AS text
ORDER BY time DESC, id LIMIT $limit
