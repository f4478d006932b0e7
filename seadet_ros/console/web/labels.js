// Places labels so that none covers another, or a symbol. A label with no room is shortened, or left out.

const LABEL_HEIGHT = 15;
const LABEL_PLACES = [13, 30].flatMap((gap) =>
  [[1, -1], [1, 1], [-1, -1], [-1, 1], [1, 0], [-1, 0], [0, -1], [0, 1]].map(([x, y]) => ({ x, y, gap })),
);

const overlaps = (a, b) =>
  a.left < b.left + b.width && b.left < a.left + a.width && a.top < b.top + b.height && b.top < a.top + a.height;

// `wishes` come in order of importance, each {id, x, y, texts}, with its texts from longest to shortest.
// `before` is the last answer: a label stays on its side of its symbol while it can.
function placeLabels(wishes, obstacles, bounds, measure, before = []) {
  const taken = [...obstacles];
  const formerPlaces = new Map(before.map((label) => [label.id, label.place]));
  const isFree = (box) =>
    box.left >= 0 && box.top >= 0 && box.left + box.width <= bounds.width && box.top + box.height <= bounds.height &&
    !taken.some((other) => overlaps(box, other));

  function fit({ id, x, y, texts }) {
    const former = formerPlaces.get(id);
    const places = former?.gap === LABEL_PLACES[0].gap ? [former, ...LABEL_PLACES] : LABEL_PLACES;
    for (const text of texts) {
      const width = measure(text) + 4;
      for (const place of places) {
        const reach = place.x && place.y ? 0.8 * place.gap : place.gap;
        const left = x + place.x * reach + ((place.x - 1) * width) / 2;
        const top = y + place.y * reach + ((place.y - 1) * LABEL_HEIGHT) / 2;
        const label = { id, x, y, text, place, left, top, width, height: LABEL_HEIGHT };
        if (isFree(label)) return label;
      }
    }
    return null;
  }

  const labels = [];
  for (const wish of wishes) {
    const label = fit(wish);
    if (label) labels.push(label), taken.push(label);
  }
  return labels;
}
