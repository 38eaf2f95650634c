// The mean shares in each interval. Every user who wrote counts once.
// $since: time = 1900-01-01
// $until: time = 9999-01-01
MATCH (s:State)
WHERE s.start >= $since AND s.start < $until
// These always hold. They let Neo4j read the index of States and nothing else.
  AND s.user IS NOT NULL AND s.posts IS NOT NULL AND s.dominant IS NOT NULL AND s.anger_share IS NOT NULL
  AND s.disgust_share IS NOT NULL AND s.fear_share IS NOT NULL AND s.joy_share IS NOT NULL
  AND s.sadness_share IS NOT NULL AND s.surprise_share IS NOT NULL
RETURN s.start AS start, count(*) AS users, sum(s.posts) AS posts, avg(s.polarity) AS polarity,
       avg(s.anger_share) AS anger, avg(s.disgust_share) AS disgust, avg(s.fear_share) AS fear,
       avg(s.joy_share) AS joy, avg(s.sadness_share) AS sadness, avg(s.surprise_share) AS surprise
ORDER BY start
