// The panes, which share one zoom and one marked pixel.
const $ = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

// Whatever comes from a report enters the page as text.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

// What shows through a transparent picture.
function checkerboard(context) {
  const tile = Object.assign(document.createElement('canvas'), {width: 16, height: 16}).getContext('2d');
  tile.fillStyle = '#8885';
  for (const corner of [0, 8]) tile.fillRect(corner, corner, 8, 8);
  return context.createPattern(tile.canvas, 'repeat');
}

class Viewer {
  static MOST_ZOOM = 256;
  static PANES = ['expected', 'actual', 'wipe', 'difference'];

  pictures = {};
  area = null;  // The pixels that any of the pictures has; null while none is shown.
  sliding = false;
  stretched = false;
  fitted = true;

  constructor() {
    for (const pane of Viewer.PANES) this.listen($(pane).querySelector('canvas'), pane === 'wipe');
    $('slider').addEventListener('input', () => this.draw());
    $('stage').addEventListener('keydown', (event) => this.onArrow(event));
    new ResizeObserver(() => this.draw()).observe($('stage'));
  }

  show(pictures, worst) {
    const all = Object.values(pictures);
    Object.assign(this, {pictures, worst, area: null, fitted: true});
    $('viewer').hidden = all.length === 0;
    if (all.length === 0) return;
    this.area = {
      left: all[0].x, right: Math.max(...all.map((picture) => picture.x + picture.width)),
      top: all[0].y, bottom: Math.max(...all.map((picture) => picture.y + picture.height)),
    };
    $('worst').disabled = !worst;
    $('slide').disabled = !(pictures.expected && pictures.actual);
    pictures.difference?.paint(0, 255);
    this.paint();
    this.mark(worst?.x ?? this.area.left, worst?.y ?? this.area.top);
  }

  // Both pictures are shown on one scale. Signed and float samples have none of their own.
  paint() {
    const pair = [this.pictures.expected, this.pictures.actual].filter(Boolean);
    const isStretched = (picture) => this.stretched || picture.white === undefined;
    const ends = pair.filter(isStretched).flatMap((picture) => picture.extremes()).filter(Number.isFinite);
    for (const picture of pair) {
      picture.paint(...(isStretched(picture) ? [Math.min(...ends), Math.max(...ends)] : [0, picture.white]));
    }
  }

  toggleStretch() {
    $('stretch').setAttribute('aria-pressed', this.stretched = !this.stretched);
    this.paint();
    this.draw();
  }

  toggleSlider() {
    $('slide').setAttribute('aria-pressed', this.sliding = !this.sliding);
    this.draw();
    if (!$('wipe').hidden) $('slider').focus();
  }

  fit() {
    this.fitted = true;
    this.draw();
  }

  // Keeps the point `about` where it is on the screen.
  zoom(factor, about = {x: this.marked.x + 0.5, y: this.marked.y + 0.5}) {
    const scale = clamp(this.scale * factor, Math.min(1, this.fittingScale()), Viewer.MOST_ZOOM);
    const kept = (axis) => about[axis] + (this.centre[axis] - about[axis]) * this.scale / scale;
    this.look(kept('x'), kept('y'), scale);
  }

  goToWorst() {
    this.look(this.worst.x + 0.5, this.worst.y + 0.5, this.pictures.expected.type === 'f32' ? 96 : 64);
    this.mark(this.worst.x, this.worst.y);
    $('stage').focus();
  }

  look(x, y, scale = this.scale) {
    const {left, top, right, bottom} = this.area;
    Object.assign(this, {centre: {x: clamp(x, left, right), y: clamp(y, top, bottom)}, scale, fitted: false});
    this.draw();
  }

  mark(x, y) {
    const {left, top, right, bottom} = this.area;
    this.marked = {x: clamp(Math.floor(x), left, right - 1), y: clamp(Math.floor(y), top, bottom - 1)};
    this.listValues();
    this.draw();
  }

