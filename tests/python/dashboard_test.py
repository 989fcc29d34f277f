"""The dashboard and its one-file reports, in a browser, against a real daemon."""

import html
import itertools
import json
import os
import re
import shutil
import subprocess
import unittest
import urllib.error
import urllib.request

from browser import Browser
from lab import CHECKOUT, Folder, free_port

MARKUP = "</script><img src=x onerror=alert(1)>\"'{{title}}&amp;"
CEILING = "ceiling: a plain copy"
HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def setUpModule():
    global browser
    browser = unittest.enterModuleContext(Browser())


def status_of(url, **request):
    try:
        return HTTP.open(urllib.request.Request(url, **request)).status
    except urllib.error.HTTPError as error:
        return error.code


class Pages(Folder):
    def setUp(self):
        super().setUp()
        self.addCleanup(self.do, ["gpubench", "stop"])
        self.addCleanup(browser.get, "about:blank")
        browser.complaints()

    def assert_at(self, drawn, expected):
        """Compares two lists of places, to half a pixel."""
        self.assertEqual(len(drawn), len(expected))
        for place, wanted in zip(drawn, expected, strict=True):
            for pixel, other in zip(place, wanted, strict=True):
                self.assertAlmostEqual(pixel, other, delta=0.5, msg=(place, wanted))


