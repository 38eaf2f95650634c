"""`ingest` and `infer` as an analyst would glue them together: pandas, scikit-learn, PGMax and the driver.

    python3.12 -m venv PEER  # the last Python that this JAX has wheels for
    PEER/bin/pip install pgmax==0.6.1 jax==0.4.30 jaxlib==0.4.30 pandas scikit-learn neo4j neo4j-rust-ext
    python -m benchmarks --posts 100000 --store neo4j --feature ingest infer glued --peer PEER/bin/python

It runs in that environment, without graphsvc. Fitting the text model is not timed, as graphsvc ships one.
It writes the same nodes, relationships and properties, a statement per row and a commit per thousand.
It does less than graphsvc: no language detection or checks of rows, and factors for ties and time only.
"""

import os
import sys
from itertools import islice

import joblib
import neo4j
import numpy as np
import pandas as pd

EMOTIONS = ["anger", "disgust", "fear", "joy", "sadness", "surprise"]
SHARES = [f"{emotion}_share" for emotion in EMOTIONS]
INTENSITIES = ["strongly_negative", "negative", "neutral", "positive", "strongly_positive"]
SWEEPS, ROWS_PER_COMMIT = 20, 1000


def fit(model_file: str, labelled_file: str) -> None:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.pipeline import make_pipeline

    posts = pd.read_csv(labelled_file, nrows=20_000)
    model = make_pipeline(TfidfVectorizer(min_df=2), OneVsRestClassifier(LogisticRegression()))
    joblib.dump(model.fit(posts["text"], posts["labels"].str.get_dummies(";")[EMOTIONS]), model_file)


def scored(file: str, model_file: str) -> pd.DataFrame:
    posts = pd.read_csv(file, dtype=str).drop_duplicates("id").assign(kind="post", model="tfidf")
    posts["time"] = pd.to_datetime(posts["time"], utc=True, format="ISO8601")
    posts[EMOTIONS] = joblib.load(model_file).predict_proba(posts["text"])
    posts["polarity"] = posts["joy"] - posts[["anger", "disgust", "fear", "sadness"]].max(axis=1)
    posts["intensity"] = pd.cut(posts["polarity"], [-2, -0.6, -0.2, 0.2, 0.6, 2], labels=INTENSITIES)
    return posts


def mentions(posts: pd.DataFrame) -> pd.DataFrame:
    named = posts.assign(target=posts["text"].str.findall(r"\B@(\w+)")).explode("target")
    named = named.dropna(subset="target").rename(columns={"user": "source", "id": "post_id"})
    return named[["source", "target", "time", "post_id"]].assign(weight=1.0, derived=True)


def summarised(posts: pd.DataFrame) -> pd.DataFrame:
    """A row per user and day, in that order."""
    strong = {f"{name}_share": posts["intensity"] == name for name in INTENSITIES[::4]}
    absent = {f"{emotion}_text": np.log1p(-posts[emotion]) for emotion in EMOTIONS}
    days = posts.assign(start=posts["time"].dt.floor("D"), **strong, **absent).groupby(["user", "start"])
    states = (
        days[[*EMOTIONS, "polarity", *strong]].mean().rename(columns=dict(zip(EMOTIONS, SHARES, strict=True)))
    )
    none = days[list(absent)].sum()
    states[list(absent)] = np.log(-np.expm1(none)) - none  # the log-odds that any post shows the emotion
    states = states.assign(posts=days.size(), evidence="text", run="glued", given=0).reset_index()
    states["dominant"] = states[SHARES].idxmax(axis=1).str.removesuffix("_share")
    return states.assign(id=states["user"] + "|" + states["start"].dt.strftime("%Y-%m-%dT%H:%M"))


