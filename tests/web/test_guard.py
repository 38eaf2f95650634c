"""What the guard refuses, and that both engines still run what it admits."""

import pytest

import graphsvc
from graphsvc.errors import QueryError
from graphsvc.pipeline.queries import named_queries
from graphsvc.store import guard, guard_size

REFUSED = [
    "CREATE (:User {id: 'x'})",
    "MATCH (u:User) SET u.handle = 'x'",
    "MATCH (u:User) dEtAcH dElEtE u",
    "MATCH (u:User) WITH u MERGE (:User {id: 'x'})",
    "RETURN 1; RETURN 2",
    "COMMIT; CREATE (:User {id: 'x'})",
    "RETURN 1 /* */ ; // \r CREATE (:User {id: 'x'})",
    "RETURN 'a\\\\' ; CREATE (:User {id: 'x'}) //'",
    "RETURN 1\u2028CREATE (:User {id: 'x'})",
    "LOAD FROM 'posts.csv' RETURN *",
    "WITH 1 AS x LOAD/**/CSV FROM 'file:///posts.csv' AS row RETURN row",
    "COPY (MATCH (u:User) RETURN u.id) TO 'out.csv'",
    "EXPORT DATABASE 'out'",
    "INSTALL json",
    "ATTACH 'other' AS other (dbtype lbug)",
    "CALL timeout=0",
    "UNWIND [1] AS x CALL read_csv_serial('posts.csv') RETURN *",
    "USE system SHOW USERS",
    "SHOW TRANSACTIONS",
    "RETURN '\\u0027 AS a UNION USE system RETURN \\u0027' AS a",
    "RETURN apoc.cypher.runFirstColumnSingle('RETURN 1', {})",
    "RETURN `apoc` . util /**/ . `sleep` (1)",
    "RETURN `apoc.util.sleep`(1)",
    "RETURN `r\\u0061nge`(1, 2)",
    "RETURN " + "(" * 41 + "1" + ")" * 41,
    "RETURN 1" + " + 1" * 3000,
    "",
]

TOO_LARGE = [
    "RETURN range(1, 2000000000)",
    "RETURN range(1, 2_000_000_000)",
    "RETURN `range`(1, $large)",
    "WITH 2000000000 AS n RETURN range(1, n)",
    "WITH 2000000000 AS size RETURN range(1, size)",
    "UNWIND [range(1, 2000000000)] AS x RETURN x",
    "RETURN reduce(n = 0, i IN range(1, 150000000) | n + i)",
    "RETURN any(i IN range(1, 200000000) WHERE i < 0)",
    "RETURN reduce(s = 'ab', i IN range(1, 40) | s + s)",
    "RETURN reduce(s = 'ab', i IN range(1, 40) | replace(s, 'a', 'aa'))",
    "RETURN [a IN range(1, 1000) | size([b IN range(1, 1000) | size([c IN range(1, 1000) | 1])])]",
    "WITH [range(1, 50000)] AS l RETURN [x IN l | [y IN x | x]]",
    "WITH 'ab' AS s " + "WITH s + s AS s " * 40 + "RETURN size(s)",
    "WITH 'ab' AS s " + "WITH 1 AS t, s || s AS `s` " * 40 + "RETURN size(s)",
    "WITH [1] AS l " + "WITH {a: l, b: [l]} AS l " * 40 + "RETURN DISTINCT l",
    "WITH 'a' AS s, true AS as " + "WITH as, s + CASE WHEN as THEN s END AS s " * 40 + "RETURN size(s)",
    "WITH 'aa' AS s " + "WITH replace(s, 'a', s) AS s " * 6 + "RETURN size(s)",
    "WITH 'a' AS s " + "WITH replace(s, '', 'a') AS s " * 40 + "RETURN size(s)",
    "UNWIND range(1, 9000000) AS i WITH collect(i) AS l RETURN [x IN l | toString(x)]",
    "UNWIND range(1, 9000000) AS i RETURN toStringList(collect(i))",
    "RETURN [x IN COLLECT { MATCH (p:Post) RETURN p } | x.text]",
    "MATCH (p:Post) WHERE p.text =~ '(.*a){12}' RETURN p",
    "MATCH (p:Post) WHERE p.text =~ $slow RETURN p",
    "MATCH (p:Post) WHERE p.text =~ '.*a.*' + '.*a.*' RETURN p",
    "MATCH (p:Post) WHERE p.text =~ '" + "a?" * 40 + "' RETURN p",
]

