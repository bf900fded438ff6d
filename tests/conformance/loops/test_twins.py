"""Ordinary asyncio bugs, each beside its fix."""

import textwrap

import pytest

from kit.api.explore import search
from kit.api.result import Result
from kit.engine.search.options import Options
from kit.program.from_files import subject_from_files

HEAD = "import asyncio, contextlib, contextvars, random, threading, time\n"
TAIL = "\nasyncio.run(main())\n"

# By name: the verdict, the bug, its fix, and the program that has a GAP for either.
QUICK = {
    "check then await": ("assertion", "contextlib.nullcontext()", "asyncio.Lock()", """
        stock, guard = 1, GAP
        async def buy():
            global stock
            async with guard:
                if stock:
                    await asyncio.sleep(0.01)
                    stock -= 1
        async def main():
            await asyncio.gather(buy(), buy())
            assert stock == 0
    """),
    "a shorter sleep that starts later": ("assertion", "0.2, 0.1", "0.1, 0.2", """
        woken = []
        async def nap(length):
            await asyncio.sleep(length)
            woken.append(length)
        async def main():
            await asyncio.gather(*map(nap, [GAP]))
            assert woken == [0.1, 0.2]
    """),
    "sleeps of random length": ("assertion", "0.3", "0.19", """
        woken = []
        async def nap(name, least, most):
            delay = random.uniform(least, most)
            await asyncio.sleep(delay)
            woken.append(name)
        async def main():
            await asyncio.gather(nap("first", 0, GAP), nap("second", 0.2, 0.4))
            assert woken == ["first", "second"]
    """),
    "an async comprehension awaits": ("assertion", "[n async for n in rows()]", "[0, 1]", """
        table = [0, 1]
        async def rows():
            for row in table:
                await asyncio.sleep(0)
                yield row
        async def main():
            assert {n: m async for n in rows() for m in "a" if n} == {1: "a"}
            assert {n async for n in (m + 1 async for m in rows())} == {1, 2}
            assert [f() for f in [lambda: a async for a, _ in ((n, 0) async for n in rows())]][0]
            assert [get() for get in [lambda: n async for n in rows()]] == [1, 1]
            asyncio.get_running_loop().call_soon(table.pop)
            assert GAP == [0, 1]
    """),
    "a signal that cancels": ("assertion", "asyncio.current_task().cancel", "stop.set", """
        import signal, kit.process
        async def main():
            stop = asyncio.Event()
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, GAP)
            with kit.process.ctrl_c(signal.SIGTERM):
                await asyncio.sleep(0.1)
            signal.raise_signal(signal.SIGTERM)
            with contextlib.suppress(asyncio.CancelledError):
                await stop.wait()
    """),
    "a Ctrl-C that skips the clean-up": ("assertion", "except ValueError", "finally", """
        import kit.process
        state = []
        async def work():
            with kit.process.ctrl_c():
                try:
                    state.append("open")
                    await asyncio.sleep(1)
                    state.append("done")
                GAP:
                    state.append("closed")
        with contextlib.suppress(KeyboardInterrupt):
            asyncio.run(work())
        async def main():
            assert state[-1:] != ["open"]
    """),
    "a call that outlives its future": ("assertion", "assert not done", "pass", """
        done = []
        async def main():
            call = asyncio.get_running_loop().run_in_executor(None, done.append, 1)
            call.cancel()
            GAP
    """),
    "a timeout between two updates": ("assertion", "move()", "asyncio.shield(kept)", """
        books = {"a": 1, "b": 0}
        async def move():
            books["a"] -= 1
            await asyncio.sleep(0.01)
            books["b"] += 1
        async def main():
            kept = asyncio.create_task(move() if "shield" in "GAP" else asyncio.sleep(0))
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(GAP, 60)
            await kept
            assert books == {"a": 0, "b": 1}
    """),
    "a put from a thread": ("deadlock", "put(1)", "loop.call_soon_threadsafe(put, 1)", """
        async def main():
            loop, box = asyncio.get_running_loop(), asyncio.Queue()
            put = box.put_nowait
            threading.Thread(target=lambda: GAP).start()
            await box.get()
    """),
}  # fmt: skip
SLOW = {
    "lock order": ("deadlock", "b, a", "a, b", """
        async def both(first, second):
            async with first:
                await asyncio.sleep(0)
                async with second:
                    pass
        async def main():
            a, b = asyncio.Lock(), asyncio.Lock()
            async with asyncio.TaskGroup() as group:
                group.create_task(both(a, b))
                group.create_task(both(GAP))
    """),
    "call_soon from a thread": ("deadlock", "call_soon", "call_soon_threadsafe", """
        async def main():
            loop, done = asyncio.get_running_loop(), asyncio.Event()
            threading.Thread(target=lambda: loop.GAP(done.set)).start()
            await done.wait()
    """),
    "a cancelled holder of a permit": ("deadlock", "except ValueError", "finally", """
        async def use(permits):
            await permits.acquire()
            try:
                await asyncio.sleep(1)
            GAP:
                permits.release()
            if "GAP" != "finally":
                permits.release()
        async def main():
            permits = asyncio.Semaphore()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(5):
                    await use(permits)
            await use(permits)
    """),
    "a missing task_done": ("deadlock", "pass", "jobs.task_done()", """
        async def work(jobs):
            while True:
                await jobs.get()
                GAP
        async def main():
            jobs = asyncio.Queue(1)
            worker = asyncio.create_task(work(jobs))
            await jobs.put(1)
            await jobs.put(2)
            await jobs.join()
            worker.cancel()
    """),
    "a condition with no predicate": ("deadlock", "wait()", "wait_for(lambda: ready)", """
        ready = []
        async def tell(changed):
            await asyncio.sleep(0.2)
            async with changed:
                ready.append(1)
                changed.notify()
        async def main():
            changed = asyncio.Condition()
            teller = asyncio.create_task(tell(changed))
            await asyncio.sleep(0)
            await asyncio.sleep(0.1)
            async with changed:
                await changed.GAP
    """),
    "blocking on one's own loop": ("deadlock", "ask()", "await asyncio.to_thread(ask)", """
        async def main():
            loop = asyncio.get_running_loop()
            def ask():
                assert asyncio.run_coroutine_threadsafe(asyncio.sleep(0, 7), loop).result() == 7
            GAP
    """),
    "a result for a cancelled future": ("assertion", "True", "not reply.done()", """
        async def main():
            loop = asyncio.get_running_loop()
            reply = loop.create_future()
            loop.call_later(0.1, lambda: GAP and reply.set_result(1))
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(reply, 0.05)
            await asyncio.sleep(0.2)
    """),
    "an exception that nobody asks for": ("assertion", "pass", "task.exception()", """
        async def fail():
            raise ValueError
        async def main():
            task = asyncio.create_task(fail())
            await asyncio.wait([task])
            GAP
    """),
    "a check in a task that is then cancelled": ("assertion", "False", "True", """
        async def check():
            assert GAP
        async def main():
            task = asyncio.create_task(check())
            await asyncio.sleep(0.1)
            task.cancel()
    """),
    "a task that nothing keeps": ("assertion", "", "kept = ", """
        async def listen():
            await asyncio.Event().wait()
        async def main():
            GAPasyncio.create_task(listen())
            await asyncio.sleep(0)
            await asyncio.sleep(0.1)
    """),
    "polling for a thread": ("livelock", "int", "lambda: done.append(1)", """
        async def main():
            done = []
            threading.Thread(target=GAP).start()
            while not done:
                await asyncio.sleep(0.01)
    """),
    "a global for the current user": ("assertion", "shared", "user.get()", """
        user, shared = contextvars.ContextVar("user"), None
        async def serve(name):
            global shared
            user.set(shared := name)
            await asyncio.sleep(0.01)
            assert GAP == name
        async def main():
            await asyncio.gather(serve("a"), serve("b"))
    """),
    "a read that takes a whole line for granted": ("assertion", "read(100)", "readline()", """
        async def greet(reader, writer):
            writer.write(b"hello\\n")
            writer.close()
        async def main():
            async with await asyncio.start_server(greet, "127.0.0.1", 0) as server:
                reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
                line = await reader.GAP
                writer.close()
            assert line == b"hello\\n"
    """),
    "the first to finish": ("assertion", "done == {quick}", "done", """
        async def main():
            slow = asyncio.create_task(asyncio.sleep(2))
            quick = asyncio.create_task(asyncio.sleep(1))
            done, _ = await asyncio.wait({slow, quick}, return_when=asyncio.FIRST_COMPLETED)
            assert GAP
    """),
    "an asynchronous context manager": ("assertion", "except ValueError", "finally", """
        users = []
        @contextlib.asynccontextmanager
        async def session():
            users.append(1)
            try:
                yield
            GAP:
                users.clear()
            users.clear()
        async def main():
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(1), session():
                    await asyncio.sleep(0.1)
            assert not users
    """),
    "a coroutine from another thread": ("assertion", "add()", "send(bump(), loop).result()", """
        count, send = 0, asyncio.run_coroutine_threadsafe
        def add():
            global count
            count += 1
        async def bump():
            add()
        def other(loop):
            GAP
        async def main():
            loop = asyncio.get_running_loop()
            call = loop.run_in_executor(None, other, loop)
            add()
            await call
            assert count == 2
    """),
}  # fmt: skip


