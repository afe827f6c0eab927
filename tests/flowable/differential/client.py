"""Flowable's REST API, as either engine serves it."""

import base64
import json
import uuid
from http.client import HTTPConnection
from typing import Any, NamedTuple
from urllib.parse import urlencode, urlsplit

Row = dict[str, Any]

PROCESS_API = "/process-api"
WORKER_API = "/external-job-api"
PAGE_SIZE = 1000
TIMEOUT_SECONDS = 120


class Answer(NamedTuple):
    status: int
    body: Any

    @property
    def succeeded(self) -> bool:
        return self.status < 300

    @property
    def complaint(self) -> str:
        return str(self.body.get("exception", self.body) if isinstance(self.body, dict) else self.body)


class RefusedError(Exception):
    """The engine refused a request that no model can make wrong."""


class Client:
    """One connection, for one thread."""

    def __init__(self, origin: str, credentials: str) -> None:
        self.connection = HTTPConnection(urlsplit(origin).netloc, timeout=TIMEOUT_SECONDS)
        self.authorization = "Basic " + base64.b64encode(credentials.encode()).decode()

    def send(self, method: str, path: str, body: Row | None = None, *, api: str = PROCESS_API) -> Answer:
        content = None if body is None else json.dumps(body).encode()
        return self._exchange(method, api + path, content, "application/json")

    def upload(self, name: str, content: bytes) -> Answer:
        boundary = uuid.uuid4().hex
        head = f'--{boundary}\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n'
        form = head.encode() + content + f"\r\n--{boundary}--\r\n".encode()
        path = PROCESS_API + "/repository/deployments"
        return self._exchange("POST", path, form, f"multipart/form-data; boundary={boundary}")

    def get(self, path: str, *, api: str = PROCESS_API) -> Any:
        answer = self.send("GET", path, api=api)
        if not answer.succeeded:
            raise RefusedError(f"GET {path.partition('?')[0]} gave {answer.status}: {answer.complaint}")
        return answer.body

    def rows(self, path: str, *, api: str = PROCESS_API, **filters: str) -> list[Row]:
        rows: list[Row] = []
        while True:
            page = self.get(f"{path}?{urlencode({**filters, 'start': len(rows), 'size': PAGE_SIZE})}", api=api)
            rows += page["data"]
            if len(page["data"]) < PAGE_SIZE:
                return rows

    def _exchange(self, method: str, path: str, content: bytes | None, media_type: str) -> Answer:
        headers = {"Authorization": self.authorization} | ({"Content-Type": media_type} if content else {})
        self.connection.request(method, path, content, headers)
        response = self.connection.getresponse()
        text = response.read().decode()
        is_json = "json" in response.getheader("Content-Type", "")
        return Answer(response.status, json.loads(text) if text and is_json else text)
