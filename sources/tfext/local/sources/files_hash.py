import hashlib
from typing import Annotated

from tfext import Struct, source
from tfext.local import HashOptions, hash_files


class FilesHash(Struct):
    sha256: Annotated[str, "In hexadecimal."]
    file_count: int


@source
def files_hash(query: HashOptions) -> FilesHash:
    """One hash of the names and contents of a folder's files, which is the same on every machine."""
    files = hash_files(query)
    # As `sha256sum --zero` prints them. No name can hold a NUL, so no two folders give the same list.
    listed = "".join(f"{digest}  {name}\0" for name, digest in files).encode(errors="surrogateescape")
    return FilesHash(sha256=hashlib.sha256(listed).hexdigest(), file_count=len(files))
