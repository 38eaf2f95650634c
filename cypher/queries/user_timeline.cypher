// A user's States in order of time: the marginals, then the shares.
// $user: user
// $since: time = 1900-01-01
// $until: time = 9999-01-01
MATCH (:User {id: $user})-[:HAS_STATE]->(s:State)
WHERE s.start >= $since AND s.start < $until
RETURN s.start AS start, s.posts AS posts, s.evidence AS evidence, s.dominant AS dominant, s.polarity AS polarity,
       s.anger AS anger, s.disgust AS disgust, s.fear AS fear,
       s.joy AS joy, s.sadness AS sadness, s.surprise AS surprise,
       s.anger_share AS anger_share, s.disgust_share AS disgust_share, s.fear_share AS fear_share,
       s.joy_share AS joy_share, s.sadness_share AS sadness_share, s.surprise_share AS surprise_share
ORDER BY start
