"""Answers an agent with a twin of the test's own, and reads what the agent then saves.

It follows the descriptions in src/wire, and shares no code with the collector.
"""

import contextlib
import socketserver
import struct
import threading
from dataclasses import dataclass

SPOOL_HEADER_BYTES = CHUNK_UNIT = 65536
NAME, COUNTS, RECORDED = 1, 9, 18


def text(data):
    return struct.pack("<Q", len(data)) + data


def twin_reply(binary, most_bytes, sampled_lanes=0):
    """For a device binary of `bump` with one counter, and a lifetime for each lane."""
    code = b"\2" + text(binary) + text(b"bump")
    layout = struct.pack("<IIIQ?I?QQ", 1, 1, 1, 0, True, 1, True, most_bytes, sampled_lanes)
    rest = struct.pack("<IQIIIQQ?", 1, 0, 0, 0, 0, 0, 0, False)
    return b"\1" + code + layout + rest + struct.pack("<QQQ", 1, 0, 0)


@contextlib.contextmanager
def serving(path, reply):
    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            self.rfile.read()
            with contextlib.suppress(BrokenPipeError):  # Some requests await no answer.
                self.wfile.write(reply)

    with socketserver.UnixStreamServer(str(path), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.02])
        thread.start()
        try:
            yield
        finally:
            server.shutdown()
            thread.join()
            path.unlink()


def spool_records(data):
    chunk = SPOOL_HEADER_BYTES
    while chunk < len(data):
        magic, size = struct.unpack_from("<4sI", data, chunk)
        at, chunk = chunk + 8, chunk + (size if magic == b"CHNK" else CHUNK_UNIT)
        while magic == b"CHNK" and at < chunk:
            kind, size = struct.unpack_from("<II", data, at)
            if size == 0:
                break
            yield kind, data[at + 8 : at + 8 + size]
            at += (8 + size + 7) // 8 * 8


@dataclass
class Saved:
    """One launch: its counter, its ProbeControl and its file."""

    count: int
    lifetime_slots: int
    sample_limit: int
    used_words: int
    cut_records: int
    data: bytes


def read_folder(folder):
    """The saved launches, and all the text that the agents wrote."""
    launches, texts = [], []
    for spool in folder.glob("*.spool"):
        records = list(spool_records(spool.read_bytes()))
        texts += [body[8:].decode() for kind, body in records if kind == NAME]
        counts = dict(struct.unpack("<Q8xQ", body) for kind, body in records if kind == COUNTS)
        for body in (body for kind, body in records if kind == RECORDED):
            call, slots, limit, cursor, cut_words, cut = struct.unpack_from("<QI4xI12xQQQ", body)
            data = spool.with_name(f"{spool.name}.{call}.records").read_bytes()
            launches.append(Saved(counts[call], slots, limit, cursor - cut_words, cut, data))
    return launches, "\n".join(texts)
