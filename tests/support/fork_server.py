"""A Python that has imported the DSL and done nothing else, and runs each program in a new fork of itself.

The import takes over a second, which is more than most tests take. Nothing passes from one program to the next.
"""

import atexit
import ctypes
import gc
import json
import os
import runpy
import signal
import socket
import subprocess
import sys
import tempfile
import threading

PATIENCE_SECONDS = 900


class ForkServer:
    def __init__(self, python, environment):
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._folder = tempfile.TemporaryDirectory(dir="/tmp")  # The DSL dumps files where it was imported.
        with theirs:
            command = [python, __file__, str(theirs.fileno())]
            self._process = subprocess.Popen(
                command, pass_fds=[theirs.fileno()], env=environment, cwd=self._folder.name, stdin=subprocess.DEVNULL
            )
        atexit.register(self.close)

    def close(self):
        self._socket.close()
        self._process.wait()
        self._folder.cleanup()

    def run(self, arguments, cwd, environment):
        """As subprocess.run would, for a script, `-m` or `-c`."""
        reader, writer = os.pipe()
        with open(reader) as status, _memory_file() as stdout, _memory_file() as stderr:
            request = json.dumps([arguments, os.path.abspath(cwd or "."), environment]).encode()
            socket.send_fds(self._socket, [request], [stdout.fileno(), stderr.fileno(), writer])
            os.close(writer)
            code = int(status.read())
            stdout.seek(0)
            stderr.seek(0)
            return subprocess.CompletedProcess(arguments, code, stdout.read(), stderr.read())


def _memory_file():
    return open(ctypes.CDLL(None).memfd_create(b"output", 1), errors="replace")  # 1 is MFD_CLOEXEC.


def _serve(requests):
    import cutlass._mlir.dialects.core
    import cutlass.cute.runtime  # noqa: F401
    import numpy  # noqa: F401

    gc.collect()
    gc.freeze()  # Or a collection in a fork would copy every page.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        request, files, *_ = socket.recv_fds(requests, 2**17, 3)
        if not request:
            os._exit(0)
        if not os.fork():
            requests.close()
            _supervise(json.loads(request), *files)
        for file in files:
            os.close(file)


def _supervise(request, stdout, stderr, status):
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if program := os.fork():
        signal.signal(signal.SIGALRM, lambda *_: os.kill(program, signal.SIGKILL))
        signal.alarm(PATIENCE_SECONDS)
        os.write(status, b"%d" % os.waitstatus_to_exitcode(os.waitpid(program, 0)[1]))
        os._exit(0)
    os.dup2(stdout, 1)
    os.dup2(stderr, 2)
    for file in (stdout, stderr, status):
        os.close(file)
    code = _run(*request)
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    ctypes.CDLL(None).fflush(None)
    os._exit(code)


def _run(arguments, cwd, environment):
    os.chdir(cwd)
    # The import itself may have written CUTE_DSL_LIBS.
    os.environ.update(environment)
    for name in os.environ.keys() - environment.keys() - {"CUTE_DSL_LIBS"}:
        del os.environ[name]
    tempfile.tempdir = None
    first, *rest = arguments
    sys.path[0] = cwd if first in ("-m", "-c") else os.path.dirname(os.path.abspath(first))
    sys.argv[:] = rest if first in ("-m", "-c") else arguments
    try:
        if first == "-m":
            runpy.run_module(rest[0], run_name="__main__", alter_sys=True)
        elif first == "-c":
            exec(rest[0], {"__name__": "__main__"})
        else:
            runpy.run_path(first, run_name="__main__")
    except SystemExit as ending:
        if not isinstance(ending.code, str):
            return int(ending.code or 0)
        print(ending.code, file=sys.stderr)
        return 1
    except BaseException as error:
        sys.__excepthook__(type(error), error, error.__traceback__)
        return 1
    return 0


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
