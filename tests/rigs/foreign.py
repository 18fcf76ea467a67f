"""Bodies that a proxy, a gateway or another API might send with status 200."""

import json

from hypothesis import strategies as st

SAMPLES = [
    b"",
    b"OK",
    b"null",
    b"true",
    b'"blocked"',
    b'["blocked"]',
    b'{"message": "Denied by the gateway"}',
    b'{"status": "ok", "code": 200}',
    b'{"error": {"code": 7}, "errors": ["denied"]}',
    b'{"data": null}',
    b'{"data": {"other": []}}',
    b'{"items": [], "kind": "Status"}',
    b'{"Widgets": [{"Name": "a"}], "NextToken": null}',
    b'<meta http-equiv="refresh" content="1"/>',
    b"<Error><Code>Busy</Code><Message>Later</Message></Error>",
    b"<ErrorResponse><Error><Code>Busy</Code></Error></ErrorResponse>",
    b"<html><body>Sign in</body></html>",
    b"<DescribeSubnetsResponse><subnetSet/></DescribeSubnetsResponse>",
    b"<StreamingDistributionList><IsTruncated>false</IsTruncated><Items/></StreamingDistributionList>",
    b"<Portal><Name>guest</Name></Portal>",
    b"\xa1\x67message\x66denied",  # CBOR
]
_names = st.sampled_from(
    ["message", "Message", "status", "error", "detail", "login", "Code", "ok", "url", "div"]
)
_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_names, inner, max_size=2),
    max_leaves=4,
)
_elements = st.recursive(
    _names.map(lambda name: f"<{name}/>"),
    lambda inner: st.builds(
        lambda name, below: f"<{name}>{''.join(below)}</{name}>", _names, st.lists(inner, max_size=2)
    ),
    max_leaves=4,
)
bodies = st.one_of(
    st.sampled_from(SAMPLES),
    st.dictionaries(_names, _values, min_size=1, max_size=3).map(lambda body: json.dumps(body).encode()),
    _elements.map(str.encode),
)
