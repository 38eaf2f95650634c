// The topics whose posts show most of an emotion. `graphsvc topics` finds them.
// $emotion: emotion = anger
// $limit: count = 10
MATCH (t:Topic)
RETURN t.id AS topic, t.name AS name, t.posts AS posts,
       CASE $emotion
         WHEN 'anger' THEN t.anger WHEN 'disgust' THEN t.disgust WHEN 'fear' THEN t.fear
         WHEN 'joy' THEN t.joy WHEN 'sadness' THEN t.sadness WHEN 'surprise' THEN t.surprise
       END AS share
ORDER BY share DESC, topic LIMIT $limit
