// What an explanation needs to know of the graph beyond a user and their ties, counted in the store.

// name: interval
// An interval's States, grouped by what the baselines depend on. A given marginal is exactly 0 or 1.
MATCH (s:State) WHERE s.start = $start
RETURN s.posts AS posts, s.given AS given,
       floor(s.anger) AS anger, floor(s.disgust) AS disgust, floor(s.fear) AS fear,
       floor(s.joy) AS joy, floor(s.sadness) AS sadness, floor(s.surprise) AS surprise,
       avg(s.anger_text) AS anger_text, avg(s.disgust_text) AS disgust_text, avg(s.fear_text) AS fear_text,
       avg(s.joy_text) AS joy_text, avg(s.sadness_text) AS sadness_text, avg(s.surprise_text) AS surprise_text,
       count(*) AS copies

// name: degree
// How many users are tied to each user by $until, and have a State at $start.
MATCH (u:User {id: key})
MATCH (u)-[e:FOLLOWS|RETWEETED|MENTIONED|REPLIED_TO]-(v:User)
WHERE v.id <> u.id AND (e.time IS NULL OR e.time < $until)
WITH DISTINCT u, v
MATCH (v)-[:HAS_STATE]->(s:State) WHERE s.start = $start AND s.given >= $given
RETURN u.id AS user, count(*) AS degree

// name: latest
MATCH (s:State) RETURN max(s.start) AS start
