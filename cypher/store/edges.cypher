// Follows and interactions between users.

// name: all
MATCH (a:User)-[e:FOLLOWS|RETWEETED|MENTIONED|REPLIED_TO]->(b:User)

// name: from
MATCH (a:User {id: key})
MATCH (a)-[e:FOLLOWS|RETWEETED|MENTIONED|REPLIED_TO]->(b:User)

// name: to
MATCH (b:User {id: key})
MATCH (a:User)-[e:FOLLOWS|RETWEETED|MENTIONED|REPLIED_TO]->(b)

// name: remove
MATCH (a:User {id: source})
MATCH (a)-[e:<label>]->(b:User)
WHERE b.id = target AND e.weight = weight AND e.derived = derived
  AND coalesce(e.post_id, '') = coalesce(post_id, '')
  AND (e.time = time OR (e.time IS NULL AND time IS NULL))
DELETE e

// name: awaiting_post
// Those users who have an edge that takes its time from a post, once that is loaded.
MATCH (a:User {id: key})
MATCH (a)-[e:FOLLOWS|RETWEETED|MENTIONED|REPLIED_TO]->(:User)
WHERE e.time IS NULL AND e.post_id IS NOT NULL
RETURN DISTINCT a.id AS source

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
