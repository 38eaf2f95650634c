// The posts that show an emotion most. A given label counts as 1 or 0, ahead of the text's score.
// $emotion: emotion = anger
// $limit: count = 20
// $since: time = 1900-01-01
// $until: time = 9999-01-01
MATCH (p:Post)
WHERE p.time >= $since AND p.time < $until
WITH p, p.labels AS labels,
     CASE $emotion
       WHEN 'anger' THEN p.anger WHEN 'disgust' THEN p.disgust WHEN 'fear' THEN p.fear
       WHEN 'joy' THEN p.joy WHEN 'sadness' THEN p.sadness WHEN 'surprise' THEN p.surprise
     END AS scored
WITH p.id AS id, coalesce(scored, 0.0) AS tiebreak,
     CASE
       WHEN labels IS NULL THEN scored
       WHEN p.kind = 'repost' THEN 0.0
       WHEN $emotion IN labels THEN 1.0
       WHEN 'neutral' IN labels OR 'anger' IN labels OR 'disgust' IN labels OR 'fear' IN labels
         OR 'joy' IN labels OR 'sadness' IN labels OR 'surprise' IN labels THEN 0.0
       ELSE scored
     END AS score
WHERE score > 0
WITH id, score, tiebreak ORDER BY score DESC, tiebreak DESC, id LIMIT $limit
MATCH (p:Post {id: id})
RETURN id, p.user AS user, p.time AS time, score, p.text AS text
ORDER BY score DESC, tiebreak DESC, id
