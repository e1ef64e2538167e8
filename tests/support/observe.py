"""observe.py FILE FUNCTION: call a function of a test file, and print what it returned or raised."""

import importlib.util
import signal
import sys

if __name__ == "__main__":
    _, file, function = sys.argv
    del sys.argv[1:]
    signal.setitimer(signal.ITIMER_PROF, 90)  # Where stock's compiler usually crashes, it sometimes loops instead.
    spec = importlib.util.spec_from_file_location("scenarios", file)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    try:
        print("\nreturned", repr(getattr(module, function)()))
    except Exception as error:
        sys.exit(f"{type(error).__name__}: {error}")
