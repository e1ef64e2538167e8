"""Record the digests of the DSL that this Python has installed, against which unknown releases are compared.

.venvs/RELEASE-python/bin/python tools/make_digests.py
"""

import json

from cutlass_dsl_fixed._fixes.runtime.installation import Installation
from cutlass_dsl_fixed.digests import TABLE, digests_of


def main() -> None:
    installation = Installation.find()
    table = json.loads(TABLE.read_bytes())
    table[installation.release] = digests_of(installation.package)
    TABLE.write_text(json.dumps(table, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    main()
