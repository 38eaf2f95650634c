// name: user_states
// The named query user_timeline without its filter and order, which cost LadybugDB more than the rest.
MATCH (:User {id: $user})-[:HAS_STATE]->(s:State)
RETURN s.start AS start, s.posts AS posts, s.evidence AS evidence, s.dominant AS dominant, s.polarity AS polarity,
       s.anger AS anger, s.disgust AS disgust, s.fear AS fear,
       s.joy AS joy, s.sadness AS sadness, s.surprise AS surprise,
       s.anger_share AS anger_share, s.disgust_share AS disgust_share, s.fear_share AS fear_share,
       s.joy_share AS joy_share, s.sadness_share AS sadness_share, s.surprise_share AS surprise_share
