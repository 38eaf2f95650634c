"""Marks in Redis that last as long as the process that made them.

They only save work from being done twice. Correctness rests on the graph's lease, and on repeatable pieces.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from redis import Redis, RedisError
from redis.exceptions import LockNotOwnedError

LAPSE_SECONDS = 12
RENEW_SECONDS = 2


@contextmanager
def claim(redis: Redis, key: str) -> Iterator[bool]:
    """True if no living process has the claim."""
    lock = redis.lock(key, timeout=LAPSE_SECONDS, blocking=False, thread_local=False)
    if not lock.acquire():
        yield False
        return
    released = threading.Event()

    def renew() -> None:
        while not released.wait(RENEW_SECONDS):
            with suppress(RedisError):
                try:
                    lock.reacquire()
                except LockNotOwnedError:  # it lapsed, or Redis lost it
                    lock.acquire()

    heart = threading.Thread(target=renew, daemon=True)
    heart.start()
    try:
        yield True
    finally:
        released.set()
        heart.join()
        with suppress(RedisError):
            lock.release()
