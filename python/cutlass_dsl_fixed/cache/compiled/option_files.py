"""The files whose contents a pass pipeline depends on."""

import errno
import os
import re

# Of one compile's files of options, all together.
MOST_FILES, MOST_CHARACTERS = 64, 2**16

LINK_LIBRARIES = re.compile(r"""link-libraries=(?:'([^']*)'|"([^"]*)"|([^\s}]*))""")
_OPTIONS_FILE = re.compile(r"""(?:options-file|-optf)[\s=]*((?:"[^"]*"|\\.|[^\s"'\\])+|'[^']*'|)""")


def linked(pipeline: str) -> list[str]:
    return [path for found in LINK_LIBRARIES.findall(pipeline) for path in "".join(found).split(",") if path]


def named_in(options: str) -> list[str]:
    """Files of options for ptxas, those that they name in turn, and any other path.

    Raises OSError in doubt, and past the limits above.
    """
    files: dict[str, None] = {}
    texts = [(options, "")]
    read, room = set(), MOST_CHARACTERS
    for text, folder in texts:
        for argument in dict.fromkeys(_OPTIONS_FILE.findall(text)):
            for path in _meant_by(argument, folder):
                if (real := os.path.realpath(path)) not in read:
                    read.add(real)
                    with open(path, errors="surrogateescape") as file:
                        texts.append((file.read(room + 1), os.path.dirname(path)))
                    room -= len(texts[-1][0])
                    if room < 0 or len(read) > MOST_FILES:
                        limits = f"{MOST_FILES} files or {MOST_CHARACTERS} characters"
                        raise OSError(errno.E2BIG, f"the files of options are over {limits}", path)
                files[path] = None
        words = re.split(r"""[\s'",={}@]+""", text)
        files.update((word, None) for word in words if ("/" in word or "." in word) and os.path.isfile(word))
    return list(files)


def _meant_by(argument: str, folder: str) -> list[str]:
    """Every file that the argument could mean. It may be a list, and may be relative to the file that holds it."""
    whole = re.sub(r"""\\(.)|["']""", lambda found: found[1] or "", argument)

    def readings(name: str) -> list[str]:
        return [path for path in dict.fromkeys([name, os.path.join(folder, name)]) if os.path.isfile(path)]

    parts = [readings(name) for name in whole.split(",")]
    if not (all(parts) or readings(whole)):
        raise FileNotFoundError(0, "not found", whole)
    return [*readings(whole), *(path for part in parts for path in part)]
