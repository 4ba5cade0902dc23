/* global html, Timeline, drawByteMap, drawWrongBytes */
// Lists the findings, and shows one of them.

const report = JSON.parse(document.getElementById('data').textContent);
let shown = 0;
let timeline = null;

function section(title, hint, ...content) {
  return html('section', {}, html('h3', {}, title, html('span', {class: 'faint'}, hint)), content);
}

function drawCard(place, kind) {
  const lines = place.source.map(line => html('pre', {class: line.number === place.line ? 'here' : ''},
      `${String(line.number).padStart(4)}  ${line.text}`));
  return html('div', {class: `card ${kind}`},
      html('b', {}, place.where), html('div', {class: 'what'}, place.what), lines);
}

function drawSide(side, number) {
  return drawCard(side, `side${Math.min(number, 1)}`);
}

function drawCause(number) {
  const cause = report.causes.find(each => each.findings.includes(number));
  return cause ? section('Cause', cause.proof, drawCard(cause, 'cause')) : null;
}

function drawStory(scene) {
  return html('ol', {id: 'story'}, scene.story.map(number => {
    const call = scene.calls[number];
    return html('li', {class: timeline.sideClass(call)},
        `${call.who} `, html('b', {}, call.name), ` at ${call.where}`);
  }));
}

function drawScene({scene, wrong}) {
  timeline = scene ? new Timeline(scene) : null;
  const bytes = wrong ? drawWrongBytes(wrong)
    : scene && scene.bytes ? drawByteMap(scene.bytes, scene.calls) : null;
  const some = scene && scene.lanes.length < scene.actors
    ? `The ${scene.lanes.length} of ${scene.actors} lanes that matter. ` : '';
  const legend = `${some}Bars last until completion, bands are epochs, and lines give order ` +
      '(dashed: by luck). Step with \u2190 \u2192 Home End.';
  return [
    scene ? section('Witness', legend, timeline.element) : null,
    html('div', {class: 'columns'},
        bytes ? section('Bytes', '', bytes) : null,
        scene && scene.story.length > 0 ? section('Who owns the memory', '', drawStory(scene)) : null),
  ];
}

function show(number) {
  const finding = report.findings[number];
  if (!finding) return;
  shown = number;
  document.querySelectorAll('nav button').forEach(
      (button, each) => button.toggleAttribute('aria-current', each === number));
  const notes = [
    ...finding.context.map(place => `${place.what}, at ${place.where}`),
    ...finding.notes, finding.evidence,
  ];
  document.getElementById('finding').replaceChildren(html('article', {},
      drawCause(number),
      html('h2', {}, html('span', {class: finding.severity}, `${finding.severity}[${finding.kind}] `),
          finding.message),
      html('div', {class: 'columns'}, finding.sides.map(drawSide)),
      drawScene(finding),
      section('What to do', '', finding.advice),
      section('Notes', '', html('ul', {}, notes.map(note => html('li', {}, note))))));
  if (timeline) timeline.showSides();
}

function listFinding(finding, number) {
  const button = html('button', {}, html('b', {class: finding.severity}, finding.kind),
      finding.sides.slice(0, 2).map(side => html('div', {class: 'faint'}, side.where)));
  button.addEventListener('click', () => show(number));
  return button;
}

function onKey(event) {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const steps = {ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity}[event.key];
  const findings = {j: 1, k: -1}[event.key];
  if (findings) show(shown + findings);
  if (!steps || !timeline) return;
  timeline.move(steps);
  event.preventDefault();
}

const [headline, ...coverage] = report.summary.split('\n');
document.title = document.getElementById('verdict').textContent = headline;
document.getElementById('verdict').className = report.verdict;
document.getElementById('command').textContent = report.command;
document.getElementById('summary').textContent = coverage.join('\n');
document.getElementById('findings').append(...report.findings.map(listFinding));
document.body.className = ['empty', 'single'][report.findings.length] || '';
document.addEventListener('keydown', onKey);
show(0);
