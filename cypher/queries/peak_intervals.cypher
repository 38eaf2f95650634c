// The intervals in which an emotion's mean share was highest, shrunk as if ten more users had the usual share.
// $emotion: emotion = anger
// $limit: count = 10
MATCH (s:State)
WHERE s.start IS NOT NULL
// These always hold. They let Neo4j read the index of States and nothing else.
  AND s.user IS NOT NULL AND s.posts IS NOT NULL AND s.dominant IS NOT NULL AND s.anger_share IS NOT NULL
  AND s.disgust_share IS NOT NULL AND s.fear_share IS NOT NULL AND s.joy_share IS NOT NULL
  AND s.sadness_share IS NOT NULL AND s.surprise_share IS NOT NULL
WITH s.start AS start,
     s.anger_share AS anger, s.disgust_share AS disgust, s.fear_share AS fear,
     s.joy_share AS joy, s.sadness_share AS sadness, s.surprise_share AS surprise
WITH start,
     CASE $emotion
       WHEN 'anger' THEN anger WHEN 'disgust' THEN disgust WHEN 'fear' THEN fear
       WHEN 'joy' THEN joy WHEN 'sadness' THEN sadness WHEN 'surprise' THEN surprise
     END AS x
WITH start, count(*) AS users, sum(x) AS total
WITH collect({start: start, users: users, total: total}) AS intervals, sum(total) AS overall, sum(users) AS states
UNWIND intervals AS one
// Grouping lets go of the list, which Neo4j would count once for each row that it sorts.
WITH one.start AS start, max(one.users) AS users, max(one.total) AS total, max(overall / states) AS usual
RETURN start, users, total / users AS share, usual, (total + 10 * usual) / (users + 10) AS score
ORDER BY score DESC, start LIMIT $limit
