"""A stand-in for an OpenAI-compatible server, whose answers a test scripts."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(*replies):
    """A reply is a text, or a dictionary with any of content, refusal and finish_reason."""
    replies = [{"content": reply} if isinstance(reply, str) else reply for reply in replies]
    choices = [
        {
            "index": index,
            "finish_reason": reply.get("finish_reason", "stop"),
            "message": {"role": "assistant", "content": None, **reply},
        }
        for index, reply in enumerate(replies)
    ]
    return 200, {}, {"choices": choices, "usage": {"prompt_tokens": 10, "completion_tokens": 3}}


def source_of(request):
    return request["messages"][-1]["content"].rpartition("Original: ")[2].splitlines()[0]


def backwards(request):
    return completion(*[" ".join(source_of(request).split()[::-1])] * request.get("n", 1))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request |= {"key": self.headers["Authorization"], "at": time.monotonic()}
        request["headers"] = {name.lower(): value for name, value in self.headers.items()}
        self.server.requests.append(request)
        status, headers, body = self.server.answer(request)
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        with suppress(OSError):  # The client may have given up.
            self.send_response(status)
            usual = {"Content-Type": "application/json", "Content-Length": str(len(data))}
            for name, value in (usual | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *arguments):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.answer, server.requests = backwards, []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
