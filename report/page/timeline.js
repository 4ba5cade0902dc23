/* global html, svg */
/* exported Timeline */
// Draws a witness in lanes, and steps through it.

const LANE_HEIGHT = 66;
const BOX = {top: 9, height: 20, letter: 6.7};
const BAR = {top: 33, height: 5, pitch: 7, rows: 3};

class Timeline {
  constructor(scene) {
    this.scene = scene;
    this.order = scene.calls.filter(call => !call.isCut).sort((a, b) => a.step - b.step);
    this.layOut();
    this.cursor = svg('rect', {class: 'cursor', rx: 5, height: BOX.height + 6});
    this.scroller = html('div', {class: 'scroller'}, this.draw());
    const names = scene.lanes.map(
        lane => html('div', {style: `height: ${LANE_HEIGHT}px`}, lane.name));
    this.panel = html('div', {id: 'step', 'aria-live': 'polite'});
    this.element = html('div', {},
        html('div', {class: 'timeline'}, html('div', {class: 'names'}, names), this.scroller),
        this.panel);
  }

  sideClass(call) {
    const side = this.scene.sides.findIndex(number => this.scene.calls[number] === call);
    return side < 0 ? '' : `side${Math.min(side, 1)}`;
  }

  // Each call lies as far left as what orders it allows, so that concurrent calls lie side by side.
  layOut() {
    const {calls, lanes, arrows} = this.scene;
    const rules = [];  // the middle of `right` lies at least `gap` beyond that of `left`
    const latest = new Map();
    for (const call of this.order) {
      const lane = lanes.findIndex(each => each.actor === call.actor);
      call.label = call.name.replace(/^MPI_/, '');
      call.who = lanes[lane].name;
      call.width = 12 + BOX.letter * call.label.length;
      call.middle = 10 + call.width / 2;
      call.y = lane * LANE_HEIGHT;
      const left = latest.get(lane);
      if (left) rules.push({left, right: call, gap: 14 + (left.width + call.width) / 2});
      latest.set(lane, call);
    }
    for (const {from, to, kind} of arrows) {
      const [left, right] = [calls[from], calls[to]];
      if (kind === 'meeting') rules.push({left, right, gap: 0}, {left: right, right: left, gap: 0});
      else if (left.step < right.step) rules.push({left, right, gap: 16});
    }
    for (let round = 0, moved = true; moved && round < this.order.length; ++round) {
      moved = false;
      for (const {left, right, gap} of rules) {
        if (!(right.middle < left.middle + gap)) continue;
        right.middle = left.middle + gap;
        moved = true;
      }
    }
    for (const call of this.order) call.x = call.middle - call.width / 2;
    this.width = Math.max(0, ...this.order.map(call => call.x + call.width)) + 60;
  }

  endOf(opener, span) {
    const closer = this.scene.calls[span.closer] ||
        this.order.find(call => call.actor === opener.actor && call.step >= span.step);
    return closer ? Math.max(closer.x + closer.width, opener.x + opener.width) : this.width;
  }

  drawOperations() {
    const rowEnds = new Map();
    return this.order.filter(call => call.operation).map(call => {
      const end = this.endOf(call, call.operation);
      if (!rowEnds.has(call.y)) rowEnds.set(call.y, new Array(BAR.rows).fill(0));
      const ends = rowEnds.get(call.y);
      const side = this.sideClass(call);
      const row = side ? BAR.rows : Math.max(ends.findIndex(taken => taken < call.x), 0);
      if (!side) ends[row] = Math.max(ends[row], end);
      const open = call.operation.step === undefined;
      const height = side ? 2 * BAR.height : BAR.height;
      return svg('rect', {
        class: `operation ${side} ${open ? 'open' : ''}`, rx: 2, height,
        x: call.x, y: call.y + BAR.top + (side ? 0 : row * BAR.pitch + 12), width: end - call.x,
      }, svg('title', {}, `${call.name}, until ${this.describeEnd(call.operation)}`));
    });
  }

  describeEnd(span) {
    if (span.step === undefined) return 'after the witness ends';
    const closer = this.scene.calls[span.closer];
    return closer ? `${closer.who}'s ${closer.name} at ${closer.where}` : `step ${span.step}`;
  }

