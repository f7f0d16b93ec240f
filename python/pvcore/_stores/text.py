"""PostgreSQL's text cannot hold a NUL, but a label can. So NUL is stored as \\0, \\ as \\\\."""

import re

from psycopg import postgres
from psycopg.abc import Buffer
from psycopg.adapt import AdaptersMap, Dumper, Loader
from psycopg.pq import Format


class _TextDumper(Dumper):
    oid = postgres.types["text"].oid

    def dump(self, text: str) -> bytes:
        return text.replace("\\", "\\\\").replace("\0", "\\0").encode()


class _TextLoader(Loader):
    def load(self, data: Buffer) -> str:
        return re.sub(r"\\([\\0])", lambda code: code[1].replace("0", "\0"), str(data, "utf-8"))


class _BinaryDumper(_TextDumper):
    format = Format.BINARY


class _BinaryLoader(_TextLoader):
    format = Format.BINARY


def escape_text(adapters: AdaptersMap) -> None:
    for dumper, loader in (_BinaryDumper, _BinaryLoader), (_TextDumper, _TextLoader):
        adapters.register_dumper(str, dumper)
        adapters.register_loader("text", loader)
