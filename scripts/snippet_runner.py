"""Run programs in a library's interpreter, each in a fork of one process that has imported the library.

It reads the modules to import and the programs as JSON, and writes each program's exit code and output.
"""

import importlib
import json
import os
import signal
import sys
import tempfile
import traceback

TIMEOUT_S = 120


def run(program):
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        if not (child := os.fork()):
            os.dup2(out.fileno(), 1)
            os.dup2(err.fileno(), 2)
            signal.alarm(TIMEOUT_S)
            code = 0
            try:
                exec(program, {"__name__": "__main__"})
            except BaseException:
                traceback.print_exc()
                code = 1
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(code)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        out.seek(0)
        err.seek(0)
        return code, out.read(), err.read()


if __name__ == "__main__":
    modules, programs = json.load(sys.stdin)
    for module in modules:
        importlib.import_module(module)
    print(json.dumps([run(program) for program in programs]))
