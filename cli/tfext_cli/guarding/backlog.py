"""Output that the log had no room for, held in a bounded amount of memory."""

from collections import deque
from collections.abc import Iterator

_BLOCK = 65536
_MOST_BLOCKS = 1024


class Backlog:
    """Keeps the newest 64 MiB, because Terraform prints its errors and an unsaved state last."""

    def __init__(self) -> None:
        self._blocks: deque[bytearray] = deque(maxlen=_MOST_BLOCKS)
        self.end = 0  # how many bytes were ever added

    def add(self, data: bytes) -> None:
        while data:
            if (used := self.end % _BLOCK) == 0:
                self._blocks.append(bytearray())
            part, data = data[: _BLOCK - used], data[_BLOCK - used :]
            self._blocks[-1] += part
            self.end += len(part)

    def read(self, position: int) -> tuple[bytes, int]:
        """Returns the next piece and the position after it. A notice stands in for what was dropped."""
        start = self.end - self.size()
        if position < start:
            notice = f"\ntfext guard: {start - position} bytes of output are lost here, because the log had no room.\n"
            return notice.encode(), start
        index, offset = divmod(position - start, _BLOCK)
        piece = bytes(self._blocks[index][offset:])
        return piece, position + len(piece)

    def size(self) -> int:
        return (len(self._blocks) - 1) * _BLOCK + len(self._blocks[-1]) if self._blocks else 0

    def __iter__(self) -> Iterator[bytes]:
        position = 0
        while position < self.end:
            piece, position = self.read(position)
            yield piece
