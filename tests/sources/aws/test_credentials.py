"""Malformed credentials and proxies are explained, and never quoted."""

import json
import sys

import pytest

from rigs.archives import write
from rigs.processes import failure_of, result_of, tfext

KEYS = "aws_access_key_id = AKIAEXAMPLEKEY\naws_secret_access_key = not-a-real-key\n"


def topics(config=None, **env):
    query = ["-q", f"shared_config_file={write('config', config)}"] if config else []
    return tfext("run", "aws-sns-topics", *query, "-q", "timeout_seconds=30", env=env)


def process_printing(text):
    return f"[default]\ncredential_process = {sys.executable} {write('process.py', f'print({text!r})')}\n"


def test_white_space_around_a_token_is_stripped(aws, here):
    keys = {
        "Version": 1,
        "AccessKeyId": "AKIAEXAMPLE ",
        "SecretAccessKey": "key\n",
        "SessionToken": " hunter22\n",
    }
    assert result_of(topics(process_printing(json.dumps(keys)))) == {}
    assert result_of(topics(AWS_SESSION_TOKEN="hunter22\r\n")) == {}
    assert {call.request.headers["X-Amz-Security-Token"] for call in aws.calls} == {"hunter22"}


@pytest.mark.parametrize(
    "section",
    [
        "[default]",
        "[default]\nrole_arn = arn:aws:iam::111111111111:role/r\nsource_profile = base\n[profile base]",
    ],
    ids=["own", "source profile"],
)
def test_a_wrapped_token_is_refused_unsent_and_unquoted(aws, here, section):
    message = failure_of(topics(f"{section}\n{KEYS}aws_session_token = hunter\n  22\n"))
    assert "holds a line break" in message
    assert "hunter" not in message
    assert aws.calls == []


@pytest.mark.parametrize("printed", ["please log in, hunter22", "[]", ""])
def test_a_credential_process_that_prints_no_credentials_is_named(aws, here, printed):
    message = failure_of(topics(process_printing(printed)))
    assert "credential_process of the AWS profile did not print" in message
    assert "hunter22" not in message


def test_a_missing_credential_process_is_named(aws, here):
    assert "credential_process of the AWS profile cannot start" in failure_of(
        topics("[default]\ncredential_process = ./missing\n")
    )


@pytest.mark.parametrize("password", ["hunt#er", "hunt/er", "hunt?er", "hunt[er", "hunt er"])
def test_a_proxys_password_is_not_quoted(aws, password):
    proxy = f"http://me:{password}@127.0.0.1:9"
    message = failure_of(topics(HTTP_PROXY=proxy, NO_PROXY=None))
    assert "HTTP_PROXY is not a valid URL" in message
    assert "hunt" not in message


def test_a_malformed_proxy_that_is_not_used_does_no_harm(aws):
    assert result_of(topics(HTTP_PROXY="http://me:hunt#er@127.0.0.1:9")) == {}


def test_an_unreachable_identity_provider_is_retried(aws, here):
    aws.inject("AssumeRoleWithWebIdentity", lambda call: call.error("IDPCommunicationError"), times=2)
    token = write("token", "a-web-identity\n")
    config = f"[default]\nrole_arn = arn:aws:iam::111111111111:role/r\nweb_identity_token_file = {token}\n"
    assert result_of(topics(config)) == {}
    sent = [call.parameters["WebIdentityToken"] for call in aws.calls_to("AssumeRoleWithWebIdentity")]
    assert sent == ["a-web-identity"] * 3
