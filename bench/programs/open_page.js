// Prints the seconds from asking Chromium for an HTML report until a view of it is drawn.
// usage: node open_page.js CHROMIUM PAGE VIEW
const { pathToFileURL } = require("node:url");
const { chromium } = require("../../web/node_modules/playwright-core");

async function main([executablePath, file, view]) {
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking"];
  const browser = await chromium.launch({ executablePath, args });
  const page = await browser.newPage();
  await page.goto(`${pathToFileURL(file)}#${view}`);
  const milliseconds = await page.evaluate(async () => {
    do await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
    while (!document.querySelector("main table"));
    return performance.now();
  });
  console.log(milliseconds / 1000);
  await browser.close();
}

main(process.argv.slice(2));