def tied(states: pd.DataFrame, edges: pd.DataFrame) -> np.ndarray:
    """Pairs of rows of `states`, of the same day, whose users are tied."""
    rows = states[["user", "start"]].reset_index()
    pairs = edges[["source", "target"]].drop_duplicates().merge(rows, left_on="source", right_on="user")
    pairs = pairs.merge(rows, left_on=["target", "start"], right_on=["user", "start"])
    pairs = np.unique(np.sort(pairs[["index_x", "index_y"]].to_numpy()), axis=0)
    return pairs[pairs[:, 0] != pairs[:, 1]]


def marginals(log_odds: np.ndarray, *kinds: np.ndarray) -> np.ndarray:
    """Each kind of pair is coupled as strongly as the text's probabilities correlate over it."""
    from pgmax import fgraph, fgroup, infer, vgroup

    variables = vgroup.NDVarArray(num_states=2, shape=log_odds.shape)
    graph = fgraph.FactorGraph(variable_groups=variables)
    chance = 1 / (1 + np.exp(-log_odds))
    for pairs in kinds:
        for k in range(len(EMOTIONS)):
            coupling = max(np.corrcoef(chance[pairs.T, k])[0, 1], 0)
            names = variables[:, k]
            ends = [[names[i], names[j]] for i, j in pairs.tolist()]
            graph.add_factors(fgroup.PairwiseFactorGroup(ends, log_potential_matrix=coupling * np.eye(2)))
    solver = infer.build_inferer(graph.bp_state, backend="bp")
    start = solver.init(evidence_updates={variables: np.stack([np.zeros_like(log_odds), log_odds], axis=2)})
    end = solver.run(start, num_iters=SWEEPS, damping=0.0, temperature=1.0)
    return np.asarray(infer.get_marginals(solver.get_beliefs(end))[variables], float)[:, :, 1]


def write(session: neo4j.Session, cypher: str, table: pd.DataFrame) -> None:
    rows = iter(table.to_dict("records"))
    while some := list(islice(rows, ROWS_PER_COMMIT)):
        with session.begin_transaction() as transaction:
            for row in some:
                ends = {end: row.pop(end) for end in ("source", "target") if end in row}
                transaction.run(cypher, row=row, **ends)
    print(f"{len(table):,} rows: {cypher}")


def run(model_file: str, posts_file: str, edges_file: str, url: str) -> None:
    posts = scored(posts_file, model_file)
    follows = pd.read_csv(edges_file, dtype=str, usecols=["source", "target"]).drop_duplicates()
    mentioned = mentions(posts)
    edges = pd.concat([follows, mentioned])
    names = pd.concat([posts["user"], edges["source"], edges["target"]]).unique()

    states = summarised(posts)
    earlier = np.flatnonzero(states["user"] == states["user"].shift(-1))
    log_odds = states[[f"{emotion}_text" for emotion in EMOTIONS]].to_numpy()
    states[EMOTIONS] = marginals(log_odds, tied(states, edges), np.column_stack([earlier, earlier + 1]))
    following = pd.DataFrame(
        {"source": states["id"].values[earlier], "target": states["id"].values[earlier + 1]}
    )

    owned = "MATCH (u:User {{id: $row.user}}) CREATE (u)-[:{}]->(:{} $row)"
    link = "MATCH (a:{0} {{id: $source}}) MATCH (b:{0} {{id: $target}}) CREATE (a)-[:{1} $row]->(b)"
    login = os.environ["NEO4J_USERNAME"], os.environ["NEO4J_PASSWORD"]
    with neo4j.GraphDatabase.driver(url, auth=login) as driver, driver.session(database="neo4j") as session:
        write(session, "CREATE (:User $row)", pd.DataFrame({"id": names, "handle": names}))
        write(session, owned.format("POSTED", "Post"), posts)
        write(session, owned.format("HAS_STATE", "State"), states)
        write(session, link.format("User", "FOLLOWS"), follows.assign(weight=1.0, derived=False))
        write(session, link.format("User", "MENTIONED"), mentioned)
        write(session, link.format("State", "NEXT"), following)


if __name__ == "__main__":
    {"fit": fit, "run": run}[sys.argv[1]](*sys.argv[2:])
