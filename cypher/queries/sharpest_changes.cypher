// The largest changes of an emotion's share from one of a user's States to their next. `score` is the change,
// shrunk where either State has few posts.
// $emotion: emotion = anger
// $limit: count = 20
// $since: time = 1900-01-01
// $until: time = 9999-01-01
MATCH (earlier)-[:NEXT]->(s:State)
WHERE s.start >= $since AND s.start < $until
WITH earlier, s.user AS user, s.start AS start,
     1.0 * earlier.posts * s.posts / (earlier.posts + s.posts) AS support,
     CASE $emotion
       WHEN 'anger' THEN earlier.anger_share WHEN 'disgust' THEN earlier.disgust_share WHEN 'fear' THEN earlier.fear_share
       WHEN 'joy' THEN earlier.joy_share WHEN 'sadness' THEN earlier.sadness_share WHEN 'surprise' THEN earlier.surprise_share
     END AS before,
     CASE $emotion
       WHEN 'anger' THEN s.anger_share WHEN 'disgust' THEN s.disgust_share WHEN 'fear' THEN s.fear_share
       WHEN 'joy' THEN s.joy_share WHEN 'sadness' THEN s.sadness_share WHEN 'surprise' THEN s.surprise_share
     END AS after
WITH earlier, user, start, before, after, (after - before) * support / (support + 2) AS score
ORDER BY abs(score) DESC, user, start LIMIT $limit
MATCH (u:User {id: user})
RETURN user, u.handle AS handle, earlier.start AS previous, start, before, after, after - before AS change, score
ORDER BY abs(score) DESC, user, start
