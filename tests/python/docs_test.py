"""The manual: its walk-throughs run as they stand, and its commands and links exist."""

import re

from lab import CHECKOUT, NVDISASM, Folder, needs_nvdisasm

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?ms)^ *```(\w*)\n(.*?)^ *```$")


def anchors_of(page):
    titles = re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", page.read_text()))
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


class Docs(Folder):
    def setUp(self):
        super().setUp()
        self.use_system_python()

    def follow(self, name):
        """Saves each block under the name in its first line, and runs those of the shell."""
        self.addCleanup(self.do, ["gpubench", "stop"])
        (self.folder / ".gitconfig").write_text("[user]\nname = test\nemail = test@example.invalid")
        outputs = []
        for language, text in BLOCK.findall((CHECKOUT / "docs" / name).read_text()):
            if language == "sh":
                outputs.append(self.do(["bash", "-ec", text]))
            elif language != "text":
                with (self.work / re.match(r"(?:#|//) ([\w.]+)", text)[1]).open("a") as file:
                    file.write(text)
        return outputs

    def test_a_first_suite(self):
        first, changed, wrong = self.follow("first-suite.md")
        self.assertIn("2 cases: 2 ok", first)
        self.assertRegex(changed, r"cube/mine/n=1000 .*% .* (improved|regressed|unchanged|inconcl)")
        self.assertRegex(wrong, r"(?s)cube/mine/n=1000 [^\n]* broken.*The gate caught it")

    def test_bringing_existing_code(self):
        functions, program, posted = self.follow("existing-code.md")
        self.assertIn("2 cases: 2 ok", functions)
        self.assertRegex(program, r"(?s)Evidence: paired.*bench/default/Sum/1000")
        self.assertRegex(posted, r"(?s)parse [^\n]* regressed.*The gate caught it")

    @needs_nvdisasm
    def test_from_a_regression_to_its_cause(self):
        self.program("nvdisasm", f'exec {NVDISASM} "$@"')
        _, gate, commit, code, profile = self.follow("regressions.md")
        self.assertRegex(gate, r"(?s)row_sum/warp[^\n]* regressed.*identical.*The gate caught it")
        self.assertRegex(commit, r"Culprit: \w+ Accept any number of columns\n  row_sum/warp")
        self.assertRegex(code, r"LDG.128: \d+ to 0")
        self.assertEqual(profile, "That takes a GPU.\n")

    def test_every_command_has_the_flags_that_it_is_shown_with(self):
        shown = {}
        for page in PAGES:
            text = page.read_text().replace("\\\n", " ")
            code = [block for language, block in BLOCK.findall(text) if language == "sh"]
            code += re.findall(r"`([^`]+)`", BLOCK.sub("", text))
            call = r"(?m)(?:^|&& |\| ) *(gpubenchd?(?: [a-z]+)*)( [^|&#\n]*|$)"
            for command, rest in re.findall(call, "\n".join(code)):
                shown.setdefault(command, set()).update(re.findall(r" (--[\w-]+)", rest))
        self.assertIn("--against", shown["gpubench run"])
        for command, flags in shown.items():
            text = self.do([*command.split(), "--help"])
            self.assertIn(" ".join(["Usage:", *command.split()[:2]]), text)
            self.assertEqual(flags - set(re.findall(r"--[\w-]+", text)), set(), command)

    def test_every_link_and_source_file_that_is_named_exists(self):
        for page in PAGES:
            text = BLOCK.sub("", page.read_text())
            for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page.name}: {path}")
                if anchor:
                    self.assertIn(anchor, anchors_of(target), f"{page.name}: {path}")
            for path in re.findall(r"`((?:client|server|storage|tests|deploy)/[\w./]*)`", text):
                self.assertTrue((CHECKOUT / path).exists(), f"{page.name}: {path}")