ORDINARY = [
    "MATCH (p:Post) WHERE any(label IN p.labels WHERE label IN ['anger', 'fear']) RETURN p.id",
    "MATCH path = (:User)-[:FOLLOWS*1..3]->(:User) RETURN [n IN nodes(path) | n.id] AS ids",
    "MATCH path = (:User)-[*1..2]->(:User) RETURN reduce(w = 0, e IN relationships(path) | w + e.weight)",
    "MATCH (p:Post) WHERE p.time IS NOT NULL AND p.text =~ '(?i).*(vote|ballot|poll).*today.*' RETURN p.id",
    "MATCH (p:Post) WHERE toLower(p.text) =~ '.*vote.*' RETURN p.id",
    "MATCH (p:Post) RETURN replace(replace(p.text, ',', ' '), '\\n', '') AS t",
    "MATCH (u:User) RETURN u.id, [(u)-[:FOLLOWS]->(v) | v.id] AS follows, COUNT { (u)--() } AS degree",
    "MATCH (u:User) WITH collect(u.id) AS ids UNWIND range(0, size(ids) - 1) AS i RETURN i, ids[i], ids[..3]",
    "UNWIND range(1, $large) AS i RETURN i LIMIT 3",
    "UNWIND $ids AS id MATCH (u:User {id: id}) RETURN id, id + id + id + id + id AS long",
    "MATCH (u:User) WHERE u.id IN $ids RETURN u",
    "RETURN [i IN range(1, 1000) WHERE i % 2 = 0 | i * i] AS squares",
    "MATCH (p:Post) UNWIND split(p.text, ' ') AS word RETURN word, count(*) AS n ORDER BY n DESC",
    "MATCH (s:State) RETURN date.truncate('week', s.start) AS week, avg(s.anger) AS `set`, s.set",
    "MATCH (u:User) WHERE u.id IN ['a'] AND (u.handle = 'CREATE; it\\'s') RETURN u // DELETE u",
]
PARAMS = {"large": 10**10, "slow": "(a+)+b", "ids": [f"user{n}" for n in range(50_000)]}


@pytest.mark.parametrize("cypher", REFUSED, ids=lambda text: text[:50])
def test_refuses_whatever_does_more_than_read(cypher):
    with pytest.raises(QueryError):
        guard.check(cypher, {})


@pytest.mark.parametrize("cypher", TOO_LARGE, ids=lambda text: text[:60])
def test_refuses_expressions_that_neo4j_could_not_stop(cypher):
    admitted = guard.check(cypher, PARAMS)
    with pytest.raises(QueryError, match="could not stop|may use its total|takes only|one string"):
        guard_size.check(*admitted)


def test_admits_ordinary_queries_and_they_run_on_neo4j(neo4j_url):
    with graphsvc.open(neo4j_url) as graph:
        for cypher in ORDINARY:
            guard_size.check(*guard.check(cypher, PARAMS))
            assert graph.query(cypher, PARAMS).columns


@pytest.mark.parametrize("query", named_queries().values(), ids=lambda query: query.name)
def test_the_named_queries_can_be_pasted_into_the_console(query):
    given = {parameter.name: "anger" for parameter in query.parameters}
    cypher, params = guard.check(query.cypher, given)
    guard_size.check(cypher, params)
    assert params == given
