from pathlib import Path

from tfext import Struct, source


class Options(Struct):
    path: str


@source
def deploy_token(query: Options) -> dict[str, str]:
    """Stands in for a call to your secret store."""
    return {"token": Path(query.path).read_text().strip()}
