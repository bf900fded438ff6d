"""What a scenario's variables hold arrives as it is, whatever pickle would make of it."""

import contextlib
from collections.abc import MutableMapping
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest

import kit

pytestmark = pytest.mark.usefixtures("usual_cache")


def test_a_librarys_inner_function_and_sentinel_stay_its_own():
    @contextlib.contextmanager
    def helper():
        yield

    marker = MutableMapping._MutableMapping__marker

    def scenario():
        assert helper.__globals__ is vars(contextlib)  # or it would never be rewritten
        assert marker is MutableMapping._MutableMapping__marker

    kit.explore(scenario).assert_passed()


def test_a_class_cannot_leave_out_its_state():
    class Cache:
        __slots__ = ("__dict__", "hits")

        def __getstate__(self):
            return {}

    cache = Cache()
    cache.hits, cache.items = 1, [cache]

    def scenario():
        assert cache.hits == 1
        assert cache.items[0] is cache

    kit.explore(scenario).assert_passed()


def test_a_mock_keeps_its_calls_and_its_spec():
    stream = mock.Mock(spec=["read"], **{"read.side_effect": "ab"})
    stream.read(1)

    def scenario():
        assert stream.read(2) == "b"
        assert stream.mock_calls == [mock.call.read(1), mock.call.read(2)]
        assert not hasattr(stream, "write")

    kit.explore(scenario).assert_passed()


def test_a_pool_is_copied_until_it_has_been_used():
    def scenario():
        assert pool.submit(abs, -1).result() == 1

    with ThreadPoolExecutor(1) as pool:
        kit.explore(scenario).assert_passed()
        scenario()
        with pytest.raises(kit.KitError, match="pool that has been used"):
            kit.explore(scenario)
