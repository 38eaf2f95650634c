"""What `forget` does about the uploads that a server holds, whether or not it is running."""

import polars as pl

from graphsvc import readers
from graphsvc.errors import InputError
from graphsvc.pipeline.forgotten_names import WITHHELD, names_forgotten
from graphsvc.pipeline.job_book import JobBook, book_folder
from graphsvc.pipeline.job_kinds import SCHEDULED, run_job
from graphsvc.pipeline.job_record import Job
from graphsvc.store import Reader, Store

ERROR_REMOVED = "The cause was removed when someone was forgotten, as it may have quoted them."
WITHDRAWN = "This failed upload held someone who was forgotten, so its files were deleted. Send it again."


def load_waiting_uploads(store: Store) -> None:
    """Any of them may hold the person. They were acknowledged, so they cannot simply be deleted."""
    if not book_folder(store).exists():
        return
    book = JobBook(book_folder(store))
    for job in book.unfinished():
        if job.kind != "ingest":
            continue
        if book.is_cancelled(job.id):
            book.finish(job.id, "cancelled")
            continue
        try:
            result = run_job(store, job.kind, book.arguments(job))
        except InputError as error:
            book.finish(job.id, "failed", error=str(error), attempts=1)
        else:
            if job.params.get("infer"):
                result["next_job"] = book.add("infer", SCHEDULED["infer"]).id
            book.finish(job.id, "completed", result=result)


def clean_finished_uploads(store: Store, reader: Reader) -> None:
    """Call once the person's names are buried."""
    if not book_folder(store).exists():
        return
    book = JobBook(book_folder(store))
    book.tidy()
    uploads = [job for job in book.recent() if job.kind == "ingest" and job.finished]
    names = pl.Series([" ".join(job.params["files"]) for job in uploads], dtype=pl.String)
    for job, is_named in zip(uploads, names_forgotten(reader, names), strict=True):
        if book.files(job)[0].exists():  # it failed through no fault of its own, and can be retried
            if not (is_named or _holds_forgotten(reader, book, job)):
                continue
            if not book.update(job.id, only_from=["failed"], status="cancelled", error=WITHDRAWN):
                continue
        elif job.status == "failed":
            book.update(job.id, error=ERROR_REMOVED)
        if is_named:
            book.update(job.id, params=job.params | {"files": [WITHHELD]})
    book.tidy()


def _holds_forgotten(reader: Reader, book: JobBook, job: Job) -> bool:
    """Files that cannot be read may hold anyone."""
    options = [job.params.get(name) for name in ("mapping", "date_order", "encoding")]
    try:
        for path in book.files(job):
            for batch in readers.read(path, *options):
                people = [batch.users["id"], batch.posts["user"], batch.withheld["user"]]
                people += [batch.edges["source"], batch.edges["target"], batch.skipped["raw"]]
                if names_forgotten(reader, pl.concat(people).unique()).any():
                    return True
    except InputError:
        return True
    return False
