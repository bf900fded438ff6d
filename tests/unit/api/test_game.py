import random
import runpy
import threading
from contextlib import closing
from pathlib import Path
from textwrap import indent

import pytest

import kit
from kit.api.game import Game
from kit.view.commentary import label, reason

PROGRAMS = Path(__file__).parents[2] / "programs" / "verdicts"


def game_of(name):
    snippet = kit.Snippet.from_files(PROGRAMS / name)
    return closing(Game(None, snippet)), snippet


def standing(game, thread):
    return next(each for each in game.position.threads if each.thread == thread)


def click(game, thread, text):
    game.move(next(each for each in standing(game, thread).options if label(each) == text))


@pytest.mark.parametrize(
    "name", ["lock_order_bug.c", "lost_update_bug.c", "bounded_buffer_bug.c", "spin_flag_bug.c"]
)
def test_following_the_hints_wins_with_a_schedule_that_replays(name):
    opened, snippet = game_of(name)
    with opened as game:
        while not game.position.is_over:
            game.move(game.hint().option)
        result = game.result()
    assert result.verdict == game.verdict
    assert kit.replay(None, snippet, result.schedule).trace == result.trace


def test_a_hint_knows_when_the_chance_has_gone_and_undo_brings_it_back():
    with game_of("lock_order_bug.c")[0] as game:
        game.run_until_blocked("main")
        assert reason(standing(game, "main")) == "waits for print_then_scan to end"
        before = game.position
        game.run_until_blocked("print_then_scan")
        assert reason(standing(game, "print_then_scan")) == "has ended"
        assert game.hint().is_reachable is False
        game.undo()
        assert (game.position, game.hint().is_reachable) == (before, True)
        click(game, "print_then_scan", "lock printer")
        game.run_until_blocked("scan_then_print")
        assert game.position.trace.failure.verdict == "deadlock"
        game.reset()
        assert not game.can_undo


def test_timeouts_and_wake_ups_are_choices():
    def scenario():
        bell = threading.Condition()

        def wait():
            with bell:
                bell.wait(5)

        for name in "ab":
            threading.Thread(target=wait, name=name).start()
        with bell:
            bell.notify()

    with closing(Game(scenario)) as game:
        for name in "ab":
            click(game, "main", f"start {name}")
            game.run_until_blocked(name)
        assert [label(each) for each in standing(game, "a").options] == ["time out on bell"]
        game.run_until_blocked("main")
        labels = [label(each) for each in standing(game, "main").options]
        assert labels == ["signal bell, waking a", "signal bell, waking b"]


@pytest.mark.parametrize("name", ["spin_flag_ok.c", "bounded_buffer_ok.c"])
def test_random_play_of_a_correct_program_ends_cleanly_and_is_no_pass(name):
    rng = random.Random(1)
    opened, snippet = game_of(name)
    with opened as game:
        assert (game.verdict, game.hint().is_reachable) == ("passed", False)
        while options := [each for thread in game.position.threads for each in thread.options]:
            game.move(rng.choice(options))
        result = game.result()
    assert result.verdict == "inconclusive"
    assert kit.replay(None, snippet, result.trace.schedule).trace == result.trace


def test_a_game_goes_on_after_its_worker_has_ended_and_refuses_a_stale_move():
    with game_of("lock_order_bug.c")[0] as game:
        (first,) = standing(game, "main").options
        game.close()
        game.move(first)
        assert game.position.trace.threads == ("main", "print_then_scan")
        with pytest.raises(kit.KitError, match="cannot start print_then_scan now"):
            game.move(first)


def test_a_game_crosses_a_fork():
    def scenario():
        lock = threading.Lock()
        threading.Thread(target=lambda: lock.acquire() and lock.release()).start()
        kit.process.fork(lock.acquire)

    with closing(Game(scenario)) as game:
        while not game.position.is_over:
            game.move(game.hint().option)
        assert game.result().verdict == "deadlock"
        game.reset()
        game.run_until_blocked("main")
        assert standing(game, "thread").options


def test_a_move_that_will_fail_does_not_say_so():
    with game_of("detached_job_bug.c")[0] as game:
        game.run_until_blocked("main")
        click(game, "measure", "read job->width")
        assert game.result().verdict == "use-after-free"


def script_game(tmp_path, name):
    """A script of the test programs, as a scenario."""
    body = indent((PROGRAMS.parent / name).read_text(), "    ")
    (tmp_path / "script.py").write_text(f"def scenario():\n{body}")
    return closing(Game(runpy.run_path(str(tmp_path / "script.py"))["scenario"]))


@pytest.mark.parametrize(
    "name",
    [
        "faithful/weakref_twice_bug.py",
        "faithful/default_queue_bug.py",
        "faithful/remaining_time_bug.py",
        "faithful/gc_finalizer_bug.py",
        pytest.param("faithful/pool_rendezvous_bug.py", marks=pytest.mark.slow),
    ],
)
def test_a_failure_that_needs_an_unseen_move_is_won_with_buttons_that_say_something(tmp_path, name):
    with script_game(tmp_path, name) as game:
        while not game.position.is_over:
            for thread in game.position.threads:
                labels = [label(each) for each in thread.options]
                assert len(set(labels)) == len(labels)
                for option in thread.options:
                    assert label(option) != "go on" or game.look(option.path).trace.failure
            game.move(game.hint().option)
        assert game.result().verdict == game.verdict


def test_an_unseen_move_is_a_click_only_while_a_switch_after_it_matters(tmp_path):
    with script_game(tmp_path, "faithful/default_queue_bug.py") as game:
        click(game, "main", "start send")
        assert [label(each) for each in standing(game, "main").options] == ["touch shared state"]
        game.run_until_blocked("send")
        click(game, "main", "call mailboxes['alice'].put('hi')")
