"""Export files to tables of posts, users and edges."""

from graphsvc.readers.batch import Batch
from graphsvc.readers.sources import read, read_table
from graphsvc.readers.values import parse_labels, parse_languages

__all__ = ["Batch", "parse_labels", "parse_languages", "read", "read_table"]
