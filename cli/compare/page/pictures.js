// Unpacks a case's pictures. The samples never pass through the browser's image decoders, so they stay exact.
const SAMPLE_ARRAYS = {u8: Uint8Array, u16: Uint16Array, s16: Int16Array, f32: Float32Array};

// The pictures follow the script, so that the list is there before a large report has loaded.
async function storedText(id) {
  while (!document.getElementById(id)?.nextSibling) {
    if (document.readyState !== 'loading') throw new Error('the report is cut short');
    await new Promise((resume) => setTimeout(resume, 20));
  }
  return document.getElementById(id).textContent;
}

async function inflate(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < bytes.length; ++i) bytes[i] = text.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('deflate'));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

// The reverse of lib/compare/residuals.cpp.
function addResiduals(bytes, {width, channels, type}, base) {
  if (base) {
    for (let i = 0; i < bytes.length; ++i) bytes[i] += base[i];
    return;
  }
  const pixel = channels * SAMPLE_ARRAYS[type].BYTES_PER_ELEMENT;
  for (let row = 0; row < bytes.length; row += width * pixel) {
    for (let i = row + pixel; i < row + width * pixel; ++i) bytes[i] += bytes[i - pixel];
  }
}

class Picture {
  constructor(stored, bytes) {
    Object.assign(this, stored);  // x, y, width, height, channels and type.
    this.samples = new SAMPLE_ARRAYS[this.type](bytes.buffer);
    this.white = {u8: 255, u16: 65535}[this.type];
    this.colours = this.channels < 3 ? 1 : 3;
    this.hasAlpha = this.white !== undefined && this.channels > this.colours;
  }

  // Empty outside the picture.
  at(x, y) {
    const column = x - this.x;
    const row = y - this.y;
    if (column < 0 || row < 0 || column >= this.width || row >= this.height) return [];
    const start = (row * this.width + column) * this.channels;
    return Array.from(this.samples.subarray(start, start + this.channels));
  }

  // The least and the greatest finite colour sample.
  extremes() {
    const {samples, channels, colours} = this;
    let low = Infinity;
    let high = -Infinity;
    for (let start = 0; start < samples.length; start += channels) {
      for (let i = start; i < start + colours; ++i) {
        if (samples[i] < low && samples[i] > -Infinity) low = samples[i];
        if (samples[i] > high && samples[i] < Infinity) high = samples[i];
      }
    }
    return [low, high];
  }

  // Makes `canvas`, with `low` as black and `high` as white. NaN is magenta.
  paint(low, high) {
    const {samples, channels, hasAlpha} = this;
    const image = new ImageData(this.width, this.height);
    const out = image.data;
    const gain = 255 / (high - low || 1);
    const next = this.colours === 3 ? 1 : 0;
    const alphaGain = 255 / this.white;
    for (let from = 0, to = 0; to < out.length; from += channels, to += 4) {
      const red = samples[from];
      const green = samples[from + next];
      const blue = samples[from + 2 * next];
      const nan = red !== red || green !== green || blue !== blue;
      out[to] = nan ? 255 : (red - low) * gain;
      out[to + 1] = nan ? 0 : (green - low) * gain;
      out[to + 2] = nan ? 255 : (blue - low) * gain;
      out[to + 3] = hasAlpha ? samples[from + channels - 1] * alphaGain : 255;
    }
    this.canvas = Object.assign(document.createElement('canvas'), {width: this.width, height: this.height});
    this.canvas.getContext('2d').putImageData(image, 0, 0);
  }

  // The fewest digits that name the sample.
  text(value) {
    if (this.type !== 'f32' || !Number.isFinite(value)) return String(value);
    let digits = 1;
    while (Math.fround(value.toPrecision(digits)) !== value) ++digits;
    return String(Number(value.toPrecision(digits)));
  }
}

// Gives {expected, actual, difference}, or those of them that the case has.
async function loadPictures(entry) {
  const bytes = await Promise.all(entry.pictures.map(async ({id}) => inflate(await storedText(id))));
  return Object.fromEntries(entry.pictures.map((stored, i) => {
    addResiduals(bytes[i], stored, stored.against_first ? bytes[0] : null);
    return [stored.role, new Picture(stored, bytes[i])];
  }));
}
