"""The script that starts a worker, in any interpreter. It imports nothing of ours until it can find it.

Its first argument maps package names to the directories that hold them. Only those packages are lent:
putting the directories on the path would also lend the harness's NumPy.
"""

import importlib
import json
import sys
from importlib.machinery import ModuleSpec, PathFinder


class _Lender:
    def __init__(self, directories: "dict[str, str]") -> None:
        self._directories = directories

    def find_spec(self, name: str, *_: object) -> "ModuleSpec | None":
        return PathFinder.find_spec(name, [self._directories[name]]) if name in self._directories else None


def main() -> None:
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit("a backend's interpreter must be Python 3.10 or later")
    del sys.path[: 0 if getattr(sys.flags, "safe_path", False) else 1]
    lent = json.loads(sys.argv.pop(1))
    # Both ends of the pipe must be the same opconform. For a backend, the interpreter's own copy comes first.
    sys.meta_path.insert(0, _Lender({"opconform": lent.pop("opconform")}))
    sys.meta_path.append(_Lender(lent))
    try:
        importlib.import_module("numpy")
    except ImportError as error:
        sys.exit(f"a backend's interpreter needs NumPy 1.23 or later: {error}")
    importlib.import_module("opconform.worker.server").main()


if __name__ == "__main__":
    main()
