"""Retake docs/report.png, and time the report: python scripts/screenshot.py RESULTS...

It needs the `test` extra, and Chromium on PATH. It exits 1 on a console message or a network request.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

WIDTH = 1240
OPENINGS = 5
# The second frame after `load` begins only once the first has been painted.
PAINTED_MS = (
    "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done(performance.now()))))"
)


def build(files: list[Path], directory: Path) -> None:
    start = time.perf_counter()
    command = [sys.executable, "-m", "opconform", "report", *files, "--out", directory]
    if (status := subprocess.run(command, check=False).returncode) not in (0, 3):
        sys.exit(status)
    size = sum(path.stat().st_size for path in directory.rglob("*") if path.is_file())
    print(f"Built in {time.perf_counter() - start:.1f} s; {size / 1e6:.1f} MB in all")


def opened(browser: Browser, path: Path, complaints: list[object]) -> Page:
    page = browser.new_page(viewport={"width": WIDTH, "height": 900})
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))
    page.on(
        "request", lambda request: None if request.url.startswith("file:") else complaints.append(request)
    )
    page.goto(path.as_uri())
    return page


def time_opening(browser: Browser, path: Path, complaints: list[object]) -> None:
    times = []
    for _ in range(OPENINGS):
        with opened(browser, path, complaints) as page:
            times.append(page.evaluate(PAINTED_MS))
    size = path.stat().st_size / 1e6
    print(f"{path.name} ({size:.2f} MB) is painted after {statistics.median(times):.0f} ms")


def photograph(page: Page, out: Path) -> None:
    """The first screen, which ends where the search begins."""
    height = page.evaluate("document.querySelector('search')?.offsetTop ?? 900")
    page.screenshot(path=out, full_page=True, clip={"x": 0, "y": 0, "width": WIDTH, "height": height})
    print(f"Wrote {out} ({out.stat().st_size / 1e3:.0f} kB)")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", type=Path)
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "docs" / "report.png")
    arguments = parser.parse_args()
    chromium = shutil.which("chromium") or parser.error("chromium is not on PATH")
    complaints: list[object] = []
    with tempfile.TemporaryDirectory() as name, sync_playwright() as driver:
        site = Path(name)
        build(arguments.results, site)
        browser = driver.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        pages = sorted(site.glob("operators/*.html"), key=lambda path: path.stat().st_size)
        for path in (site / "index.html", *pages[-1:]):
            time_opening(browser, path, complaints)
        photograph(opened(browser, site / "index.html", complaints), arguments.out)
    for complaint in complaints:
        print(f"The browser complained: {complaint}")
    return 1 if complaints else 0


if __name__ == "__main__":
    sys.exit(main())