  drawArrow(arrow) {
    const [from, to] = [this.scene.calls[arrow.from], this.scene.calls[arrow.to]];
    if (from.isCut || to.isCut) return null;
    const edge = (call, other) => call.y + BOX.top + (other.y > call.y ? BOX.height : 0);
    const meets = arrow.kind === 'meeting';
    return svg('line', {
      class: `arrow ${arrow.kind}`, 'marker-end': meets ? 'none' : 'url(#head)',
      x1: from.middle, y1: edge(from, to), x2: to.middle, y2: edge(to, from),
    });
  }

  drawCall(call, position) {
    call.element = svg('g',
        {class: `call ${this.sideClass(call)} ${call.returned ? '' : 'unfinished'}`},
        svg('rect', {x: call.x, y: call.y + BOX.top, width: call.width, height: BOX.height, rx: 3}),
        svg('text', {x: call.x + 6, y: call.y + BOX.top + 14}, call.label),
        svg('title', {}, `${call.text}\n${call.where}`));
    call.element.addEventListener('click', () => this.goTo(position));
    return call.element;
  }

  draw() {
    const {lanes, arrows} = this.scene;
    const head = svg('marker',
        {id: 'head', markerWidth: 6, markerHeight: 6, refX: 6, refY: 3, orient: 'auto'},
        svg('path', {d: 'M0 0 L6 3 L0 6 z'}));
    const rules = lanes.slice(1).map((_, lane) => svg('line', {
      class: 'rule', x2: this.width, y1: (lane + 1) * LANE_HEIGHT, y2: (lane + 1) * LANE_HEIGHT,
    }));
    const epochs = this.order.filter(call => call.epoch).map(call => svg('rect', {
      class: 'epoch', rx: 5, x: call.x - 3, y: call.y + 4, height: LANE_HEIGHT - 8,
      width: this.endOf(call, call.epoch) - call.x + 6,
    }));
    return svg('svg', {width: this.width, height: lanes.length * LANE_HEIGHT},
        head, rules, epochs, this.drawOperations(), arrows.map(arrow => this.drawArrow(arrow)),
        this.order.map((call, position) => this.drawCall(call, position)), this.cursor);
  }

  // It must be on the page by now.
  showSides() {
    const positions = this.scene.sides.map(number => this.order.indexOf(this.scene.calls[number]));
    this.goTo(positions.length > 0 ? Math.min(...positions) : 0);
    this.goTo(positions.length > 0 ? Math.max(...positions) : this.order.length - 1);
  }

  move(steps) {
    this.goTo(this.position + steps);
  }

  goTo(position) {
    if (this.order.length === 0) return;
    this.position = Math.max(0, Math.min(position, this.order.length - 1));
    const current = this.order[this.position];
    for (const call of this.order) call.element.classList.toggle('later', call.step > current.step);
    const box = {x: current.x - 3, y: current.y + BOX.top - 3, width: current.width + 6};
    for (const [name, value] of Object.entries(box)) this.cursor.setAttribute(name, value);
    const {scrollLeft, clientWidth} = this.scroller;
    this.scroller.scrollLeft = Math.min(
        Math.max(scrollLeft, current.x + current.width + 160 - clientWidth), current.x - 160);
    this.panel.replaceChildren(...this.describe(current));
  }

  describe(current) {
    const lasts = (call, span) =>
      span && call.step <= current.step && (span.step === undefined || span.step > current.step);
    const list = (title, key) => {
      const calls = this.order.filter(call => lasts(call, call[key]));
      const shown = calls.slice(-4).map(call => `${call.who}'s ${call.name} at ${call.where}`);
      if (calls.length > shown.length) shown.push(`${calls.length - shown.length} more`);
      return html('div', {class: 'faint'}, `${title}: ${shown.join('; ') || 'none'}`);
    };
    return [
      html('div', {},
          html('b', {}, `${current.returned ? `step ${current.step}` : 'not returned'}: `),
          `${current.who} `, html('code', {}, current.text), ` at ${current.where}`),
      html('pre', {}, current.source.trim()),
      list('in flight', 'operation'),
      list('epochs opened by', 'epoch'),
    ];
  }
}
