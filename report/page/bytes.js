/* global html, svg */
/* exported drawByteMap, drawWrongBytes */
// Offsets come relative to an origin, which may be too large for a Number.

function offsetText(origin, offset) {
  const value = BigInt(origin) + BigInt(offset);
  return value < BigInt(2 ** 32) ? value.toString() : `0x${value.toString(16)}`;
}

function drawByteMap({origin, overlap, strips}, calls) {
  const [left, width, pitch] = [210, 330, 24];
  const runs = strips.flatMap(strip => strip.runs);
  // Far from the overlap, the rest would shrink it to nothing.
  const reach = 40 * (overlap[1] - overlap[0]);
  const begin = Math.max(Math.min(...runs.map(run => run[0])), overlap[0] - reach);
  const end = Math.min(Math.max(...runs.map(run => run[1])), overlap[1] + reach);
  const x = offset => left + width * (Math.max(begin, Math.min(offset, end)) - begin) / (end - begin);
  const bar = (run, attributes) => svg('rect',
      {...attributes, x: x(run[0]), width: Math.max(x(run[1]) - x(run[0]), 1)},
      svg('title', {}, `bytes ${offsetText(origin, run[0])}..${offsetText(origin, run[1] - 1)}`));
  const rows = strips.map((strip, side) => {
    const call = calls[strip.call];
    const verb = (strip.writes ? 'writes' : 'reads') + (strip.exact ? '' : ' within');
    return svg('g', {class: `side${side}`},
        svg('text', {y: side * pitch + 18}, `${call.who} ${call.label} ${verb}`),
        strip.runs.filter(run => run[1] > begin && run[0] < end).map(
            run => bar(run, {class: 'run', y: side * pitch + 6, height: 16})));
  });
  const label = (offset, anchor) => svg('text',
      {x: x(offset + (anchor === 'end' ? 1 : 0)), y: 2 * pitch + 18, 'text-anchor': anchor},
      offsetText(origin, offset));
  return svg('svg', {id: 'bytes', viewBox: `0 0 ${left + width + 2} ${2 * pitch + 24}`,
    style: `max-width: ${left + width + 2}px`},
  bar(overlap, {class: 'overlap', y: 1, height: 2 * pitch + 2}), rows,
  label(begin, 'start'), label(end - 1, 'end'));
}

function drawWrongBytes({origin, expected, actual}) {
  const row = (title, bytes) => html('tr', {}, html('th', {}, title), expected.map((_, at) =>
    html('td', {class: expected[at] === actual[at] ? '' : 'differs'},
        at < bytes.length ? bytes[at].toString(16).padStart(2, '0') : '--')));
  const offsets = expected.flatMap((_, at) => at % 4 === 0
    ? [html('td', {colspan: 4, class: 'faint', style: 'text-align: left'}, offsetText(origin, at))]
    : []);
  return html('table', {id: 'wrong'}, html('tr', {}, html('th', {}, 'byte'), offsets),
      row('expected', expected), row('actual', actual));
}
