// How many States each emotion dominates.
// $since: time = 1900-01-01
// $until: time = 9999-01-01
MATCH (s:State)
WHERE s.start >= $since AND s.start < $until
RETURN s.dominant AS dominant, count(*) AS states, count(DISTINCT s.user) AS users
ORDER BY states DESC, dominant
