// Follows and interactions between users. The first three are the <match> of the next two.

// name: all
MATCH (a:User)-[e:FOLLOWS|RETWEETED|MENTIONED|REPLIED_TO]->(b:User)

// name: from
MATCH (a:User {id: key})
MATCH (a)-[e:FOLLOWS|RETWEETED|MENTIONED|REPLIED_TO]->(b:User)

// name: to
MATCH (b:User {id: key})
MATCH (a:User)-[e:FOLLOWS|RETWEETED|MENTIONED|REPLIED_TO]->(b)

// name: each
<match>
RETURN a.id AS source, b.id AS target, <type>(e) AS type,
       e.time AS time, e.weight AS weight, e.post_id AS post_id, e.derived AS derived

// name: ties
<match>
WHERE a.id <> b.id
WITH a.id AS source, b.id AS target, <type>(e) AS type, sum(e.weight) AS weight, min(e.time) AS earliest,
     count(*) - count(e.time) AS undated
RETURN source, target, type, weight, CASE WHEN undated = 0 THEN earliest END AS since

// name: type_function (neo4j)
type

// name: type_function (ladybug)
label

// name: remove
MATCH (a:User {id: source})
MATCH (a)-[e:<label>]->(b:User)
WHERE b.id = target AND e.weight = weight AND e.derived = derived
  AND coalesce(e.post_id, '') = coalesce(post_id, '')
  AND (e.time = time OR (e.time IS NULL AND time IS NULL))
DELETE e

// name: made_by (ladybug)
MATCH (a:User)-[e:FOLLOWS|RETWEETED|MENTIONED|REPLIED_TO]->(:User)
WHERE e.post_id = key
RETURN DISTINCT a.id AS source

// name: made_by (neo4j)
// No index has post_id, so scan once for the whole batch.
WITH collect(key) AS posts
MATCH (a:User)-[e:FOLLOWS|RETWEETED|MENTIONED|REPLIED_TO]->()
WHERE e.post_id IN posts
RETURN DISTINCT a.id AS source
