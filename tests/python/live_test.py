"""gb.compare and gb.do_bench, on the objects of a process that is the daemon's worker."""

from lab import CHECKOUT, FRAMEWORKS, WithPackage, needs_fake_driver, needs_frameworks


class Live(WithPackage):
    def test_a_wrong_variant_is_a_status_and_the_run_is_stored(self):
        self.script("""
            import numpy as np, sys
            x = np.arange(1000.0)
            variants = {"ref": lambda x, by: x * by, "my add": lambda x, by: x + x}
            variants |= {"wrong": lambda x, by: x + by, "raises": lambda x, by: 1 / 0}
            results = gb.compare(variants, (x,), {"by": 2}, max_time="40ms")
            assert [case.status for case in results] == ["ok", "ok", "wrong_result", "crashed"]
            assert "result[0] is 2, and ref has 0" in results["wrong"].message
            assert "ZeroDivisionError" in results["raises"].message
            mine = results["my add"]
            assert mine.low <= mine.time <= mine.high and mine.speedup > 0 and mine.memory >= 8000
            assert results["wrong"].time is None and not results.passed
            assert "4 cases: 2 ok, 2 failed" in str(results)
            assert not {"torch", "pandas", "IPython"} & set(sys.modules)

            gb.compare({"ref": lambda x, by: x * by}, (x,), {"by": 3}, max_time=0.01)
            assert gb.diff()["ref"].verdict != "added" and len(gb.history("compare/ref")) == 2
        """)
        again = self.call(["gpubench", "diff", "1", "2", "--remeasure"])
        self.assertIn("has no sources", again.stderr)

    def test_arrays_and_generators_are_as_they_were(self):
        self.script("""
            import numpy as np, random
            x, captured = np.ones(10), np.ones(10)
            def in_place(x):
                assert x[0] == captured[0] == 1
                captured[:] = 5
                x += 1
            def idle(x):
                assert x[0] == captured[0] == 1
            states = random.getstate(), np.random.get_state()[1].tolist()
            results = gb.compare({"a": in_place, "b": in_place, "idle": idle}, (x,), max_time=0.03)
            assert [case.status for case in results] == ["ok", "ok", "wrong_result"], results
            assert x[0] == captured[0] == 1
            assert states == (random.getstate(), np.random.get_state()[1].tolist())
        """)

    def test_an_answer_from_before_does_not_let_doing_nothing_pass(self):
        self.script("""
            import functools, numpy as np
            def statuses(*variants, args=()):
                named = {f"v{i}": variant for i, variant in enumerate(variants)}
                return [case.status == "ok" for case in gb.compare(named, args, check_only=True)]
            x = np.arange(8.0)
            out, own = x + 1, x + 1
            def add(x, out): np.add(x, 1, out=out)
            assert statuses(add, lambda x, out: None, add, args=(x, out)) == [True, False, True]
            returns = lambda x, out: np.add(x, 1, out=out)
            assert statuses(returns, lambda x, out: out, args=(x, out)) == [True, False]
            by = lambda n: functools.partial(lambda n, to: np.add(x, n, out=to).fill, n, out)
            writes = lambda n: lambda: by(n)() and None
            assert statuses(writes(1), writes(2), writes(1)) == [True, False, True]
            fills = lambda: np.add(x, 1, out=own)
            assert statuses(lambda: x + 1, lambda: own) == [True, False]
            assert statuses(lambda: x + 1, fills) == [True, True]
            assert (out == x + 1).all() and (own == out).all() and x[7] == 7
        """)

    @needs_frameworks
    def test_every_gradient_is_checked_and_none_is_left(self):
        self.script(
            """
            import torch
            def statuses(*variants, **keys):
                named = {f"v{i}": variant for i, variant in enumerate(variants)}
                results = gb.compare(named, (x,), check_only=True, **keys)
                return [case.status == "ok" for case in results][-len(variants):]
            x = torch.randn(8, requires_grad=True)
            old = x.grad = torch.full((8,), 1e9)
            w = torch.randn(8, requires_grad=True)
            whole, half = lambda x: x * x * w, lambda x: x * x.detach() * w
            no_dw = lambda x: x * x * w.detach() + 0 * w
            assert statuses(whole, half, no_dw, whole, backward=True) == [True, False, False, True]
            itself = lambda f: lambda x: f(x).sum().backward()
            assert statuses(*map(itself, [whole, half, no_dw, whole])) == [True, False, False, True]
            assert x.grad is old and (old == 1e9).all() and w.grad is None

            norm = torch.nn.LayerNorm(8)
            plain = lambda x: torch.nn.functional.layer_norm(x, (8,), norm.weight, norm.bias)
            assert statuses(norm, plain, backward=True) == [True, True]

            class Reuses(torch.nn.Module):
                def __init__(self, first, second):
                    super().__init__()
                    self.b, self.a = second, first
                def forward(self, x): return self.b(self.a(x))
            both = torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.Linear(8, 8))
            assert statuses(both, Reuses(*both), backward=True) == [True, True]

            counts = torch.nn.BatchNorm1d(2)
            with torch.inference_mode():
                x = torch.randn(4, 2)
            assert statuses(torch.relu, torch.no_grad()(lambda x: counts(x))) == [True, False]
            assert counts.num_batches_tracked == 0
            """,
            FRAMEWORKS / "python3",
        )

    def test_ctrl_c_cancels_the_run_and_leaves_the_interpreter_usable(self):
        self.script("""
            import numpy as np, os, signal, time
            x = np.ones(4)
            calls = iter(range(1000))
            def waits(x):
                x += 1
                # The first calls are outside the run.
                if next(calls) > 2:
                    os.kill(os.getpid(), signal.SIGINT)
                    time.sleep(1000)
            try:
                gb.compare({"waits": waits}, (x,))
                raise SystemExit("It was not interrupted.")
            except KeyboardInterrupt:
                pass
            assert x[0] == 1 and signal.getsignal(signal.SIGINT) is signal.default_int_handler
            assert gb.compare({"a": abs}, (x,), max_time=0.01)["a"].status == "ok"
        """)

    def test_do_bench_has_the_keywords_of_tritons(self):
        self.script("""
            import numpy as np, time, types
            holder = types.SimpleNamespace(grad=1)
            def work():
                assert holder.grad is None
                holder.grad = time.sleep(0.001) or object()
                return holder
            keys = {"warmup": 1, "rep": 10, "grad_to_none": [holder]}
            assert gb.do_bench(work, **keys) >= 1
            middle, low, high = gb.do_bench(work, quantiles=[0.5, 0.2, 0.8], **keys)
            assert 1 <= low <= middle <= high
            assert min(gb.do_bench(work, return_mode="all", **keys)) >= 1
            assert gb.do_bench(work, return_mode="min", **keys) >= 1
            holder.grad = None
            try:
                gb.do_bench(work)
                raise SystemExit("It did not fail.")
            except gb.Error as error:
                assert "AssertionError" in str(error)
        """)

    @needs_frameworks
    def test_modules_keep_their_parameters_and_jax_is_taken_too(self):
        self.script(
            """
            import jax, torch
            first, second, x = torch.nn.Linear(4, 3), torch.nn.Linear(4, 3), torch.randn(2, 4)
            weight = second.weight.clone()
            results = gb.compare({"first": first, "second": second}, (x,), max_time=0.02)
            assert results.passed and torch.equal(second.weight, weight), results
            frame = results.to_pandas()
            assert list(frame.variant) == ["first", "second"] and (frame.time > 0).all()

            results = gb.compare({"a": first, "b": second}, (x,), backward=True, max_time=0.02)
            assert results["compare-bwd/b"].status == "ok" and second.weight.grad is None

            variants = {"eager": jax.numpy.sin, "jit": jax.jit(jax.numpy.sin), "cos": jax.numpy.cos}
            results = gb.compare(variants, (jax.numpy.ones(8),), max_time=0.03)
            assert [case.status for case in results] == ["ok", "ok", "wrong_result"], results
            gb.do_bench(lambda: jax.numpy.ones(8), rep=10)
            assert gb.history("do_bench/lambda", timer="wall").points
            """,
            FRAMEWORKS / "python3",
        )

    @needs_fake_driver
    def test_on_a_gpu_it_takes_the_callers_own_and_gives_the_stream_back(self):
        violations = self.folder / "violations"
        self.use_fake_driver(
            CUDA_VISIBLE_DEVICES="0,1", FAKE_CUDA_DEVICES="2", FAKE_CUDA_VIOLATIONS=str(violations)
        )
        self.do(["gpubench", "status"])
        self.environment["PYTHONPATH"] += f":{CHECKOUT}/tests/e2e/stand_ins/torch"
        self.environment["CUDA_VISIBLE_DEVICES"] = "1"
        self.script("""
            import os, torch
            x = torch.empty(250000)
            variants = {"once": lambda x: x.clone(), "twice": lambda x: x.clone().clone()}
            for _ in range(2):
                results = gb.compare(variants, (x,), max_time=0.02)
            assert results.json["run"]["config"]["device"] == "cuda:1"
            assert 1.5 < results["twice"].time / results["once"].time < 2.1, results
            assert all(text.startswith("Its check") for text in results["twice"].warnings), results
            assert torch.current_stream() == 0 and os.environ["CUDA_VISIBLE_DEVICES"] == "1"
        """)
        self.assertFalse(violations.exists(), violations.exists() and violations.read_text())
