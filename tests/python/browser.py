"""Headless Chromium, which can reach nothing but loopback."""

import math
import re
import shutil
import unittest
from types import SimpleNamespace

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.expected_conditions import staleness_of
from selenium.webdriver.support.wait import WebDriverWait

FLAGS = [
    "--headless",
    "--no-sandbox",
    "--disable-gpu",
    "--hide-scrollbars",
    "--disable-dev-shm-usage",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--ignore-certificate-errors",
    "--window-size=1360,1000",
]
# Printing draws every chart, also those out of view. Places are in pixels from the SVG's corner.
READ_CHARTS = r"""
for (const name of ["beforeprint", "afterprint"]) dispatchEvent(new Event(name));
const all = (parent, selector) => [...parent.querySelectorAll(selector)];
const numbers = (group, part, pattern) =>
  [...(group.querySelector(part)?.getAttribute("d") ?? "").matchAll(pattern)]
    .map((found) => found.slice(1).map(Number));
const words = (group) => all(group, "text").map((text) => text.textContent).join(", ");
const ticks = (svg, axis, size) => all(svg, `.${axis} .tick:has(text)`).map((tick) => {
  const box = tick.querySelector("text").getBBox();
  const middle = box[axis] + box[size] / 2;
  const line = Number(tick.querySelector("line").getAttribute(`${axis}1`));
  if (Math.abs(middle - line) > 2) throw Error(`${words(tick)} is not beside its line.`);
  return [words(tick), line];
});
return all(document, "[data-chart] > svg").map((svg) => ({
  width: svg.viewBox.baseVal.width,
  x: ticks(svg, "x", "width"),
  y: ticks(svg, "y", "height"),
  marks: all(svg, ".mark").map((mark) => [words(mark), mark.querySelector("line").getBBox().x]),
  series: all(svg, ".series").map((group) => [group.dataset.label, {
    markers: numbers(group, ".markers", /M([\d.]+),([\d.]+)/g),
    line: numbers(group, ".line", /[ML]([\d.]+),([\d.]+)/g),
    intervals: numbers(group, ".intervals", /M([\d.]+),([\d.]+)V([\d.]+)/g),
  }]),
}));
"""
UNITS = {"": 1, "%": 0.01, "ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1}
UNITS |= {f"{prefix}B/s": 1000**power for power, prefix in enumerate(["", *"kMGT"])}
UNITS |= {f"{prefix}B": 1024**power for power, prefix in enumerate(["", "Ki", "Mi", "Gi"])}


class Axis:
    """An axis as a reader sees it: only the labels of its ticks and where they stand."""

    def __init__(self, ticks):
        self.labels = [label for label, _ in ticks]
        self.pixels = [pixel for _, pixel in ticks]

    def of_name(self, label):
        return self.pixels[self.labels.index(label)]

    def of(self, value, logarithmic=False):
        """The pixel of a value. Fails unless all ticks lie on one scale of that kind."""
        scale = math.log if logarithmic else float
        parts = [re.fullmatch(r"([-+.e\d]+) ?(.*)", label).groups() for label in self.labels]
        ticks = [scale(float(number) * UNITS[unit]) for number, unit in parts]
        slope = (self.pixels[-1] - self.pixels[0]) / (ticks[-1] - ticks[0])
        *places, place = (self.pixels[0] + slope * (at - ticks[0]) for at in [*ticks, scale(value)])
        if math.dist(places, self.pixels) > 0.5:
            raise AssertionError(f"{self.labels} at {self.pixels} are not to scale.")
        return place


class Browser(webdriver.Chrome):
    def __init__(self):
        if not (driver := shutil.which("chromedriver")):
            raise unittest.SkipTest("There is no chromedriver.")
        options = webdriver.ChromeOptions()
        for flag in FLAGS:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        super().__init__(service=Service(driver), options=options)

    def all(self, selector):
        return self.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        """Read in one go, since a page may reload itself."""
        script = "return [...document.querySelectorAll(arguments[0])].map((one) => one.innerText)"
        return [" ".join(text.split()) for text in self.execute_script(script, selector)]

    def text(self):
        return self.texts("body")[0]

    def press(self, selector):
        """Returns when the page that this leads to has loaded."""
        [page] = self.all("html")
        self.all(selector)[0].click()
        WebDriverWait(self, 60, 0.02).until(staleness_of(page))

    def fill(self, name, text):
        self.all(f"input[name={name}]:not([type=hidden])")[0].send_keys(text)
        self.press(f"form:has(input[name={name}]:not([type=hidden])) button")

    def charts(self):
        """What is drawn in each: its axes, its marks, and the pixels of each series by label."""
        return [
            SimpleNamespace(
                width=chart["width"],
                x=Axis(chart["x"]),
                y=Axis(chart["y"]),
                marks=chart["marks"],
                series={label: SimpleNamespace(**parts) for label, parts in chart["series"]},
            )
            for chart in self.execute_script(READ_CHARTS)
        ]

    def point_at(self, x, y):
        """Moves the mouse to a pixel of the first chart. Returns the actions, to click there."""
        left, top = self.execute_script(
            "const svg = document.querySelector('[data-chart] > svg');"
            "svg.scrollIntoView({block: 'center'});"
            "return [svg.getBoundingClientRect().x, svg.getBoundingClientRect().y]"
        )
        actions = webdriver.ActionChains(self, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(round(left + x), round(top + y))
        actions.perform()
        return webdriver.ActionChains(self)

    def styles(self, selector, name):
        script = (
            "return [...document.querySelectorAll(arguments[0])]"
            ".map((one) => getComputedStyle(one)[arguments[1]])"
        )
        return self.execute_script(script, selector, name)

    def emulate(self, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def complaints(self):
        """Errors of scripts, of loads and against the security policy, since the last call."""
        return [entry["message"] for entry in self.get_log("browser") if entry["level"] == "SEVERE"]
