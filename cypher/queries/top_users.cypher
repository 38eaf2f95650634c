// The users with the largest share of an emotion in their posts. `score` is the share, shrunk towards the
// network's as far as the share's spread within users says that few posts can mislead.
// $emotion: emotion = anger
// $limit: count = 20
// $since: time = 1900-01-01
// $until: time = 9999-01-01
MATCH (s:State)
WHERE s.start >= $since AND s.start < $until
// These always hold. They let Neo4j read the index of States and nothing else.
  AND s.user IS NOT NULL AND s.posts IS NOT NULL AND s.dominant IS NOT NULL AND s.anger_share IS NOT NULL
  AND s.disgust_share IS NOT NULL AND s.fear_share IS NOT NULL AND s.joy_share IS NOT NULL
  AND s.sadness_share IS NOT NULL AND s.surprise_share IS NOT NULL
WITH s.user AS user, s.posts AS n,
     s.anger_share AS anger, s.disgust_share AS disgust, s.fear_share AS fear,
     s.joy_share AS joy, s.sadness_share AS sadness, s.surprise_share AS surprise
WITH user, n,
     CASE $emotion
       WHEN 'anger' THEN anger WHEN 'disgust' THEN disgust WHEN 'fear' THEN fear
       WHEN 'joy' THEN joy WHEN 'sadness' THEN sadness WHEN 'surprise' THEN surprise
     END AS x
WITH user, sum(n) AS posts, sum(n * x) AS total, sum(n * x * x) AS squares, count(*) AS states
WITH user, posts AS written, 1.0 * posts AS n, total, squares, states
WITH collect({user: user, n: written, total: total}) AS everyone, count(*) AS users, sum(n) AS posts,
     sum(n * n) AS posts_squared, sum(total) AS overall, sum(total * total / n) AS explained,
     sum(squares) AS all_squares, sum(states - 1) AS repeats
WHERE users > 0
// Empirical Bayes, by moments: the network's mean weighs as many posts as within / between.
WITH everyone, users, posts, overall / posts AS mean, repeats,
     CASE WHEN repeats > 0 THEN (all_squares - explained) / repeats ELSE 0.0 END AS within,
     explained - overall * overall / posts AS spread, posts - posts_squared / posts AS scale
WITH everyone, mean,
     CASE
       WHEN repeats < 10 OR users < 10 THEN CASE WHEN repeats > 0 AND within < 0.000001 THEN 0.0 ELSE 2.0 END
       WHEN within * scale > 50 * (spread - (users - 1) * within) THEN 50.0
       ELSE within * scale / (spread - (users - 1) * within + 0.000000001)
     END AS prior
UNWIND everyone AS one
// Grouping lets go of the list, which Neo4j would count once for each row that it sorts.
WITH one.user AS user, max(one.n) AS n, max(one.total / one.n) AS share,
     max((one.total + prior * mean) / (one.n + prior)) AS score
ORDER BY score DESC, user LIMIT $limit
MATCH (u:User {id: user})
RETURN user, u.handle AS handle, n AS posts, share, score
ORDER BY score DESC, user
