"""docs/gpubench.schema.json against the daemon's own reading of a suite."""

import json
import re
import tomllib

import jsonschema
from lab import CHECKOUT, Folder

SCHEMA = json.loads((CHECKOUT / "docs/gpubench.schema.json").read_text())
EVERY_KEY = CHECKOUT / "tests/compat/v1/suite/bench/gpubench.toml"
NEWER_KEYS = CHECKOUT / "tests/compat/v2/suite/gpubench.toml"


def keys_of(schema):
    if isinstance(schema, dict):
        return set(schema.get("properties", ())).union(*map(keys_of, schema.values()))
    return set().union(*map(keys_of, schema)) if isinstance(schema, list) else set()


class Schema(Folder):
    def test_it_takes_every_suite_of_the_project(self):
        jsonschema.Draft7Validator.check_schema(SCHEMA)
        folders = [CHECKOUT / name for name in ["kernels", "docs", "tests"]]
        suites = [suite for folder in folders for suite in folder.rglob("gpubench.toml")]
        self.assertIn(EVERY_KEY, suites)
        for suite in suites:
            with self.subTest(suite):
                jsonschema.validate(tomllib.loads(suite.read_text()), SCHEMA)

    def test_each_of_its_keys_is_in_the_suite_that_later_versions_must_honour(self):
        used = set(re.findall(r"(\w+)(?: =|\.)", EVERY_KEY.read_text() + NEWER_KEYS.read_text()))
        self.assertEqual(keys_of(SCHEMA) - used, set())

    def test_it_refuses_what_the_daemon_refuses(self):
        self.addCleanup(self.do, ["gpubench", "stop"])
        for old, new in [
            ("include =", "includes ="),
            ("flops =", "flop ="),
            ("timer =", "clock ="),
            ('"wall"', '"host"'),
            ("role =", "rolle ="),
            ("overlap = true", 'overlap = "yes"'),
            ("min = 10, ", ""),
            ("grid = [1]", "grid = [1, 1, 1, 1]"),
        ]:
            text = re.sub(r"(?m)^(root|files) .*", "", EVERY_KEY.read_text()).replace(old, new, 1)
            (self.work / "gpubench.toml").write_text(text)
            with self.subTest(new):
                self.assertRegex(self.call(["gpubench", "list"]).stderr, r"gpubench.toml:\d+")
                self.assertFalse(jsonschema.Draft7Validator(SCHEMA).is_valid(tomllib.loads(text)))
