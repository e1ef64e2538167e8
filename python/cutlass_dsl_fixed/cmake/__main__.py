"""What the CMake package needs to know of this Python's install, as one CMake list."""

import sys

from ..wheels.installation import InstallationError
from ..wheels.linking import Runtime, oldest_cuda, tvm_ffi_file


def main() -> None:
    try:
        runtime = Runtime()
        facts = [oldest_cuda(runtime.choice.flavour), runtime.resolution.required_runtime()]
        if "--tvm-ffi" in sys.argv:
            facts += [tvm_ffi_file("include"), tvm_ffi_file("lib/libtvm_ffi.so")]
    except InstallationError as error:
        sys.exit(str(error))
    print(*facts, sep=";")


if __name__ == "__main__":
    main()
