// name: posts
MATCH (t:Topic {id: $topic})
MATCH (n:Post)-[a:ABOUT]->(t)
WITH n, a.weight AS weight, a.weight * <factor> AS fit
RETURN n.id AS id, n.user AS user, n.time AS time, n.text AS text, weight, n.anger AS anger,
       n.disgust AS disgust, n.fear AS fear, n.joy AS joy, n.sadness AS sadness, n.surprise AS surprise
ORDER BY fit DESC, id LIMIT $most
