// The users whom the most people follow, retweet, mention or answer, with their mean shares.
// $limit: count = 20
MATCH (fan:User)-[:FOLLOWS|RETWEETED|MENTIONED|REPLIED_TO]->(u:User)
WHERE id(fan) <> id(u)
WITH u, count(DISTINCT id(fan)) AS audience
ORDER BY audience DESC, u.id LIMIT $limit
OPTIONAL MATCH (u)-[:HAS_STATE]->(s:State)
RETURN u.id AS user, u.handle AS handle, audience, count(s.id) AS states,
       avg(s.anger_share) AS anger, avg(s.disgust_share) AS disgust, avg(s.fear_share) AS fear,
       avg(s.joy_share) AS joy, avg(s.sadness_share) AS sadness, avg(s.surprise_share) AS surprise
ORDER BY audience DESC, user
