// Runs of intervals in which at least `share` of a user's posts were strongly negative, or strongly positive.
// An interval in which they wrote nothing does not end a run. This is no clinical instrument.
// $intervals: count = 3
// $share: number = 0.5
// $limit: count = 50
MATCH (s:State)
WITH s.user AS user, s.start AS start, s.strongly_negative_share AS negative, s.strongly_positive_share AS positive
WITH user, start, negative > 0 AND negative >= $share AS negative, positive > 0 AND positive >= $share AS positive
WITH user, collect(CASE WHEN negative THEN start END) AS negatives, collect(CASE WHEN positive THEN start END) AS positives,
     collect(CASE WHEN NOT negative THEN start END) AS not_negatives,
     collect(CASE WHEN NOT positive THEN start END) AS not_positives
UNWIND ['strongly_negative', 'strongly_positive'] AS intensity
WITH user, intensity, CASE intensity WHEN 'strongly_negative' THEN negatives ELSE positives END AS strong,
     CASE intensity WHEN 'strongly_negative' THEN not_negatives ELSE not_positives END AS weak
WHERE size(strong) >= $intervals
// The intervals of one run follow the same number of intervals that fell short.
UNWIND strong AS start
UNWIND CASE WHEN size(weak) > 0 THEN weak ELSE [start] END AS other
WITH intensity, user, start, sum(CASE WHEN other < start THEN 1 ELSE 0 END) AS breaks
WITH intensity, user, breaks, count(*) AS intervals, min(start) AS earliest, max(start) AS latest
WHERE intervals >= $intervals
WITH user, intensity, intervals, earliest, latest ORDER BY intervals DESC, user, earliest, intensity LIMIT $limit
MATCH (u:User {id: user})
RETURN user, u.handle AS handle, intensity, intervals, earliest, latest
ORDER BY intervals DESC, user, earliest, intensity
