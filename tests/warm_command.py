"""Runs the real command in a fork of a process that has done its imports, which saves a second each time.

Each line of its input is a request. It answers each with the command's exit status.
"""

import atexit
import gc
import json
import os
import sys
import traceback

import opconform.cli.running
import opconform.report.html  # noqa: F401
from opconform.cli.main import main
from opconform.spec.catalog import catalog


def run(arguments, directory, environment, outputs):
    os.chdir(directory)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:1] = [directory, *filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))]
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for number, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), number)
    try:
        main(arguments, prog_name="opconform")
    except SystemExit as end:
        return end.code
    except BaseException:
        traceback.print_exc()
        return 1
    finally:
        atexit._run_exitfuncs()
        sys.stdout.flush()
        sys.stderr.flush()


if __name__ == "__main__":
    catalog().select([])
    gc.freeze()
    for line in sys.stdin:
        if not (child := os.fork()):
            os._exit(run(**json.loads(line)))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
