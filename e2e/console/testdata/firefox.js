// Uses each of the console's scripts in Firefox, and opens the pages that the arguments name at two widths.
import assert from "node:assert/strict";
import puppeteer from "puppeteer-core";

const {FIREFOX, PROXY, ORIGIN, EMAIL, PASSWORD, AGENT_TOKEN} = process.env;
const proxyPort = Number(new URL(PROXY).port);
const browser = await puppeteer.launch({
  browser: "firefox", executablePath: FIREFOX, timeout: 120_000,
  extraPrefsFirefox: {
    "network.dns.disabled": true, "network.proxy.type": 1, "network.proxy.failover_direct": false, "network.proxy.allow_bypass": false,
    "network.proxy.http": "127.0.0.1", "network.proxy.http_port": proxyPort,
    "network.proxy.ssl": "127.0.0.1", "network.proxy.ssl_port": proxyPort,
  },
});
const page = await browser.newPage();
page.setDefaultTimeout(60_000);
const faults = [];
page.on("pageerror", (error) => faults.push(`${page.url()}: ${error.message}`));

const open = (path) => page.goto(ORIGIN + path);
const sees = (text) => page.waitForFunction((text) => document.readyState === "complete" && document.body.textContent.includes(text), {}, text);
const type = (name, text) => page.type(`[name="${name}"]`, text);

try {
  await page.setViewport({width: 1280, height: 800});
  await open("/tools/shop.total");
  await type("email", EMAIL);
  await type("password", `${PASSWORD}\n`);
  await sees("shop.total");

  // A form is sent in place, and keeps what was typed when it is refused.
  await type("input.price", "1,5");
  await type("input.quantity", "2\n");
  await sees("must be a number");
  await page.$eval('[name="input.price"]', (field) => field.select());
  await page.keyboard.type("21\n");
  await sees('"total": 42');

  // A list follows what is typed.
  await open("/history");
  await type("tool", "shop.refund");
  await page.waitForFunction(() => location.search.includes("shop.refund") && !document.querySelector("#results").textContent.includes("shop.total"));

  // A request arrives in the open inbox, and is approved there.
  await open("/approvals");
  const asked = await fetch(`${ORIGIN}/api/v1/executions`, {
    method: "POST", headers: {Authorization: `Bearer ${AGENT_TOKEN}`},
    body: JSON.stringify({tool: "chat.send_message", input: {channel: "C0123456789", text: "From Firefox"}}),
  });
  const {data: {id}} = await asked.json();
  await (await page.waitForSelector(`#call-${id} [value=approve]`)).click();
  const ended = await fetch(`${ORIGIN}/api/v1/executions/${id}?wait=60`, {headers: {Authorization: `Bearer ${AGENT_TOKEN}`}});
  assert.equal((await ended.json()).data.status, "succeeded");
  await sees("Succeeded");

  // A secret is shown once and copied, and a removal asks first.
  await open("/tokens");
  await page.click(".adder summary");
  await type("automation", "firefox\n");
  await sees("Copy the token of firefox now");
  await page.click("#once [data-copy]");
  await sees("Copied");
  await page.click('[data-confirm*="of firefox"]');
  await (await page.waitForSelector("dialog[open] .danger")).click();
  await sees("The token is revoked.");

  for (const path of process.argv.slice(2)) {
    await open(path);
    for (const width of [1280, 375]) {
      await page.setViewport({width, height: 800});
      const isTooWide = await page.evaluate(() => [document.documentElement, ...document.querySelectorAll("table")]
        .some((part) => part.getBoundingClientRect().right > innerWidth || part.scrollWidth > innerWidth));
      if (isTooWide) faults.push(`${path} is wider than ${width} pixels`);
    }
  }
  assert.deepEqual(faults, []);
} catch (error) {
  console.log(page.url(), faults, await page.evaluate(() => document.body.textContent));
  throw error;
} finally {
  await browser.close();
}
