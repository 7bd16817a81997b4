"""Counts words: here, in worker processes, or for a client."""

import asyncio
import multiprocessing


def count(text: str) -> int:
    return len(text.split())


def count_all(texts: list[str]) -> int:
    with multiprocessing.Pool(2) as pool:
        return sum(pool.map(count, texts))


async def count_later(text: str) -> int:
    return await asyncio.to_thread(count, text)


async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    writer.write(b"%d\n" % count((await reader.readline()).decode()))
    await writer.drain()
    writer.close()
