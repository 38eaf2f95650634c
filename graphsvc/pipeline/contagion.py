"""The contagion job: does each emotion spread along the ties of the stored graph?"""

from typing import Any

from graphsvc.analysis import contagion_details
from graphsvc.analysis.contagion import Study, headline
from graphsvc.analysis.observations import observations
from graphsvc.pipeline.listing import handles
from graphsvc.pipeline.panel import StoredPanel, load_panel
from graphsvc.progress import Progress, silent
from graphsvc.store import Reader, Store


def contagion(store: Store, details: bool = True, progress: Progress = silent) -> dict[str, Any]:
    """Effects and verdicts; with `details`, also all that is shown beside them. It only reads the graph."""
    progress("reading states", 0, None)
    with store.reading() as reader:
        return contagion_in(reader, load_panel(reader), details, progress)


def contagion_in(reader: Reader, stored: StoredPanel, details: bool, progress: Progress) -> dict[str, Any]:
    progress("testing for contagion", 0, None)
    study = Study(stored.panel, stored.ties, stored.community)
    result = {"interval": stored.clock.length, **headline(study)}
    if not details:
        return result

    for row, more in zip(result["emotions"], contagion_details.details(study, progress), strict=True):
        row.update(more)
    ranked = [user for row in result["emotions"] for user in (*row["influential"], *row["susceptible"])]
    ids = stored.users.gather([user["user"] for user in ranked])
    names = handles(reader, ids)
    for user, name in zip(ranked, ids, strict=True):
        user.update(user=name, handle=names.get(name, name))
    return result | {"observations": observations(stored.panel, study.graph)}
