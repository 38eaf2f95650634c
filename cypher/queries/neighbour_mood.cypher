// The mean shares, in each interval, of the people whom a user follows or has retweeted, mentioned or answered.
// $user: user
// $since: time = 1900-01-01
// $until: time = 9999-01-01
MATCH (u:User {id: $user})-[:FOLLOWS|RETWEETED|MENTIONED|REPLIED_TO]->(neighbour:User)
WHERE neighbour.id <> u.id
WITH DISTINCT neighbour
MATCH (neighbour)-[:HAS_STATE]->(s:State)
// Filtering after WITH keeps the embedded store from scanning every State.
WITH s WHERE s.start >= $since AND s.start < $until
RETURN s.start AS start, count(*) AS neighbours, sum(s.posts) AS posts, avg(s.polarity) AS polarity,
       avg(s.anger_share) AS anger, avg(s.disgust_share) AS disgust, avg(s.fear_share) AS fear,
       avg(s.joy_share) AS joy, avg(s.sadness_share) AS sadness, avg(s.surprise_share) AS surprise
ORDER BY start
