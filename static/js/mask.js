// A frame's mask on a canvas: the stored one, with the editor's marks laid over it in order.

const TINT = [240, 47, 224]; // as --outline has it

export class MaskLayer {
  version = null; // of the stored mask

  /** `frameSize` is the upload's. The canvas has the size of the picture on show. */
  constructor(canvas, url, frameSize) {
    Object.assign(this, { canvas, url, context: canvas.getContext("2d", { willReadFrequently: true }) });
    this.scale = [canvas.width / frameSize[0], canvas.height / frameSize[1]];
  }

  /** Fetch the stored mask. Returns whether it is another than before. */
  async load() {
    const reply = await fetch(this.url);
    const [version, file] = [reply.headers.get("Mask-Version"), await reply.blob()];
    if (version === null) throw new Error("The mask did not load. Reload the page to try again.");
    if (version === this.version) return false;
    const { width, height } = this.canvas;
    const context = new OffscreenCanvas(width, height).getContext("2d");
    if (file.size) context.drawImage(await createImageBitmap(file), 0, 0, width, height);
    this.stored = tinted(context.getImageData(0, 0, width, height));
    this.version = version;
    return true;
  }

  redraw(marks) {
    this.context.putImageData(this.stored, 0, 0);
    for (const mark of marks) this.draw(mark);
  }

  /** A mark is a stroke, with `points` and a `width` in the frame's pixels, or a `path` in the mask's. */
  draw({ adds, points, width, path }) {
    const { context } = this;
    context.save();
    context.globalCompositeOperation = adds ? "source-over" : "destination-out";
    context.fillStyle = context.strokeStyle = `rgb(${TINT})`;
    if (path) {
      context.fill(new Path2D(path));
    } else {
      context.scale(...this.scale);
      Object.assign(context, { lineWidth: width, lineCap: "round", lineJoin: "round" });
      context.stroke(new Path2D(`M${points.join(" ")}h.01`)); // the last step makes a dot of one point
    }
    context.restore();
  }

  /** The mask's pixel at one of the frame's, or null outside. */
  cellAt(pixel) {
    const [x, y] = pixel.map((value, axis) => Math.floor(value * this.scale[axis]));
    return x >= 0 && y >= 0 && x < this.canvas.width && y < this.canvas.height ? { x, y } : null;
  }

  /** A PNG, white on black. */
  async file() {
    const { width, height } = this.canvas;
    const copy = new OffscreenCanvas(width, height);
    const context = copy.getContext("2d");
    context.drawImage(this.canvas, 0, 0);
    for (const [operation, colour] of [["source-in", "white"], ["destination-over", "black"]]) {
      Object.assign(context, { globalCompositeOperation: operation, fillStyle: colour });
      context.fillRect(0, 0, width, height);
    }
    return new File([await copy.convertToBlob()], "mask.png");
  }
}

/** White on black becomes the tint on nothing. */
function tinted(image) {
  const { data } = image;
  for (let i = 0; i < data.length; i += 4) {
    data[i + 3] = data[i];
    data[i] = TINT[0];
    data[i + 1] = TINT[1];
    data[i + 2] = TINT[2];
  }
  return image;
}
