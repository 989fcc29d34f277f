"""What `gpubench completion` makes shells offer, and the examples that end each help."""

import re
import shutil
import unittest

from lab import Folder

SCRIPT = """
source <(gpubench completion bash)
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
_gpubench
echo "${COMPREPLY[*]}"
"""


class Completion(Folder):
    def offers(self, line):
        return self.do(["bash", "-c", SCRIPT, "bash", "gpubench", *line.split(" ")]).split()

    def test_commands_flags_and_their_values(self):
        for line, offered in {
            "ru": ["run", "runs"],
            "--server local admin token ": ["create", "list", "revoke"],
            "baseline list --mo": ["--moves"],
            "run list --ag": ["--against"],
            "run --mode ": ["cold", "warm"],
            "run --mode = w": ["warm"],
            "status --format ": ["table", "csv", "json", "markdown"],
            "post ": [],
            "run --suite ": [],
        }.items():
            self.assertEqual(self.offers(line), offered, line)

    @unittest.skipUnless(shutil.which("zsh") and shutil.which("fish"), "There is no zsh or fish.")
    def test_zsh_and_fish_offer_the_same(self):
        start = "autoload -Uz compinit && compinit -u -D; source <(gpubench completion zsh); "
        ask = "words=(gpubench admin token '') CURRENT=4; COMP_WORDS=($words) COMP_CWORD=3; "
        zsh = self.do(["zsh", "-c", start + ask + "compgen -F _gpubench"])
        script = "gpubench completion fish | source; complete -C 'gpubench admin token '"
        fish = re.findall(r"(?m)^\w+", self.do(["fish", "-c", script]))
        self.assertEqual([zsh.split(), fish], [["create", "list", "revoke"]] * 2)

    def test_every_command_has_examples_whose_flags_it_takes(self):
        commands = self.offers("")
        self.assertIn("run", commands)
        for command in commands:
            commands += [f"{command} {child}" for child in self.offers(command + " ")]
            examples = self.do(["gpubench", *command.split(), "--help"]).partition("Examples:")[2]
            self.assertIn(f"gpubench {command}", examples)
            for line in re.findall(rf"gpubench ({command}\b[^|&$\n]*)", examples):
                flags = set(re.findall(r" (--[\w-]+)", re.sub("'.*?'", "", line)))
                self.assertLessEqual(flags, set(self.offers(line.strip() + " --help --")), line)
