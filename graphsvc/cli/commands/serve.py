import logging
import os
import secrets
import signal
from contextlib import closing
from ipaddress import ip_address

import click

import graphsvc
from graphsvc.cli import options
from graphsvc.cli.terminal import warn
from graphsvc.web.limits import MIB, Limits


@click.command("serve")
@options.db
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@click.option("--port", default=8000, type=click.IntRange(0, 65535), help="0 takes any free port.")
@options.broker
@options.schedules
@click.option(
    "--query-seconds",
    default=Limits.query_seconds,
    type=click.FloatRange(0.1, 3600),
    help="How long a query may take.",
)
@click.option(
    "--query-memory",
    default=Limits.query_memory // MIB,
    type=click.IntRange(512),
    help="MiB that a query may use.",
)
@click.option(
    "--max-upload", default=Limits.upload_bytes // MIB, type=click.IntRange(1), help="MiB in one upload."
)
def command(
    db: str,
    host: str,
    port: int,
    broker: str | None,
    schedule: str | None,
    contagion_schedule: str | None,
    query_seconds: float,
    query_memory: int,
    max_upload: int,
) -> None:
    """Serve the HTTP API and the dashboard.

    Requests need the token in GRAPHSVC_TOKEN. If none is set, one is made and printed.
    GRAPHSVC_READ_TOKEN is a second token, which can only read.

    Without a broker the server runs its jobs, and the schedules, by itself.
    """
    from graphsvc.pipeline.schedule import schedules
    from graphsvc.web.access import Tokens
    from graphsvc.web.app import create_app
    from graphsvc.web.job_queue import JobQueue
    from graphsvc.web.server import create_server, listen
    from graphsvc.web.service import Service

    # Taken out of the environment, which the processes of jobs and queries inherit.
    given, read = (os.environ.pop(name, "").strip() for name in ("GRAPHSVC_TOKEN", "GRAPHSVC_READ_TOKEN"))
    tokens = Tokens(given or secrets.token_urlsafe(24), read or None)
    planned = schedules(schedule, contagion_schedule)
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("graphsvc").setLevel(logging.INFO)
    for chatty in ("waitress.queue", "neo4j"):
        logging.getLogger(chatty).setLevel(logging.ERROR)

    with listen(host, port) as listener, graphsvc.open(db) as graph:
        if broker:
            from graphsvc.workers.client import Jobs

            jobs = JobQueue(graph.store, Jobs(broker, graph.store))
            if planned:
                warn("With a broker, the schedule is kept by `graphsvc beat`, and not by this server.")
        else:
            jobs = JobQueue(graph.store, schedules=planned)
        limits = Limits(query_seconds, query_memory * MIB, max_upload * MIB)
        with closing(Service(graph.store, jobs, limits)) as service:
            server = create_server(create_app(service, tokens), listener)
            address, port = listener.getsockname()[:2]
            if not ip_address(address).is_loopback:
                warn("Other machines can reach this server, and HTTP shows them the token. Put TLS in front.")
            url = f"http://[{address}]:{port}/" if ":" in address else f"http://{address}:{port}/"
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            click.echo(f"Serving {graph.store.location} at {url}")
            if not given:
                click.echo(f"Token: {tokens.write}\nOpen {url}#token={tokens.write}")
            server.run()
