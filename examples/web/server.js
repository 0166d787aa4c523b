const http = require("node:http");
const { json } = require("node:stream/consumers");

const ORDERS = { 7: "shipped", 8: "being packed" };

function chat(messages) {
  const said = messages.map((message) => (message.role === "user" ? message.content : "")).join(" ");
  if (!/order|parcel/i.test(said)) return { intent: "other", reply: "I can help with orders." };
  const number = said.match(/\d+/)?.[0];
  if (!number) return { intent: "order", reply: "What is the order's number?" };
  return { intent: "order", reply: `Order ${number} is ${ORDERS[number] ?? "unknown"}.` };
}

http
  .createServer(async (request, response) => {
    if (request.method !== "POST" || request.url !== "/chat") return response.writeHead(404).end();
    try {
      const body = JSON.stringify(chat((await json(request)).messages));
      response.writeHead(200, { "Content-Type": "application/json" }).end(body);
    } catch {
      response.writeHead(400).end("Send JSON with a list of messages.");
    }
  })
  .listen(process.env.PORT ?? 3000, "127.0.0.1");
