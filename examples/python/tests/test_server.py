import asyncio

import words


def test_over_loopback():
    async def ask():
        async with await asyncio.start_server(words.answer, "127.0.0.1", 0) as server:
            reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
            writer.write(b"one two three\n")
            return await reader.readline()

    assert asyncio.run(ask()) == b"3\n"
