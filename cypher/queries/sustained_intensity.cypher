// Runs of intervals in which at least `share` of a user's posts were strongly negative, or strongly positive.
// An interval in which they wrote nothing does not end a run. This is no clinical instrument.
// $intervals: count = 3
// $share: number = 0.5
// $limit: count = 50
UNWIND ['strongly_negative', 'strongly_positive'] AS intensity
MATCH (s:State)
WITH intensity, s.user AS user, s.start AS start,
     CASE intensity WHEN 'strongly_negative' THEN s.strongly_negative_share ELSE s.strongly_positive_share END AS share
WHERE share > 0 AND share >= $share
// The intervals of one run follow the same number of intervals that fell short.
MATCH (:User {id: user})-[:HAS_STATE]->(earlier:State)
WHERE earlier.start <= start
WITH intensity, user, start,
     CASE intensity
       WHEN 'strongly_negative' THEN earlier.strongly_negative_share ELSE earlier.strongly_positive_share
     END AS share
WITH intensity, user, start, sum(CASE WHEN share > 0 AND share >= $share THEN 0 ELSE 1 END) AS breaks
WITH intensity, user, breaks, count(*) AS intervals, min(start) AS earliest, max(start) AS latest
WHERE intervals >= $intervals
WITH user, intensity, intervals, earliest, latest ORDER BY intervals DESC, user, earliest, intensity LIMIT $limit
MATCH (u:User {id: user})
RETURN user, u.handle AS handle, intensity, intervals, earliest, latest
ORDER BY intervals DESC, user, earliest, intensity
