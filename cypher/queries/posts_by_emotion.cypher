// The posts that show an emotion most. A given label counts as 1 or 0, ahead of the text's score.
// $emotion: emotion = anger
// $limit: count = 20
// $since: time = 1900-01-01
// $until: time = 9999-01-01
MATCH (p:Post)
WHERE p.time >= $since AND p.time < $until AND p.kind <> 'repost'
WITH p,
     CASE $emotion
       WHEN 'anger' THEN p.anger WHEN 'disgust' THEN p.disgust WHEN 'fear' THEN p.fear
       WHEN 'joy' THEN p.joy WHEN 'sadness' THEN p.sadness WHEN 'surprise' THEN p.surprise
     END AS scored
WITH p.id AS id, coalesce(scored, 0.0) AS tiebreak,
     CASE
       WHEN p.labels IS NULL THEN scored
       WHEN $emotion IN p.labels THEN 1.0
       WHEN 'neutral' IN p.labels OR 'anger' IN p.labels OR 'disgust' IN p.labels OR 'fear' IN p.labels
         OR 'joy' IN p.labels OR 'sadness' IN p.labels OR 'surprise' IN p.labels THEN 0.0
       ELSE scored
     END AS score
WHERE score > 0
WITH id, score, tiebreak ORDER BY score DESC, tiebreak DESC, id LIMIT $limit
MATCH (p:Post {id: id})
RETURN id, p.user AS user, p.time AS time, score, p.text AS text
ORDER BY score DESC, tiebreak DESC, id
