"""A door's server for test_soak.py, with a thread for each request. It prints its port.

Usage: soak_server.py GALLERY
"""

import json
import os
import resource
import signal
import sys
import threading
import warnings
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pvcore


class Door:
    def __init__(self, path):
        self.path, self.gallery = path, pvcore.load(path)
        self.swapping = threading.Lock()  # A change between saving and loading would be lost.

    def identify(self, samples):
        return self.gallery.identify(samples).tolist()

    def identify_in_child(self, samples, name):
        """Whether a forked child, which enrols the last sample, then names them all rightly."""
        if (child := os.fork()) == 0:
            try:
                signal.alarm(60)  # A hang becomes a wrong answer.
                self.gallery.add(samples[-1], "guest")
                os._exit(self.identify(samples) != [name] * (len(samples) - 1) + ["guest"])
            finally:
                os._exit(2)
        return os.waitpid(child, 0)[1] == 0

    def enrol(self, samples, name):
        with self.swapping:
            self.gallery.add(samples, name)

    def remove(self, name):
        with self.swapping:
            self.gallery.remove(name)

    def save(self):
        self.gallery.save(self.path.with_suffix(".copy"))
        return len(pvcore.load(self.path.with_suffix(".copy")).people)

    def reload(self):
        with self.swapping:
            self.gallery.save(self.path)
            self.gallery = pvcore.load(self.path)

    def usage(self):
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        return {
            "megabytes": pages * resource.getpagesize() / 2**20,
            "threads": len(os.listdir("/proc/self/task")),
            "files": len(os.listdir("/proc/self/fd")),
        }


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        arguments = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        answer = json.dumps(getattr(self.server.door, self.path[1:])(*arguments)).encode()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".*fork.*", DeprecationWarning)
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.door = Door(Path(sys.argv[1]))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.server_port, flush=True)
    sys.stdin.read()  # It ends with the test.
