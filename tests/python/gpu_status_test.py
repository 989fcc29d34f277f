"""The script that turns the GPU tests' results into rows of the status page."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "docs/status.md").read_text()
SECTIONS = [file.stem for file in (ROOT / "tests/gpu/sections").glob("*.sh")]


def update(device, rows, ended):
    """How the script ended, and the page after it."""
    with tempfile.TemporaryDirectory() as name:
        files = {"device.txt": device, "rows.tsv": rows, "ended.txt": ended, "page": PAGE}
        for file, text in files.items():
            Path(name, file).write_text(text)
        script = [sys.executable, ROOT / "tests/gpu/update_status.py", name, f"--page={name}/page"]
        ending = subprocess.run(script, capture_output=True, text=True, check=False)
        return ending, Path(name, "page").read_text()


class Status(unittest.TestCase):
    def test_only_the_sections_that_ran_change(self):
        rows = (
            "basics\tpassed\ta\t\nbasics\tFAILED\tb|c\t\nbasics\tmissed\td\t\nbasics\tskipped\te\t\n"
            "twins\tpassed\tf\t\n"
        )
        _, page = update("cuda:0, A9 (sm_90)\n", rows, "basics\n")
        self.assertEqual(
            [line for line in page.splitlines() if line not in PAGE.splitlines()],
            [
                (
                    "| GPU tests: `basics` | A9 (sm\\_90): 1 passed. Failed: b\\|c. "
                    "Short of the goal: d | e |"
                ),
                (
                    "| GPU tests: `twins` | A9 (sm\\_90): 1 passed | "
                    "The rest of the section, which was cut off |"
                ),
            ],
        )

    def test_every_section_has_a_row(self):
        rows = "".join(f"{section}\tpassed\ta\t\n" for section in SECTIONS)
        ending, page = update("cuda:0, A9\n", rows, "")
        self.assertEqual(page.count("| A9: 1 passed |"), len(SECTIONS), ending.stderr)

    def test_a_rehearsal_is_refused(self):
        for device in ("cuda:0, Fake GPU (sm_90, driver 580)\n", "cpu, EPYC\n", ""):
            ending, page = update(device, "basics\tpassed\ta\t\n", "basics\n")
            self.assertIn("is not from a GPU", ending.stderr)
            self.assertEqual(page, PAGE)
