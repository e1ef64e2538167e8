"""Record the digests of the DSL that this Python has installed, against which unknown releases are compared.

.venvs/RELEASE-python/bin/python tools/make_digests.py
"""

import json

from cutlass_dsl_fixed.install.installation import Installation
from cutlass_dsl_fixed.install.releases import RELEASES
from cutlass_dsl_fixed.overlay import digests


def main() -> None:
    installation = Installation.find()
    sources = digests.sources_in(installation.package)
    table = digests.read_table()
    table[installation.release] = digests.digest_of_files(sources), digests.entries_of(sources)
    rows, before = {}, dict[str, str]()
    for release in filter(table.__contains__, RELEASES):
        files, entries = table[release]
        differences = (dict.fromkeys(before, digests.GONE) | entries).items() - before.items()
        rows[release], before = [files, "".join(map("".join, sorted(differences)))], entries
    digests.TABLE.write_text(json.dumps(rows, indent=1) + "\n")


if __name__ == "__main__":
    main()
