// The share of each community's posts at each intensity, and its commonest one besides neutral.
// Users outside any community, or everyone until communities have been found, form a row without a number.
// $since: time = 1900-01-01
// $until: time = 9999-01-01
// $limit: count = 50
MATCH (u:User)-[:POSTED]->(p:Post)
WHERE p.time >= $since AND p.time < $until
WITH u.community AS community, p.intensity AS intensity, count(*) AS n
// Reposts, and posts that were not scored, have none.
WHERE intensity IS NOT NULL
WITH community, sum(n) AS posts,
     sum(CASE WHEN intensity = 'strongly_negative' THEN 1.0 * n ELSE 0.0 END) / sum(1.0 * n) AS strongly_negative,
     sum(CASE WHEN intensity = 'negative' THEN 1.0 * n ELSE 0.0 END) / sum(1.0 * n) AS negative,
     sum(CASE WHEN intensity = 'neutral' THEN 1.0 * n ELSE 0.0 END) / sum(1.0 * n) AS neutral,
     sum(CASE WHEN intensity = 'positive' THEN 1.0 * n ELSE 0.0 END) / sum(1.0 * n) AS positive,
     sum(CASE WHEN intensity = 'strongly_positive' THEN 1.0 * n ELSE 0.0 END) / sum(1.0 * n) AS strongly_positive
RETURN community, posts,
       CASE
         WHEN strongly_negative + negative + positive + strongly_positive = 0 THEN 'neutral'
         WHEN positive >= negative AND positive >= strongly_negative AND positive >= strongly_positive THEN 'positive'
         WHEN negative >= strongly_negative AND negative >= strongly_positive THEN 'negative'
         WHEN strongly_positive >= strongly_negative THEN 'strongly_positive'
         ELSE 'strongly_negative'
       END AS intensity,
       strongly_negative, negative, neutral, positive, strongly_positive
ORDER BY posts DESC, community LIMIT $limit
