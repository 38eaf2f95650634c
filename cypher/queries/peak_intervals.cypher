// The intervals in which an emotion's mean share was highest, shrunk as if ten more users had the usual share.
// $emotion: emotion = anger
// $limit: count = 10
MATCH (s:State)
WITH s.start AS start,
     CASE $emotion
       WHEN 'anger' THEN s.anger_share WHEN 'disgust' THEN s.disgust_share WHEN 'fear' THEN s.fear_share
       WHEN 'joy' THEN s.joy_share WHEN 'sadness' THEN s.sadness_share WHEN 'surprise' THEN s.surprise_share
     END AS x
WITH start, count(*) AS users, sum(x) AS total
WITH collect({start: start, users: users, total: total}) AS intervals, sum(total) AS overall, sum(users) AS states
UNWIND intervals AS one
RETURN one.start AS start, one.users AS users, one.total / one.users AS share, overall / states AS usual,
       (one.total + 10 * overall / states) / (one.users + 10) AS score
ORDER BY score DESC, start LIMIT $limit
