// The people tied to a user in either direction, closest first, with their mean shares.
// $user: user
// $limit: count = 50
MATCH (u:User {id: $user})-[e:FOLLOWS|RETWEETED|MENTIONED|REPLIED_TO]-(neighbour:User)
WHERE neighbour.id <> u.id
WITH neighbour, sum(e.weight) AS weight
ORDER BY weight DESC, neighbour.id LIMIT $limit
OPTIONAL MATCH (neighbour)-[:HAS_STATE]->(s:State)
RETURN neighbour.id AS user, neighbour.handle AS handle, weight, count(s.id) AS states,
       avg(s.anger_share) AS anger, avg(s.disgust_share) AS disgust, avg(s.fear_share) AS fear,
       avg(s.joy_share) AS joy, avg(s.sadness_share) AS sadness, avg(s.surprise_share) AS surprise
ORDER BY weight DESC, user
