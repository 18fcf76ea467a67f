"""Checks that a GraphQL document only reads, and pages forwards with $cursor."""

import re

from tfext.errors import SourceError

_SUBJECT = 'Query field "document"'
# A string that is never closed leaves a lone quote.
_TOKEN = r'"""(?:\\"""|(?!""")[\s\S])*"""|"(?!"")(?:[^"\\\r\n]|\\.)*"|#[^\r\n]*|\w+|[^\s,\ufeff]'
_EXAMPLE = "query($cursor: String) { things(first: 100, after: $cursor) { nodes { id } pageInfo { hasNextPage endCursor } } }"


def checked_outline(document: str) -> str:
    """The document's tokens with a space between them, less its comments and strings."""
    tokens = []
    for match in re.finditer(_TOKEN, document):
        if match[0] == '"':
            raise SourceError(f"{_SUBJECT} has a string that is not closed. Add the missing quote.")
        if match[0][0] not in '"#':
            tokens.append(match[0])
    kinds = _definition_kinds(tokens)
    if not set(kinds) <= {"query", "{", "fragment"}:
        raise SourceError(
            f"{_SUBJECT} may hold only a query and fragments. Terraform runs it on every plan, "
            "so a mutation or a subscription is refused."
        )
    outline = " ".join(tokens)
    if len(kinds) - kinds.count("fragment") != 1 or len(re.findall(r"\$ cursor\b", outline)) < 2:
        raise SourceError(
            f"{_SUBJECT} must be one query that declares $cursor and passes it on, like this:\n{_EXAMPLE}"
        )
    for arguments in re.findall(r"\([^()]*\)", outline):
        if ": $ cursor " in arguments and re.search(r"(?<!\$) (last :|before : \$ cursor )", arguments):
            raise SourceError(
                f"{_SUBJECT} pages backwards. Use first and after: $cursor, like this:\n{_EXAMPLE}"
            )
    if re.search(r"(?<!\$) last :", outline) and not {"hasPreviousPage", "totalCount"} & set(tokens):
        raise SourceError(
            f"{_SUBJECT} takes the last nodes of a connection, and could not tell if there are more.\n"
            "Ask for pageInfo { hasPreviousPage } there."
        )
    return outline


def _definition_kinds(tokens: list[str]) -> list[str]:
    """The first token of each definition."""
    kinds, depth, is_between = [], 0, True
    for token in tokens:
        if is_between:
            kinds.append(token)
        depth += (token in ("{", "(", "[")) - (token in ("}", ")", "]"))
        is_between = depth == 0 and token == "}"
        if depth < 0:
            break
    if depth or not is_between:
        raise SourceError(
            f"{_SUBJECT} is not whole: its brackets do not pair up. Write it like this:\n{_EXAMPLE}"
        )
    return kinds
