// How many States each emotion dominates.
// $since: time = 1900-01-01
// $until: time = 9999-01-01
MATCH (s:State)
WHERE s.start >= $since AND s.start < $until
// These always hold. They let Neo4j read the index of States and nothing else.
  AND s.user IS NOT NULL AND s.posts IS NOT NULL AND s.dominant IS NOT NULL AND s.anger_share IS NOT NULL
  AND s.disgust_share IS NOT NULL AND s.fear_share IS NOT NULL AND s.joy_share IS NOT NULL
  AND s.sadness_share IS NOT NULL AND s.surprise_share IS NOT NULL
RETURN s.dominant AS dominant, count(*) AS states, count(DISTINCT s.user) AS users
ORDER BY states DESC, dominant
