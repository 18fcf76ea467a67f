"""One client for many accounts. Making a client costs more than a call, and an organization needs hundreds."""

import threading
from typing import Any

from botocore.credentials import Credentials as Keys

from tfext.aws.client.session import Credentials, Session

# The client's own. Should botocore ever ignore the hook below, AWS rejects these, and no other account is read.
_NOBODY = {"aws_access_key_id": "TFEXTNOACCOUNT", "aws_secret_access_key": "none"}


class SharedClients:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._clients: dict[tuple[str, str], Any] = {}
        self._lock = threading.Lock()
        self._calling = threading.local()

    def client(self, service: str, region: str) -> Any:
        """None for services whose clients remember things about their account."""
        with self._lock:
            if (service, region) not in self._clients:
                client = self._session.client(service, region, _NOBODY)
                client.meta.events.register("before-sign", self._choose_keys)
                model = client.meta.service_model
                remembers = service.startswith("s3") or model.endpoint_discovery_operation is not None
                self._clients[service, region] = None if remembers else client
            return self._clients[service, region]

    def call(self, credentials: Credentials, method: Any, parameters: dict[str, Any]) -> Any:
        self._calling.keys = Keys(
            *(credentials[f"aws_{part}"] for part in ("access_key_id", "secret_access_key", "session_token"))
        )
        try:
            return method(**parameters)
        finally:
            del self._calling.keys

    def _choose_keys(self, request: Any, **_: Any) -> None:
        request.context.setdefault("signing", {})["request_credentials"] = self._calling.keys
