// Starts a server for each request, as supertest does, and then one on a unix socket.
const { once } = require("events");
const http = require("http");

async function ask(place, answer) {
  const server = http.createServer((_, reply) => reply.end(answer)).listen(place);
  await once(server, "listening");
  const to = place ? { socketPath: place } : { host: "127.0.0.1", port: server.address().port };
  const [reply] = await once(http.get({ ...to, agent: false }), "response");
  const [text] = await once(reply, "data");
  await once(server.close(), "close");
  return `${text}`;
}

(async () => {
  const answers = await Promise.all(Array.from({ length: 200 }, () => ask(0, "tcp")));
  console.log(...new Set(answers), await ask(`${require("os").tmpdir()}/socket`, "unix"));
})();
