"""Requests to Open-Meteo: its hosts, its limits and its ways of failing."""

import re
import time
from collections import deque
from typing import Any
from urllib.request import getproxies, proxy_bypass

import urllib3
from urllib3 import exceptions

from pvcore._version import __version__
from pvcore.pv.reading.open_meteo import Reply, replies

TIMEOUT = urllib3.Timeout(connect=10, read=60)  # seconds
# After a broken connection or an overload. No redirect is followed, as it would carry the key on.
RETRIES = urllib3.Retry(
    total=3,
    read=2,
    backoff_factor=1,
    status_forcelist=(500, 502, 503, 504),
    raise_on_status=False,
    respect_retry_after_header=False,
)
PAUSES = (1, 2, 4, 8, 16, 32)  # seconds, while a limit refuses; they outlast the minute's count
CALLS_A_MINUTE = 500  # of the 600 that free use allows
_ADVICE = {
    401: "set PVCORE_OPEN_METEO_KEY to a valid key",
    403: "past weather needs the Professional plan, or no key",
    429: "the past weather fetched so far is kept",
}


class Connection:
    """To the public service, or to a server at `url` that has every path on one host."""

    def __init__(self, url: str | None, api_key: str | None) -> None:
        if url and not re.fullmatch(r"https?://[^\s?#@/]+(/[^\s?#@]*)?", url):
            raise ValueError(
                "the address of Open-Meteo must be like http://localhost:8080, with no key in it"
            )
        self._key = (api_key or "").strip()
        if not re.fullmatch(r"[!-~]*", self._key):
            raise ValueError("the key of Open-Meteo holds a character that no key has")
        self.url = url and re.sub(r"(/v1(/forecast|/archive)?)?/*$", "", url)
        self._spent: deque[tuple[float, float]] = deque()  # when, and how many calls

    def address(self, host: str, path: str) -> str:
        """Paying users have hosts of their own."""
        public = f"https://{'customer-' * bool(self._key)}{host}.open-meteo.com"
        return (self.url or public) + path

    def get(self, host: str, path: str, query: dict[str, Any], calls: float) -> list[Reply]:
        """The reply for each place, to a request that the limits count as so many `calls`."""
        if not (self.url or self._key):
            self.pace(calls)
        address = self.address(host, path)
        for pause in (*PAUSES, 0):
            response = self._send(address, query)
            if response.status != 429 or re.search(rb"(?i)hourly|daily|monthly", response.data):
                break
            time.sleep(pause)
        try:
            if response.status == 200:
                return replies(response.data)
            problem = _refusal(response)
        except ValueError as mistake:
            problem = str(mistake)
        raise ConnectionError(problem.replace(self._key, "***") if self._key else problem)

    def pace(self, calls: float) -> None:
        """Waits until so many more calls fit into the last minute."""
        while self._spent and calls + sum(spent for _, spent in self._spent) > CALLS_A_MINUTE:
            time.sleep(max(self._spent.popleft()[0] + 60 - time.monotonic(), 0))
        self._spent.append((time.monotonic(), calls))

    def _send(self, address: str, query: dict[str, Any]) -> urllib3.BaseHTTPResponse:
        url = urllib3.util.parse_url(address)
        headers = urllib3.make_headers(accept_encoding=True, user_agent=f"pvcore/{__version__}")
        if self._key:  # not in the address, which logs and errors quote
            headers["X-Api-Key"] = self._key
        proxy = (
            url.scheme == "https" and not proxy_bypass(str(url.host)) and getproxies().get("https")
        )
        try:
            with urllib3.ProxyManager(proxy) if proxy else urllib3.PoolManager() as pool:
                return pool.request(
                    "GET",
                    address,
                    None,
                    query,
                    headers,
                    timeout=TIMEOUT,
                    retries=RETRIES,
                    redirect=False,
                )
        except exceptions.HTTPError as failure:
            cause = getattr(failure, "reason", failure)
        raise ConnectionError(f"Open-Meteo at {url.host} {_trouble(cause)}")


def _refusal(response: urllib3.BaseHTTPResponse) -> str:
    try:
        reason = " ".join(response.json()["reason"].split())[:300].rstrip(".")
    except (ValueError, LookupError, TypeError, AttributeError):
        reason = response.reason or "no reason given"
    advice = "try again later" if response.status >= 500 else _ADVICE.get(response.status)
    return f'Open-Meteo answered {response.status}, "{reason}"' + (f"; {advice}" if advice else "")


def _trouble(cause: object) -> str:
    if isinstance(cause, exceptions.NewConnectionError | exceptions.ProxyError):
        return "cannot be reached; check the network and PVCORE_OPEN_METEO_URL"
    if isinstance(cause, exceptions.TimeoutError):
        return "did not answer in time; try again later"
    if isinstance(cause, exceptions.SSLError):
        return f"gave no secure connection: {cause}"
    return "broke off its reply; try again later"
