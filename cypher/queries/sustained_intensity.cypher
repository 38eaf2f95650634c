// Runs of intervals in which at least `share` of a user's posts were strongly negative, or strongly positive.
// An interval in which they wrote nothing does not end a run. This is no clinical instrument.
// $intervals: count = 3
// $share: number = 0.5
// $limit: count = 50
MATCH (u:User)-[:POSTED]->(p:Post)
WHERE p.intensity IN ['strongly_negative', 'strongly_positive'] AND p.kind <> 'repost'
MATCH (u)-[:HAS_STATE]->(begun:State)
WHERE begun.start <= p.time
WITH u, p.id AS post, p.intensity AS intensity, max(begun.start) AS start
WITH u, intensity, start, count(*) AS strong
MATCH (u)-[:HAS_STATE]->(s:State)
WHERE s.start = start AND s.posts > 0 AND strong >= $share * s.posts
WITH u, intensity, collect(start) AS marked
WHERE size(marked) >= $intervals
UNWIND marked AS start
// The intervals of one run follow the same number of intervals that fell short.
MATCH (u)-[:HAS_STATE]->(earlier:State)
WHERE earlier.start <= start
WITH u, intensity, start, sum(CASE WHEN earlier.posts = 0 OR earlier.start IN marked THEN 0 ELSE 1 END) AS breaks
WITH u, intensity, breaks, count(*) AS intervals, min(start) AS earliest, max(start) AS latest
WHERE intervals >= $intervals
RETURN u.id AS user, u.handle AS handle, intensity, intervals, earliest, latest
ORDER BY intervals DESC, user, earliest, intensity LIMIT $limit