class Private(Pages):
    def visit(self, *words):
        """Goes where the command says that its result can be seen."""
        done = self.call(["gpubench", *words])
        self.assertIn("See it at", done.stderr)
        browser.get(re.search(r"See it at (\S+)", done.stderr)[1])
        return done

    def root(self):
        return self.do(["gpubench", "open", "--print"]).strip()

    def edit(self, name, old, new):
        file = self.work / name
        file.write_text(file.read_text().replace(old, new))

    def assert_is_text(self):
        self.assertIn(MARKUP, browser.execute_script("return document.body.textContent"))
        self.assertEqual(browser.all("img, main script"), [])
        browser.charts()
        self.assertEqual(browser.complaints(), [])

    def test_a_run_has_a_line_for_each_variant_under_the_ceiling(self):
        done = self.visit("run", "copy", "--axis=n=4096,8192", "--max-time=20ms", "--format=json")
        results = json.loads(done.stdout)["results"]
        rates = [
            metric["value"]
            for result in results
            for metric in result["metrics"]
            if result["variant"] == "naive" and metric["name"] == "bandwidth"
        ]
        drawn = []
        for chart in browser.charts():
            self.assertEqual(chart.x.labels, ["4096", "8192"])
            self.assertEqual([x for x, _ in chart.series[CEILING].line], chart.x.pixels)
            [naive] = [series for label, series in chart.series.items() if "naive" in label]
            self.assertEqual([x for x, _ in naive.markers], chart.x.pixels)
            drawn += [(chart, y) for _, y in naive.markers]
        self.assertEqual(len(drawn), len(rates))
        for rate in rates:
            self.assertLess(min(abs(chart.y.of(rate) - y) for chart, y in drawn), 0.5)
        self.assertEqual(len(browser.all("table.results tbody tr")), len(results))
        self.assertEqual(browser.complaints(), [])

    def test_memory_is_charted_against_a_tuning_and_a_typed_link_finds_its_case(self):
        (self.work / "gpubench.toml").write_text(
            "[kernel.k]\nkind = 'host'\nsource = 'k.cc'\nentry = 'f'\n[kernel.k.variant.v]\n"
            "axes.room = [100, 300]\nargs = [{ name = 's', type = 'u8', shape = ['room'] }]"
        )
        (self.work / "k.cc").write_text("void f(unsigned char* s) { s[0] = 1; }")
        self.visit("run", "--max-time=10ms")
        browser.get(self.root() + "runs/1?metric=memory&axis=room")
        [chart] = browser.charts()
        self.assertEqual(chart.x.labels, ["100", "300"])
        for (_, y), size in zip(chart.series["v"].markers, [100, 300], strict=True):
            self.assertAlmostEqual(y, chart.y.of(size), delta=0.5)
        self.assertIn("300 B", browser.texts("table.results tbody tr")[1])
        browser.get(self.root() + "history?case=k/v/room=300&project=work")
        self.assertEqual(len(browser.charts()), 1)

    def test_a_paired_diff_has_its_verdicts_samples_and_sources_also_as_a_file(self):
        shutil.copytree(CHECKOUT / "tests/e2e/suites/sum", self.work, dirs_exist_ok=True)
        self.do(["gpubench", "run", "--max-time=20ms"])
        self.edit("sum.cc", "= 100;", f"= 150;  // {MARKUP}")
        done = self.visit("run", "--against=1", "--gate", "--output=html=report.html")
        self.assertEqual(done.returncode, 1)
        page = browser.texts("table.changes tbody tr")
        self.do(["gpubench", "stop"])
        for url in [None, (self.work / "report.html").as_uri()]:
            if url:
                browser.get(url)
                self.assertEqual(browser.all("a[href^='/'], [src]"), [])
            self.assertEqual(browser.texts("table.changes tbody tr"), page)
            self.assertRegex("\n".join(page[:3]), r"cost.* 100 150 \+50\.0% .*regressed")
            self.assertIn("3 cases regressed", browser.texts(".gate")[0])
            self.assertEqual(browser.texts(".source .removed td:last-child"), ["int price = 100;"])
            self.assertEqual([len(chart.series) for chart in browser.charts()], [2, 2, 2])
            self.assert_is_text()

    def test_a_diff_lists_the_worst_first_and_draws_each_on_its_side_of_the_threshold(self):
        self.table("a.csv", same=10, worse=10, worst=10, better=10)
        self.table("b.csv", same=10, worse=14, worst=16, better=6)
        self.do(["gpubench", "post", "a.csv"])
        self.visit("post", "b.csv", "--against=1", "--threshold=10%")
        names = browser.texts("table.changes tbody td:first-child")
        self.assertEqual(names[:2], ["worst", "worse"])
        sides = {}
        for name, bar in zip(names, browser.all("td.bar"), strict=True):
            band, dot = (bar.find_element("css selector", s).rect for s in ["rect", "circle, text"])
            sides[name] = (dot["x"] > band["x"] + band["width"]) - (dot["x"] < band["x"])
        self.assertEqual(sides, {"worst": 1, "worse": 1, "same": 0, "better": -1})
        browser.get(self.root() + "runs/latest")
        browser.fill("baseline", "previous")
        browser.press(".counts a.good")
        self.assertEqual(browser.texts("table.changes tbody td:first-child"), ["better"])

    def test_a_history_marks_its_change_between_two_commits(self):
        for day in range(1, 17):
            self.table("r.csv", parse=10 if day <= 8 else 15)
            where = [f"--commit={day:02}{'a' * 38}", "--branch=main", f"--date=2026-03-{day:02}"]
            self.do(["gpubench", "post", "r.csv", *where])
        self.do(["gpubench", "post", "r.csv", "--device=unknown too"])
        self.visit("show", "16")
        browser.press("table.results a")
        self.assertRegex(browser.text(), r"regressed 10\.0 ms 15\.0 ms \+50\.0% 08a+\.\.09a+")
        [chart] = browser.charts()
        values = chart.series["time, with its 95% interval"].markers
        self.assert_at(
            values,
            [
                (chart.x.of_name(f"{day:02}aaaaaa"), chart.y.of(0.01 if day <= 8 else 0.015))
                for day in range(1, 17)
            ],
        )
        [(label, x)] = chart.marks
        self.assertEqual(label, "+50.0% regressed")
        self.assertAlmostEqual(x, (values[7][0] + values[8][0]) / 2, delta=0.5)
        levels = [values[0], (x, values[0][1]), (x, values[-1][1]), values[-1]]
        self.assert_at(chart.series["median between changes"].line, levels)
        click = browser.point_at(*values[8]).click()
        self.assertRegex(browser.texts(".tip")[0], r"^15\.0 ms · run 9 · 09a")
        click.perform()
        self.until(lambda: browser.current_url.endswith("/runs/9"))
        browser.get(self.root() + "runs?since=2026-03-03&until=2026-03-04")
        self.assertEqual(browser.texts("tbody td:first-child"), ["4", "3"])
        browser.fill("branch", "other")
        self.assertIn("There is no such run.", browser.text())

    def test_names_labels_and_logs_stay_text(self):
        (self.work / "r.csv").write_text(
            'name,value,unit\n"{}",1,ms\n'.format(MARKUP.replace('"', '""'))
        )
        for _ in range(2):
            flags = [f"--{flag}={MARKUP}" for flag in ["project", "device", "branch", "label=k"]]
            self.do(["gpubench", "post", "r.csv", *flags])
        root = self.root()
        for path in ["", "runs", "runs/2", "runs/2/diff?baseline=1"]:
            browser.get(root + path)
            self.assert_is_text()
        browser.get(root + "runs/2")
        browser.press("table.results a")
        self.assert_is_text()
        shutil.copytree(CHECKOUT / "tests/e2e/suites/sum", self.work, dirs_exist_ok=True)
        self.edit("sum.cc", "int price", f"#error no // {MARKUP}\nint price")
        self.visit("run")
        self.assertIn("compile_error", browser.texts(".failure")[0])
        self.assert_is_text()

    def test_the_policy_stops_a_script_that_got_into_a_page(self):
        self.table("r.csv", parse=1)
        self.do(["gpubench", "post", "r.csv", "--output=html=report.html"])
        for url in [self.root() + "runs", (self.work / "report.html").as_uri()]:
            browser.get(url)
            browser.execute_script(
                "document.body.append("
                "Object.assign(document.createElement('script'), {text: 'document.title = 1'}))"
            )
            self.assertIn("gpubench", browser.title)
            self.assertIn("Content Security Policy", "".join(browser.complaints()))

    def test_the_pool_shows_what_runs_and_what_waits_in_light_and_dark(self):
        shutil.copytree(CHECKOUT / "tests/e2e/suites/sum", self.work, dirs_exist_ok=True)
        self.edit("sum.cc", "*cost = price;", "for (volatile int i = 0;;) i = 1;")
        for _ in range(2):
            self.do(["gpubench", "run", "--detach"])
        root = self.root()
        self.until(lambda: browser.get(root) or "measuring" in browser.texts(".device")[0])
        self.assertRegex(browser.texts(".device")[0], r"cpu .* Run \d .* measuring sum/n=10")
        self.assertEqual(sorted(browser.texts("tbody td:first-child")), ["1", "2"])
        colours = set()
        for scheme in ["dark", "light"]:
            browser.emulate(scheme)
            colours.add(browser.execute_script("return getComputedStyle(document.body).background"))
        self.assertEqual(len(colours), 2)

    def test_the_pool_reloads_itself_and_times_are_in_the_readers_zone(self):
        self.table("r.csv", parse=1)
        self.do(["gpubench", "post", "r.csv", "--date=2026-03-01T12:00:00Z"])
        browser.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": "Asia/Tokyo"})
        self.addCleanup(
            browser.execute_cdp_cmd, "Emulation.setTimezoneOverride", {"timezoneId": ""}
        )
        browser.get(self.root() + "runs")
        self.assertEqual(browser.texts("time"), ["2026-03-01 21:00"])
        browser.get(self.root())
        browser.execute_script("window.isOld = true")
        self.until(lambda: not browser.execute_script("return window.isOld"))

    def test_only_its_own_link_opens_it_and_only_to_read(self):
        root = self.root()
        self.assertEqual(status_of(root), 200)
        self.assertEqual(status_of(root.rsplit("/", 2)[0] + "/runs"), 403)
        self.assertEqual(status_of(root + "runs/7"), 404)
        self.assertEqual(status_of(root + "runs?since=soon"), 400)
        self.assertEqual(status_of(root + "runs", method="DELETE"), 405)

    @unittest.skipUnless(os.geteuid() == 0, "Only root can become another user.")
    def test_another_user_is_refused_even_with_the_link(self):
        script = "import sys, urllib.request; urllib.request.urlopen(sys.argv[1])"
        argv = ["/usr/bin/python3", "-c", script, self.root()]
        done = subprocess.run(argv, user=65534, cwd="/", env={}, capture_output=True, text=True)
        self.assertIn("HTTP Error 403", done.stderr)


