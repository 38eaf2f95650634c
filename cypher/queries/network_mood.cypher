// The mean shares in each interval. Every user who wrote counts once.
// $since: time = 1900-01-01
// $until: time = 9999-01-01
MATCH (s:State)
WHERE s.start >= $since AND s.start < $until
RETURN s.start AS start, count(*) AS users, sum(s.posts) AS posts, avg(s.polarity) AS polarity,
       avg(s.anger_share) AS anger, avg(s.disgust_share) AS disgust, avg(s.fear_share) AS fear,
       avg(s.joy_share) AS joy, avg(s.sadness_share) AS sadness, avg(s.surprise_share) AS surprise
ORDER BY start
