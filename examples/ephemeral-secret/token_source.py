from pathlib import Path

from tfext import Query, source


class Options(Query):
    path: str


@source
def deploy_token(query: Options) -> dict[str, str]:
    """Stands in for a call to your secret store."""
    return {"token": Path(query.path).read_text().strip()}
