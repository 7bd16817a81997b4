import asyncio

import words


def test_in_workers():
    assert words.count_all(["one two", "three"]) == 3


def test_in_a_thread():
    assert asyncio.run(words.count_later("one two")) == 2
