"""Text in the form that Terraform keeps it: Unicode NFC."""

import re
import unicodedata

_SURROGATE = re.compile("[\ud800-\udfff]")
_AFTER_ASTRAL = "[\U00010000-\U0010ffff](?=[^\x00-\u02ff])"
_MOST_MARKS = 30


def normalize(text: str) -> str:
    """Raises ValueError, saying what the text holds, if Terraform would alter even its NFC form."""
    if text.isascii():
        return text
    if _SURROGATE.search(text):
        raise ValueError("a lone surrogate, which Terraform would replace. Decode the text correctly")
    text = unicodedata.normalize("NFC", text)
    if len(text) > _MOST_MARKS // 3 and _has_too_many_marks(text):
        raise ValueError(
            f"over {_MOST_MARKS} combining marks in a row, which Terraform would split. Base64-encode it"
        )
    if _is_miscomposed(text):
        raise ValueError("a character and accent that Terraform would merge wrongly. Base64-encode it")
    return text


def _is_mark(character: str) -> bool:
    # Hangul vowels and final consonants count too, because they combine with what stands before them.
    return unicodedata.category(character)[0] == "M" or "\u1161" <= character <= "\u11c2"


def _has_too_many_marks(text: str) -> bool:
    # Go's normalizer writes "stream-safe" text: it inserts U+034F after 30 marks.
    run = 0
    for character in unicodedata.normalize("NFKD", text):
        run = run + 1 if character >= "\u0300" and _is_mark(character) else 0
        if run > _MOST_MARKS:
            return True
    return False


def _is_miscomposed(text: str) -> bool:
    # Go looks compositions up by the low 16 bits, so it takes U+10041 for "A" when an accent follows.
    for match in re.finditer(_AFTER_ASTRAL, text):
        twin = chr(ord(match[0]) & 0xFFFF)
        for mark in text[match.end() : match.end() + _MOST_MARKS]:
            if not _is_mark(mark):
                break
            if len(unicodedata.normalize("NFC", twin + mark)) == 1:
                return True
    return False
