"""Searches one marked test, in the place of pytest's call of it."""

import inspect
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

import kit
from kit.api.explore import in_worker
from kit.api.result import Result
from kit.base.errors import KitError
from kit.engine.python.fixtures.recipe import LIBRARY, Folders, Key, Recipe
from kit.engine.python.fixtures.rehearsal import Rehearsal, rehearse
from kit.engine.search.tasks import PRELOAD
from kit.plugin import reporting
from kit.plugin.describing import Test
from kit.plugin.effects import Effects, Watcher
from kit.program.packing import pack, pack_by_name
from kit.program.parcel import Parcel
from kit.program.source.languages import PythonProgram


class Search:
    def __init__(self, item: pytest.Item, marker: str) -> None:
        if not isinstance(item, pytest.Function):
            pytest.fail(f"Only a test function can be marked {marker}.", pytrace=False)
        self._item, self._marker = item, marker
        self._options = _options(item, marker)
        self._folders: Folders | None = None
        self._ahead = 0
        self._refusal: KitError | None = None
        self._groundwork: Parcel | None = None
        self._repeated: list[Key] = []
        self._copied: list[str] = []

    @contextmanager
    def holding_fixtures_back(self) -> Iterator[None]:
        """pytest sets up only those for which the test has no value yet."""
        self._item.funcargs = dict.fromkeys(self._item.fixturenames)
        try:
            yield
        finally:
            self._item.funcargs = {}

    def prepare(self) -> None:
        """Settles where each fixture is set up, and has pytest do its share."""
        item = self._item
        vars(item)["runtest"] = self._run
        item.addfinalizer(lambda: vars(item).pop("runtest"))
        if getattr(item.function, "__unittest_expecting_failure__", False):
            item.add_marker(pytest.mark.xfail(strict=True))
        try:
            self._test = Test(item, [LIBRARY] * (self._options.get("snippet") is not None))
            self._test.require_fixtures()
            self._test.refuse_judging_hooks(self._marker)
            self._share_out(self._test)
        except KitError as error:
            self._refusal = error

    def _share_out(self, test: Test) -> None:
        for key in test.order:
            if test.needs_pytest(key):
                test.have_pytest_set_up(key)
        while True:
            self._folders = self._temporary_folders(test)
            self._repeat_effects(test)
            recipe = self._recipe()
            if not any(fixture.function for fixture in recipe.fixtures.values()):
                return
            parcel = pack(recipe, in_worker, is_scheduled=False)
            self._ahead, stopped_at, needs_pytest = _rehearse(parcel)
            if not (stopped_at and needs_pytest):
                return
            if self._folders:
                self._folders.reset()
            test.have_pytest_set_up(stopped_at)
            if not test.is_set_up(stopped_at):
                raise KitError(f"The fixture {stopped_at[0]} cannot be set up for a search.")

    def _temporary_folders(self, test: Test) -> Folders | None:
        names = {key[0] for key in test.definitions if test.is_pytests(key)}
        if "tmp_path_factory" not in names:
            return None
        scratch = Path(tempfile.mkdtemp(prefix="explore-"))
        self._item.addfinalizer(lambda: shutil.rmtree(scratch, ignore_errors=True))
        tmp_path = test.tmp_path() if "tmp_path" in names else None
        if tmp_path:
            shutil.copytree(tmp_path, scratch / "original", symlinks=True)
        (scratch / "made").mkdir()
        return Folders(tmp_path, scratch / "original", scratch / "made")

    def _repeat_effects(self, test: Test) -> None:
        """A copy of a fixture's value lacks what the fixture did to libraries."""
        self._groundwork, self._repeated = None, test.with_only_effects()
        if isinstance(getattr(self._options.get("snippet"), "program", None), PythonProgram):
            self._repeated = []  # the snippet's loader is then the scenario, and has no groundwork
        while self._repeated and not self._groundwork:
            parcel = pack_by_name(test.groundwork(self._repeated))
            if stopped_at := _rehearse(parcel).stopped_at:
                self._repeated.remove(stopped_at)
            else:
                self._groundwork = parcel

    def _recipe(self) -> Recipe:
        test = self._test
        copied = [key for key in test.definitions if test.is_set_up(key)]
        self._copied = [key[0] for key in copied if not test.is_pytests(key)]
        watcher = self._item.config.pluginmanager.get_plugin(Watcher.__module__)
        if not watcher:
            raise KitError("It was marked too late. Mark it when it is collected, or before.")
        for key in copied:
            threads, changed = watcher.effects.get(test.definitions[key], Effects())
            if any(thread.is_alive() for thread in threads):
                raise KitError(f"The fixture {key[0]} has a thread running, which a copy lacks.")
            if changed and key not in self._repeated:
                raise KitError(f"The fixture {key[0]} changed {changed}, which a copy lacks.")
            if place := test.check_in_teardown(key):
                raise KitError(
                    f"The teardown of {key[0]} makes a check ({place}) that would see none of "
                    "the test's work."
                )
        return replace(
            test.recipe(), folders=self._folders, groundwork=self._groundwork, ahead=self._ahead
        )

    def _run(self) -> None:
        result, skip = None, ""
        try:
            if not self._refusal:
                result, skip = self._search()
        except KitError as error:
            self._refusal = error
        if result is None:
            raise reporting.refusal(self._item, str(self._refusal), self._copied)
        reporting.conclude(self._item, result)
        if skip:
            kind, _, reason = skip.partition(" ")
            if kind == "xfail":
                pytest.xfail(reason)
            raise pytest.skip.Exception(reason, _use_item_location=True)

    def _search(self) -> tuple[Result, str]:
        """A skip in one schedule must not hide a failure in another, so the search goes on."""
        recipe, token = self._recipe(), secrets.token_hex()
        if (schedule := self._item.config.getoption("explore_replay")) is not None:
            known = inspect.signature(kit.replay).parameters
            options = {name: each for name, each in self._options.items() if name in known}
            return kit.replay(recipe, schedule=schedule, **{"snippet": None, **options}), ""
        try:
            return kit.explore(replace(recipe, skip_token=token), **self._options), ""
        except KitError as error:
            if not str(error).startswith(token):
                raise
            skip = str(error).removeprefix(token).strip()
        return kit.explore(recipe, **self._options), skip


def _rehearse(parcel: Parcel) -> Rehearsal:
    return in_worker(rehearse, parcel, preload=f"{PRELOAD}_pytest")


def _options(item: pytest.Function, marker: str) -> dict[str, Any]:
    """A test's own marker overrides its class's or its module's, one option at a time."""
    signature, options = inspect.signature(kit.explore), dict[str, Any]()
    for mark in reversed(list(item.iter_markers(marker))):
        try:
            options |= signature.bind(None, *mark.args, **mark.kwargs).arguments
        except TypeError as error:
            names = ", ".join(list(signature.parameters)[1:])
            message = f"pytest.mark.{marker}: {error}. Its options are {names}."
            raise pytest.fail.Exception(message, pytrace=False) from None
    del options["scenario"]
    return options
