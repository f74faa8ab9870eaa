// Added to a report by test_page.py. It uses the page as a reader would, and writes down what it saw.
const seen = { errors: window.errors };
const textOf = (selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent);
const rowsOf = (id) => [...byId(id).tBodies[0].rows].map((row) => [...row.cells].map((cell) => cell.textContent));

function point(canvas, type, x, y) {
  const box = canvas.getBoundingClientRect();
  canvas.dispatchEvent(new PointerEvent(type, { clientX: box.left + x, clientY: box.top + y, bubbles: true }));
  return byId("tip").hidden ? "" : byId("tip").textContent;
}

function choose(id, value) {
  byId(id).value = value;
  byId(id).dispatchEvent(new Event("change", { bubbles: true }));
}

// The share of a rank's row that has the colour of computing.
function computingShare(chart, rank) {
  const context = chart.canvas.getContext("2d");
  const pixels = context.getImageData(RankChart.LEFT, chart.y(rank) + chart.barHeight / 2, chart.width, 1).data;
  const wanted = channels("computing");
  let matches = 0;
  for (let at = 0; at < pixels.length; at += 4) matches += wanted.every((value, c) => Math.abs(pixels[at + c] - value) < 8);
  return matches / chart.width;
}

Object.assign(seen, { heading: textOf("h1, #verdict, #gaps"), sites: rowsOf("sites"), ranks: rowsOf("ranks") });
if (profile.ranks.length) {
  const [balance, timeline] = ["balance", "timeline"].map((id) => new RankChart(byId(id), 0, profile.seconds));
  seen.bars = profile.ranks.map(({ rank }) => computingShare(balance, rank));
  seen.rows = profile.ranks.map(({ rank }) => computingShare(timeline, rank));

  const middle = timeline.x(profile.seconds / 2);
  const y = timeline.y(0) + timeline.barHeight / 2;
  const along = () => [...Array(20).keys()].map((i) => point(timeline.canvas, "pointermove", timeline.x(((i + 0.5) * profile.seconds) / 20), y));
  seen.tips = along();
  point(timeline.canvas, "pointerdown", middle, y);
  point(timeline.canvas, "pointerup", middle + 50, y);
  seen.zoomedTips = along();
  byId("whole-run").click();
  seen.restoredTips = along();

  const side = byId("pairs").clientHeight - HeatMap.MARGIN;
  const pair = (from, to) => point(byId("pairs"), "pointermove", ...[to, from].map((at) => HeatMap.MARGIN + ((at + 0.5) * side) / profile.columns));
  choose("kind", "0");
  Object.assign(seen, { pairs: [pair(0, 1), pair(1, 0)], sizes: rowsOf("sizes") });
}
seen.injected = document.querySelectorAll("img").length;
seen.fetched = performance.getEntriesByType("resource").length;
seen.overflows = document.documentElement.scrollWidth > innerWidth;
document.body.replaceChildren(element("pre", "", encodeURIComponent(JSON.stringify(seen))));