@pytest.mark.parametrize(
    "name", [*QUICK, *(pytest.param(name, marks=pytest.mark.slow) for name in SLOW)]
)
def test_the_bug_is_found_and_its_fix_passes(name, check_twins):
    verdict, bug, fix, body = (QUICK | SLOW)[name]
    check_twins(HEAD + textwrap.dedent(body) + TAIL, verdict, bug, fix)


@pytest.mark.parametrize(
    ("then", "is_late"), [("await asyncio.sleep(delay)", False), ("delay < 0.5", False), ("", True)]
)
def test_a_random_delay_that_would_need_one_value_is_inconclusive(tmp_path, then, is_late):
    body = f"async def main():\n await asyncio.sleep(delay := random.random())\n {then}"
    (path := tmp_path / "program.py").write_text(HEAD + body + TAIL)
    subject = subject_from_files([path], [], hold_gil=False)
    outcome = Result(search(subject, Options(late_timeouts=is_late)), ("", ""))
    assert outcome.verdict == "inconclusive"
    assert "random.seed" in outcome.summary


@pytest.mark.parametrize(
    "use",
    [
        "async for a, b in rows(): assert a == 0",
        "assert [a async for a, b in rows()] == [0]",
        "async with contextlib.nullcontext(row) as (a, b): assert a == 0",
        "with contextlib.nullcontext(row) as (a, b), contextlib.nullcontext(): assert a == 0",
    ],
)
def test_unpacking_reads_a_shared_list(check_twins, use):
    body = f"""
        row = [0, 0]
        async def rows():
            yield row
        async def main():
            threading.Thread(target=row.__setitem__, args=(GAP, 1)).start()
            {use}
    """
    check_twins(HEAD + textwrap.dedent(body) + TAIL, "assertion", "0", "1")
