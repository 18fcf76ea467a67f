"""Makes a program the outermost frame for `inspect`. Dynaconf, for one, looks for its settings beside that frame."""

from typing import Any

from tfext.runtime.after_import import after_import


def hide_frames_outside(path: str) -> None:
    def adjust(inspect: Any) -> None:
        usual = inspect.getouterframes

        def getouterframes(frame: Any, context: int = 1) -> list[Any]:
            frames: list[Any] = usual(frame, context)
            own = [number for number, found in enumerate(frames) if found.filename == path]
            is_thread = bool(frames) and frames[-1].function == "_bootstrap"
            return frames[: own[-1] + 1] if own and not is_thread else frames

        inspect.getouterframes = getouterframes

    after_import("inspect", adjust)
