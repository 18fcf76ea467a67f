import pytest

from tfext import SourceError
from tfext.http.proxies import Proxy, proxy_for


@pytest.mark.parametrize(
    ("no_proxy", "direct", "proxied"),
    [
        ("", ["localhost", "127.0.0.1", "127.9.9.9", "::1"], ["a.test", "10.0.0.1"]),
        ("*", ["a.test", "10.0.0.1"], []),
        ("10.0.0.0/8, fd00::/8", ["10.1.2.3", "fd00::1"], ["11.0.0.1", "fe80::1", "a.test"]),
        ("A.test", ["a.test", "b.A.TEST"], ["ba.test", "a.test.example"]),
        (".a.test,*.b.test", ["x.a.test", "x.y.b.test"], ["a.test", "b.test"]),
        ("2001:db8::1,[2001:db8::2]:443", ["2001:db8:0::1", "2001:db8::2"], ["2001:db8::3"]),
        ("a.test:443,b.test:80,10.0.0.1:80", ["a.test"], ["b.test", "10.0.0.1"]),
        ("0.0.1,not/a/range", [], ["10.0.0.1"]),
    ],
)
def test_no_proxy_follows_gos_rules(monkeypatch, no_proxy, direct, proxied):
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert [host for host in direct + proxied if proxy_for("https", host, 443)] == proxied


def test_each_scheme_has_its_variable_and_upper_case_wins(monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "https://me:a%23b@[::1]")
    monkeypatch.setenv("https_proxy", "other.test")
    monkeypatch.delenv("HTTP_PROXY")
    monkeypatch.setenv("http_proxy", "plain.test:3128\n")
    assert proxy_for("https", "a.test", 443) == Proxy(
        True, "::1", 443, {"Proxy-Authorization": "Basic bWU6YSNi"}
    )
    assert proxy_for("http", "a.test", 80) == Proxy(False, "plain.test", 3128, {})


@pytest.mark.parametrize(
    "url", ["http://me:hunter2@host:port", "http:/me:hunter2@host", "socks5://me:hunter2@host"]
)
def test_a_proxy_that_cannot_be_used_is_named_and_not_quoted(monkeypatch, url):
    monkeypatch.setenv("HTTPS_PROXY", url)
    with pytest.raises(SourceError, match="HTTPS_PROXY is not") as failure:
        proxy_for("https", "a.test", 443)
    assert "hunter2" not in str(failure.value)
