// The list of cases, the chosen one's figures, and the keys.
const ORDER = ['error', 'differs', 'missing', 'extra', 'updated', 'passed'];

const count = (number) => number.toLocaleString('en');
const rounded = (number, digits) => String(Number(Number(number).toPrecision(digits)));
const shapeText = ({width, height, type, channels}) => `${width}\u00d7${height}, ${channels} \u00d7 ${type}`;

function figuresOf({expected_shape, actual_shape, figures}) {
  if (!figures) {
    return [['Expected', expected_shape], ['Actual', actual_shape]]
      .filter(([, shape]) => shape).map(([name, shape]) => [name, shapeText(shape)]);
  }
  const {compared, differing, unequal, ignored, largest_error, worst, box, psnr, ssim} = figures;
  return [
    ['Differing pixels', `${count(differing)} (${rounded(100 * differing / compared, 3)}%)`],
    unequal > differing && ['Within the tolerance', count(unequal - differing)],
    worst && ['Largest error', `${rounded(largest_error, 6)} at (${worst.x}, ${worst.y})`],
    box && ['Bounding box', `${box.width}x${box.height}+${box.x}+${box.y}`],
    ['PSNR', `${Number(psnr).toFixed(2).replace('Infinity', '\u221e')} dB`],
    ssim !== undefined && ['SSIM', Number(ssim).toFixed(6)],
    ignored > 0 && ['Ignored', count(ignored)],
    ['Image', shapeText(expected_shape)],
  ].filter(Boolean);
}

function noticeOf({pictures, expected_shape, actual_shape, status}) {
  const shape = expected_shape ?? actual_shape;
  if (!shape) return '';
  if (pictures.length === 0) {
    return `The pictures of this ${status === 'passed' ? 'passing ' : ''}case are left out, to keep the report small.`;
  }
  const [{width, height, x, y}] = pictures;
  if (width === shape.width && height === shape.height) return '';
  return `Only ${width}x${height}+${x}+${y} is shown, to keep the report small.`;
}

class CaseList {
  chosen = null;

  constructor(cases, viewer) {
    this.viewer = viewer;
    this.rows = cases.sort((a, b) => ORDER.indexOf(a.status) - ORDER.indexOf(b.status)).map((entry, i) => {
      const row = element('li', '', element('span', `status ${entry.status}`, entry.status), element('span', 'name', entry.name));
      row.setAttribute('role', 'option');
      return Object.assign(row, {id: `case-${i}`, entry, onclick: () => this.choose(row)});
    });
    for (const row of this.rows) $('cases').append(row);
    $('cases').addEventListener('keydown', (event) => this.onKey(event));
    $('filter').addEventListener('input', () => this.filter($('filter').value.toLowerCase()));
    $('filter').addEventListener('keydown', ({key}) => {
      if (key === 'Enter' || key === 'ArrowDown') $('cases').focus();
    });
    this.choose(this.rows[0]);
  }

  filter(text) {
    for (const row of this.rows) row.hidden = !`${row.entry.status} ${row.entry.name}`.toLowerCase().includes(text);
    if (this.chosen.hidden) this.move(0);
  }

  onKey(event) {
    const by = {ArrowDown: 1, ArrowUp: -1, PageDown: 20, PageUp: -20, End: Infinity, Home: -Infinity}[event.key];
    if (!by) return;
    event.preventDefault();
    this.move(by);
  }

  move(by) {
    const shown = this.rows.filter((row) => !row.hidden);
    if (shown.length > 0) this.choose(shown[clamp(shown.indexOf(this.chosen) + by, 0, shown.length - 1)]);
  }

  async choose(row) {
    if (row === this.chosen) return;
    this.chosen?.removeAttribute('aria-selected');
    this.chosen = row;
    row.setAttribute('aria-selected', true);
    $('cases').setAttribute('aria-activedescendant', row.id);
    row.scrollIntoView({block: 'nearest'});

    const {entry} = row;
    Object.assign($('status'), {textContent: entry.status, className: `status ${entry.status}`});
    $('name').textContent = entry.name;
    $('message').textContent = entry.message;
    $('source').textContent = [entry.expected, entry.actual].filter(Boolean).join('  against  ');
    $('figures').replaceChildren(...figuresOf(entry).map(
      ([name, value]) => element('div', '', element('dt', '', name), element('dd', '', value))));
    $('notice').textContent = noticeOf(entry);

    $('viewer').setAttribute('aria-busy', true);
    const pictures = await loadPictures(entry).catch((error) => {
      if (row === this.chosen) $('notice').textContent = `The pictures cannot be shown: ${error.message}`;
      return {};
    });
    if (row !== this.chosen) return;
    this.viewer.show(pictures, entry.figures?.worst);
    $('viewer').removeAttribute('aria-busy');
  }
}

function start({title, passed, summary, cases}) {
  const good = summary.passed + summary.updated;
  const verdict = passed ? `${count(good)} of ${count(cases.length)} passed`
                         : `${count(cases.length - good)} of ${count(cases.length)} failed`;
  Object.assign($('verdict'), {textContent: verdict, className: passed ? 'passed' : 'failed'});
  document.title = `${verdict}: ${title}`;
  $('title').textContent = title;
  $('summary').textContent =
    ORDER.filter((status) => summary[status] > 0).map((status) => `${status} ${count(summary[status])}`).join(' \u00b7 ');

  const viewer = new Viewer();
  const list = new CaseList(cases, viewer);
  const buttons = {
    slide: () => viewer.toggleSlider(), stretch: () => viewer.toggleStretch(), worst: () => viewer.goToWorst(),
    in: () => viewer.zoom(2), out: () => viewer.zoom(0.5), fit: () => viewer.fit(),
  };
  for (const [id, action] of Object.entries(buttons)) $(id).addEventListener('click', action);

  const press = (id) => () => viewer.area && $(id).click();
  const keys = {
    'j': () => list.move(1), 'k': () => list.move(-1), '/': () => $('filter').focus(),
    's': press('slide'), 'c': press('stretch'), 'e': press('worst'),
    '+': press('in'), '=': press('in'), '-': press('out'), '0': press('fit'),
  };
  document.addEventListener('keydown', (event) => {
    if (event.target === $('filter') || event.ctrlKey || event.altKey || event.metaKey || !keys[event.key]) return;
    event.preventDefault();
    keys[event.key]();
  });
}