def series(label, points, kind="line", look=0):
    """A point is x and y, perhaps followed by its interval."""
    points = [dict(zip(["x", "y", "low", "high"], one, strict=False), tip=label) for one in points]
    return {"label": label, "kind": kind, "look": look, "points": points}


def chart_of(*all_series, x=(), y=(), marks=()):
    """The JSON that server/web/chart.cc writes."""
    axis = {"title": "n", "unit": "", "logarithmic": False, "fromZero": False, "labels": []}
    marks = [{"x": at, "y": 0, "tip": label} for at, label in marks]
    return {"x": axis | dict(x), "y": axis | dict(y), "series": all_series, "marks": marks}


class Charts(Pages):
    """A real report, whose chart is exchanged for others that no run would give on demand."""

    def show(self, *charts):
        report = self.work / "report.html"
        if not report.exists():
            self.table("r.csv", parse=1)
            self.do(["gpubench", "post", "r.csv", "--output=html=report.html"])
        before, figure, after = re.split(r"(?s)(<figure.*</figure>)", report.read_text())
        start, end = re.split(r'(?<=data-chart=")[^"]+', figure)
        figures = "".join(start + html.escape(json.dumps(chart)) + end for chart in charts)
        (self.work / "shown.html").write_text(before + figures + after)
        browser.get((self.work / "shown.html").as_uri())

    def draw(self, *charts):
        self.show(*charts)
        return browser.charts()

    def tearDown(self):
        self.assertEqual(browser.complaints(), [])

    def assert_is_legible(self):
        """No text of a chart leaves its picture or covers another, and the page is not widened."""
        script = """return [...document.querySelectorAll("[data-chart] > svg")].map((svg) =>
          [svg, ...svg.querySelectorAll("text")].map((one) =>
            ({text: one.textContent, ...one.getBoundingClientRect().toJSON()})))"""

        def overlap(a, b):
            sides = [("left", "right"), ("top", "bottom")]
            return [min(a[end], b[end]) - max(a[start], b[start]) for start, end in sides]

        for picture, *texts in browser.execute_script(script):
            texts = [text for text in texts if text["text"]]
            for text in texts:
                width, height = overlap(picture, text)
                self.assertLess(max(text["width"] - width, text["height"] - height), 1.5, text)
            for a, b in itertools.combinations(texts, 2):
                self.assertLess(min(overlap(a, b)), 2.5, (a, b))
        script = "return document.documentElement.scrollWidth - innerWidth"
        self.assertLessEqual(browser.execute_script(script), 0)

    def test_points_and_intervals_stand_where_the_axes_say(self):
        points = [(1, 2e-6, 1e-6, 3e-6), (16, 5e-5, 4e-5, 9e-5), (256, 3e-3, 2e-3, 4e-3)]
        kinds = [{"logarithmic": False}, {"logarithmic": True}]
        charts = [chart_of(series("a", points), x=kind, y=kind | {"unit": "s"}) for kind in kinds]
        for chart, kind in zip(self.draw(*charts), kinds, strict=True):
            places = [
                [chart.x.of(x, **kind), *(chart.y.of(y, **kind) for y in rest)]
                for x, *rest in points
            ]
            self.assert_at(chart.series["a"].markers, [place[:2] for place in places])
            self.assert_at(chart.series["a"].line, [place[:2] for place in places])
            self.assert_at(chart.series["a"].intervals, [(x, *ends) for x, _, *ends in places])
            self.assertEqual(chart.x.pixels, sorted(chart.x.pixels))
            self.assertEqual(chart.y.pixels, sorted(chart.y.pixels, reverse=True))

    def test_ticks_are_round_numbers_in_their_unit(self):
        zero, log = {"fromZero": True}, {"logarithmic": True}
        cases = {
            "0; 1 TB/s; 2 TB/s; 3 TB/s; 4 TB/s": (1e12, 3.3e12, zero | {"unit": "B/s"}),
            "0; 5%; 10%; 15%; 20%": (0, 0.18, zero | {"unit": "fraction"}),
            "-4; -2; 0; 2; 4; 6": (-3, 5, zero),
            "1 µs; 10 µs; 100 µs; 1 ms": (1e-6, 2e-3, log | {"unit": "s"}),
            "10; 20; 50; 100; 200": (9, 300, log),
            "1 KiB; 4 KiB; 16 KiB; 64 KiB; 256 KiB; 1 MiB": (1024, 2**20, log | {"unit": "B"}),
            "999999; 1000000; 1000001; 1000002; 1000003; 1000004": (1e6, 1e6 + 3, {}),
        }
        charts = [chart_of(series("a", [(1, a), (2, b)]), y=y) for a, b, y in cases.values()]
        self.assertEqual(["; ".join(chart.y.labels) for chart in self.draw(*charts)], list(cases))

    def test_names_get_markers_that_no_line_joins(self):
        names = ["m=1, n=2", "m=3, n=4", "m=5, n=6"]
        [chart] = self.draw(
            chart_of(series("a", [(0, 5), (2, 7)]), x={"title": "", "labels": names})
        )
        self.assertEqual(chart.x.labels, names)
        places = [(chart.x.pixels[0], chart.y.of(5)), (chart.x.pixels[2], chart.y.of(7))]
        self.assert_at(chart.series["a"].markers, places)
        self.assertEqual(chart.series["a"].line, [])

    def test_a_histogram_steps_halfway_between_its_bins(self):
        bins = series("a", [(1, 0), (2, 0.75), (3, 0.25), (4, 0)], "steps", look=1)
        [chart] = self.draw(chart_of(bins, y={"unit": "fraction", "fromZero": True}))
        xs, ys = [1, 1.5, 1.5, 2.5, 2.5, 3.5, 3.5, 4], [0, 0, 0.75, 0.75, 0.25, 0.25, 0, 0]
        corners = [(chart.x.of(x), chart.y.of(y)) for x, y in zip(xs, ys, strict=True)]
        self.assert_at(chart.series["a"].line, corners)
        self.assertEqual(len(browser.all(".plot .area")), 1)

    def test_each_line_has_its_own_look_also_in_the_legend_and_in_both_themes(self):
        self.draw(chart_of(*(series(str(n), [(1, n), (2, n)], look=n) for n in range(5))))
        colours = set()
        for scheme in ["dark", "light"]:
            browser.emulate(scheme)
            for part, name in [
                ("line", "stroke"),
                ("line", "strokeDasharray"),
                ("markers", "fill"),
            ]:
                drawn = browser.styles(f".plot .{part}", name)
                self.assertEqual(len(set(drawn)), 5)
                self.assertEqual(browser.styles(f".legend .{part}", name), drawn)
            colours.update(browser.styles(".plot .line", "stroke"))
        self.assertEqual(len(colours), 10)
        self.assertEqual(len(set(browser.styles(".legend .markers", "d"))), 5)

    def test_the_legend_hides_a_series_and_the_axis_fits_the_rest(self):
        [both] = self.draw(chart_of(series("a", [(1, 1), (2, 2)]), series("b", [(1, 900)], look=1)))
        browser.point_at(*both.series["b"].markers[0])
        self.assertEqual(browser.all(".tip")[0].text, "b")
        keys = browser.all(".legend button")
        keys[1].click()
        self.assertFalse(browser.all(".tip")[0].is_displayed())
        [chart] = browser.charts()
        self.assertEqual(list(chart.series), ["a"])
        self.assertGreater(chart.y.of(1) - chart.y.of(2), 100)
        keys[0].click()
        self.assertEqual(browser.charts()[0].series, {})
        for key in keys:
            key.send_keys(" ")
        self.assertEqual(browser.charts()[0].series, both.series)

    def test_degenerate_data_is_drawn_to_scale(self):
        log = {"logarithmic": True}
        cases = [
            ([(3, 7)], {}),
            ([(0, 0)], {"fromZero": True}),
            ([(1, 5), (2, 5)], {}),
            ([(1, -5), (2, -5)], {"fromZero": True}),
            ([(1, 0.3), (2, 0.1 + 0.2)], {}),
            ([(1, 0), (2, 1000)], log),
            ([(1, -1e200), (2, 1e200)], {}),
            ([(x, x % 97) for x in range(5000)], {}),
        ]
        charts = self.draw(*(chart_of(series("a", points), y=y) for points, y in cases))
        for chart, (points, _) in zip(charts, cases, strict=True):
            x_of = chart.x.of if len(points) > 1 else lambda _, at=chart.x.pixels[0]: at
            self.assert_at(chart.series["a"].markers, [(x_of(x), chart.y.of(y)) for x, y in points])
        self.assert_is_legible()
        level, cut, guide, *empty = self.draw(
            chart_of(series("a", [(1, 7)]), x=log, y=log),
            chart_of(series("a", [(1, 1, -1, 2), (2, 1000)]), y=log),
            chart_of(series("a", [(1, 7)], "guide")),
            chart_of(),
            chart_of(series("a", [], "steps"), y=log),
        )
        self.assertAlmostEqual(level.series["a"].markers[0][1], level.y.of(7, **log), delta=0.5)
        [(_, low, high)] = cut.series["a"].intervals
        self.assertGreater(low, cut.y.of(1, **log))
        self.assertAlmostEqual(high, cut.y.of(2, **log), delta=0.5)
        self.assert_at([[y] for _, y in guide.series["a"].line], [[guide.y.of(7)]] * 2)
        self.assertEqual([chart.series for chart in empty], [{}, {}])
        self.assertEqual(browser.text().count("There is nothing to draw."), 2)

    def test_long_labels_stay_text_and_fit_a_window_that_shrinks(self):
        long = MARKUP * 10
        names = [f"{long}, a=1, b=2, c=3, d={n}" for n in range(40)]
        [wide] = self.draw(
            chart_of(
                series(long, [(n, n) for n in range(40)]),
                x={"title": long, "labels": names},
                y={"title": long, "unit": long},
                marks=[(n + 0.5, long if n == 3 else "+5.0% regressed") for n in range(39)],
            )
        )
        self.assert_is_legible()
        browser.point_at(*wide.series[long].markers[20])
        self.assertEqual(browser.texts(".tip, .legend button"), [long, long])
        self.assertEqual(browser.all("img, main script"), [])
        phone = {"width": 360, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
        self.addCleanup(browser.execute_cdp_cmd, "Emulation.clearDeviceMetricsOverride", {})
        script = "return document.querySelector('.plot > svg').viewBox.baseVal.width"
        self.until(lambda: browser.execute_script(script) < 360 < wide.width)
        self.assert_is_legible()
        self.assertTrue(browser.charts()[0].x.labels)

    def test_a_chart_is_drawn_when_it_comes_into_view_or_is_printed(self):
        self.show(*[chart_of(series("a", [(1, 1), (2, 2)]))] * 24)
        self.until(lambda: browser.all("figure:first-child .plot .series"))
        self.assertEqual(browser.all("figure:last-child .plot .series"), [])
        browser.execute_script("document.querySelector('figure:last-child').scrollIntoView()")
        self.until(lambda: browser.all("figure:last-child .plot .series"))
        self.assertLess(len(browser.all(".plot .series")), 24)
        browser.execute_cdp_cmd("Page.printToPDF", {})
        self.assertEqual(len(browser.all(".plot .series")), 24)


class Shared(Folder):
    def setUp(self):
        super().setUp()
        web = f"127.0.0.1:{free_port()}"
        self.site = f"https://{web}"
        listen = f"--listen=127.0.0.1:{free_port()}"
        line = self.do(["gpubenchd", "init", "--data=../data", listen, f"--web={web}"])
        self.serve(["gpubenchd", "--data=../data", "--insecure-no-sandbox"])
        self.do(["sh", "-c", line])
        self.table("r.csv", parse=1)
        for project in ["ours", "secret"]:
            self.do(["gpubench", "post", "r.csv", f"--project={project}"])
        self.addCleanup(browser.get, "about:blank")

    def test_a_token_opens_its_project_until_it_is_revoked(self):
        create = ["gpubench", "admin", "token", "create", "ada", "--role=read", "--project=ours"]
        token = re.search(r"gpb_\w+", self.do(create))[0]
        browser.get(self.site + "/runs")
        self.assertNotIn("ours", browser.text())
        browser.fill("token", "gpb_wrong")
        self.assertIn("Sign in", browser.title)
        browser.fill("token", token)
        self.assertEqual(browser.texts("tbody td:nth-child(3)"), ["ours"])
        for path in ["/", "/runs/2", "/runs/1/diff?baseline=2", "/history?case=parse"]:
            browser.get(self.site + path)
            self.assertFalse([text for text in browser.texts("td, h1, dd") if "secret" in text])
            self.assertEqual("cannot be shown" in browser.title, "2" in path, path)
        self.do(["gpubench", "admin", "token", "revoke", "ada"])
        browser.get(self.site + "/runs/1")
        self.assertIn("Sign in", browser.title)

    def test_open_signs_the_browser_in_once(self):
        opener = self.work / "opener"
        opener.write_text('#!/bin/sh\necho "$1" > part && mv part opened\n')
        opener.chmod(0o755)
        printed = self.do(["gpubench", "open", "2"], BROWSER=str(opener))
        self.assertEqual(printed, self.site + "/runs/2\n")
        self.until((self.work / "opened").exists)
        url = (self.work / "opened").read_text().strip()
        browser.get(url)
        self.assertEqual(browser.current_url, self.site + "/runs/2")
        self.assertIn("parse", browser.text())
        browser.press("button[name=leave]")
        browser.get(url)
        self.assertIn("Sign in", browser.title)