  onArrow(event) {
    const step = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1]}[event.key];
    if (!step || event.target !== $('stage') || event.altKey || event.metaKey) return;
    event.preventDefault();
    const stride = event.shiftKey ? 10 : 1;
    this.mark(this.marked.x + step[0] * stride, this.marked.y + step[1] * stride);
    if (this.fitted) return;
    const inSight = (axis, side) => {
      const reach = Math.max(0, side / this.scale / 2 - 0.5);
      return clamp(this.centre[axis], this.marked[axis] + 0.5 - reach, this.marked[axis] + 0.5 + reach);
    };
    const pane = this.canvases().at(-1);
    this.look(inSight('x', pane.clientWidth), inSight('y', pane.clientHeight));
  }

  listen(canvas, hasDivider) {
    const pointOf = (event) => ({
      x: this.centre.x + (event.offsetX - canvas.clientWidth / 2) / this.scaleIn(canvas),
      y: this.centre.y + (event.offsetY - canvas.clientHeight / 2) / this.scaleIn(canvas),
    });
    const onDivider = (event) =>
      hasDivider && Math.abs(event.offsetX - canvas.clientWidth * $('slider').value / 100) < 12;
    let held = null;
    canvas.addEventListener('pointerdown', (event) => {
      held = onDivider(event) ? 'divider' : pointOf(event);
      canvas.setPointerCapture(event.pointerId);
      if (held !== 'divider') this.mark(held.x, held.y);
    });
    canvas.addEventListener('lostpointercapture', () => held = null);
    canvas.addEventListener('pointermove', (event) => {
      const {x, y} = pointOf(event);
      canvas.style.cursor = held === 'divider' || onDivider(event) ? 'ew-resize' : '';
      if (held === 'divider') {
        $('slider').value = 100 * event.offsetX / canvas.clientWidth;
        this.draw();
      } else if (held) {
        this.look(this.centre.x + held.x - x, this.centre.y + held.y - y);
      } else {
        this.mark(x, y);
      }
    });
    canvas.addEventListener('wheel', (event) => {
      event.preventDefault();
      this.zoom(2 ** clamp(-event.deltaY / 200, -1, 1), pointOf(event));
    }, {passive: false});
  }

  // The pixel's samples as text, for each of the three roles.
  valuesAt(x, y) {
    const {expected, actual} = this.pictures;
    const [first, second] = [expected?.at(x, y) ?? [], actual?.at(x, y) ?? []];
    const comparable = first.length === second.length && expected?.type === actual?.type;
    const gap = (value, i) => {
      if (value === first[i] || Object.is(value, first[i])) return '0';
      return (value > first[i] ? '+' : '') + Number((value - first[i]).toPrecision(6));
    };
    return {
      expected: first.map((value) => expected.text(value)),
      actual: second.map((value) => actual.text(value)),
      difference: comparable ? second.map(gap) : [],
    };
  }

  listValues() {
    const {x, y} = this.marked;
    const values = this.valuesAt(x, y);
    const picture = this.pictures.expected ?? this.pictures.actual;
    const names = picture.colours === 3 ? ['red', 'green', 'blue'] : ['grey'];
    if (picture.channels > picture.colours) names.push(picture.hasAlpha ? 'alpha' : 'last');
    const cell = (text, i) => element('td', (values.difference[i] ?? '0') === '0' ? '' : 'off', text);
    $('values').replaceChildren(
      element('tr', '', ...[`pixel (${x}, ${y})`, ...names].map((text) => element('th', '', text))),
      ...Object.entries(values).filter(([, texts]) => texts.length > 0).map(
        ([role, texts]) => element('tr', '', element('th', '', role), ...texts.map(cell))));
  }

  canvases() {
    return [...$('stage').querySelectorAll('figure:not([hidden]) canvas')];
  }

  // Beside the slider's wide pane, a fitted difference is smaller.
  scaleIn(canvas) {
    return this.fitted ? this.fittingScale(canvas) : this.scale;
  }

  fittingScale(pane = this.canvases()[0]) {
    const {left, top, right, bottom} = this.area;
    return clamp(Math.min(pane.clientWidth / (right - left), pane.clientHeight / (bottom - top)), 1e-3, Viewer.MOST_ZOOM);
  }

  draw() {
    if (!this.area) return;
    const wiping = this.sliding && !$('slide').disabled;
    $('wipe').hidden = !wiping;
    $('expected').hidden = wiping || !this.pictures.expected;
    $('actual').hidden = wiping || !this.pictures.actual;
    $('difference').hidden = !this.pictures.difference;
    if (this.fitted) {
      const {left, top, right, bottom} = this.area;
      Object.assign(this, {scale: this.fittingScale(), centre: {x: (left + right) / 2, y: (top + bottom) / 2}});
    }
    $('zoom').value = `${Math.round(100 * this.scale)}%`;
    for (const canvas of this.canvases()) this.drawPane(canvas, canvas.parentElement.id);
  }

  drawPane(canvas, pane) {
    const {clientWidth: width, clientHeight: height} = canvas;
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    const context = canvas.getContext('2d');
    context.scale(devicePixelRatio, devicePixelRatio);
    const scale = this.scaleIn(canvas);
    const view = {scale, height, x: width / 2 - this.centre.x * scale, y: height / 2 - this.centre.y * scale};
    if (pane === 'wipe') {
      const split = Math.round(width * $('slider').value / 100);
      this.drawPicture(context, view, 'expected', 0, split);
      this.drawPicture(context, view, 'actual', split, width);
      this.outline(context, split, -4, 0, height + 8);
    } else {
      this.drawPicture(context, view, pane, 0, width);
    }
    if (scale >= 4) this.outline(context, view.x + this.marked.x * scale, view.y + this.marked.y * scale, scale, scale);
  }

  outline(context, ...rectangle) {
    for (const [strokeStyle, lineWidth] of [['#000', 3], ['#fff', 1]]) {
      Object.assign(context, {strokeStyle, lineWidth}).strokeRect(...rectangle);
    }
  }

  // The part that lies between `from` and `to` on the screen.
  drawPicture(context, view, role, from, to) {
    const picture = this.pictures[role];
    const {scale} = view;
    const left = Math.max(picture.x, Math.floor((from - view.x) / scale));
    const top = Math.max(picture.y, Math.floor(-view.y / scale));
    const right = Math.min(picture.x + picture.width, Math.ceil((to - view.x) / scale));
    const bottom = Math.min(picture.y + picture.height, Math.ceil((view.height - view.y) / scale));
    if (left >= right || top >= bottom) return;

    context.save();
    context.beginPath();
    context.rect(from, 0, to - from, view.height);
    context.clip();
    Object.assign(context, {imageSmoothingEnabled: scale < 1, imageSmoothingQuality: 'high'});
    const onScreen = [view.x + left * scale, view.y + top * scale, (right - left) * scale, (bottom - top) * scale];
    if (picture.hasAlpha) Object.assign(context, {fillStyle: checkerboard(context)}).fillRect(...onScreen);
    context.drawImage(picture.canvas, left - picture.x, top - picture.y, right - left, bottom - top, ...onScreen);
    for (let y = top; scale >= 40 && y < bottom; ++y) {
      for (let x = left; x < right; ++x) {
        const texts = this.valuesAt(x, y)[role];
        const isQuiet = role === 'difference' && texts.every((text) => text === '0');
        this.label(context, isQuiet ? [] : texts, view.x + x * scale, view.y + y * scale, scale);
      }
    }
    context.restore();
  }

  label(context, texts, x, y, side) {
    const longest = Math.max(1, ...texts.map((text) => text.length));
    const size = Math.min(13, side / (texts.length + 0.8), 1.5 * side / longest);
    Object.assign(context, {strokeStyle: '#8886', lineWidth: 1}).strokeRect(x, y, side, side);
    Object.assign(context, {
      font: `${size}px ui-monospace, monospace`, textAlign: 'center', textBaseline: 'middle',
      fillStyle: '#fff', strokeStyle: '#000c', lineWidth: 3, lineJoin: 'round',
    });
    texts.forEach((text, i) => {
      const place = [text, x + side / 2, y + side / 2 + (i - (texts.length - 1) / 2) * size * 1.1];
      context.strokeText(...place);
      context.fillText(...place);
    });
  }
}
