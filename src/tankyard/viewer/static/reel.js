// A replay's index, and the few chunks of it that are decoded at any time.

const KEPT_FRAMES = 6000;
const KEPT_FRESH_CHUNKS = 256;
const BATCH_CHUNKS = 400;
const BATCH_BYTES = 1 << 18;

export class Reel {
  /** Each round is {number, first, last, offset, chunks}; `offset` counts the frames of the rounds before it. */
  rounds = [];
  /** The blocks that are not chunks, in order. */
  records = [];
  length = 0;
  growing = true;
  /** Set before anything is loaded. */
  stage = null;
  onChange = () => {};
  onError = () => {};

  #blocks = [];
  #decoded = new Set(); // least recently wanted first
  #decodedFrames = 0;
  #wanted = new Set();
  #fresh = [];
  #loading = 0;
  #digestedRound = null;

  constructor(id, header, link) {
    Object.assign(this, { id, header, link });
  }

  get complete() {
    return this.records.at(-1)?.type === "end";
  }

  /** How many frames are held decoded. */
  get held() {
    return this.#decodedFrames;
  }

  add(blocks, growing) {
    for (const block of blocks) {
      block.number = this.#blocks.push(block) - 1;
      if (block.meta.type === "chunk") this.#addChunk(block);
      else this.records.push(block.meta);
    }
    this.growing = growing;
    this.onChange();
  }

  #addChunk(chunk) {
    const { round: number, start, count } = chunk.meta;
    const round = (this.rounds[number - 1] ??= { number, first: start, offset: this.length, chunks: [] });
    round.chunks.push(chunk);
    round.last = start + count - 1;
    this.length += count;
    if (chunk.data !== undefined && this.link.served) this.#fresh.push(chunk);
    if (this.#fresh.length > KEPT_FRESH_CHUNKS) delete this.#fresh.shift().data;
  }

  /** The round of a position, which counts frames from the start of the reel. */
  roundAt(position) {
    return this.rounds[lastIndexUpTo(this.rounds, (round) => round.offset, position)];
  }

  chunkAt(round, tick) {
    return round.chunks[chunkIndex(round, tick)];
  }

  /** A decoded frame, or undefined if there is none or it is not loaded. */
  frame(round, tick) {
    const chunk = this.chunkAt(round, tick);
    return chunk.frames?.[tick - chunk.meta.start];
  }

  /** Load the frames around a tick, then the digests of the rest of its round. */
  want(round, from, to) {
    const chunks = round.chunks.slice(chunkIndex(round, from), chunkIndex(round, to) + 1);
    if (to > round.last) chunks.push(...(this.rounds[round.number]?.chunks.slice(0, 1) ?? []));
    this.#wanted = new Set(chunks);
    for (const chunk of chunks) if (this.#decoded.delete(chunk)) this.#decoded.add(chunk);
    if (round !== this.#digestedRound) {
      for (const chunk of this.#digestedRound?.chunks ?? []) if (!chunk.frames) delete chunk.digest;
      this.#digestedRound = round;
    }
    this.#load(chunks.filter((chunk) => !chunk.frames));
    if (this.#loading === 0 && this.stage.digest) this.#load(batch(round.chunks.filter((chunk) => !chunk.digest)));
  }

  /** The frames of any chunk, loaded if need be. */
  async framesOf(chunk) {
    this.#load([chunk].filter(() => !chunk.frames));
    return chunk.frames ?? chunk.loading;
  }

  #load(chunks) {
    chunks = chunks.filter((chunk) => !chunk.loading);
    const absent = chunks.filter((chunk) => chunk.data === undefined).map((chunk) => chunk.number);
    const fetched = absent.length ? this.link.fetch(this.id, absent) : null;
    for (const chunk of chunks) chunk.loading = this.#decode(chunk, fetched);
  }

  async #decode(chunk, fetched) {
    this.#loading++;
    try {
      const bytes = await unpack(chunk.data ?? (await fetched)[chunk.number].data, chunk.inflated);
      const frames = this.stage.decode(bytes, chunk.meta);
      if (frames.length !== chunk.meta.count) throw new Error("a chunk has the wrong number of ticks");
      Object.assign(chunk, { frames, digest: this.stage.digest?.(frames, chunk.meta), loading: null });
      this.#keep(chunk);
      return frames;
    } catch (error) {
      this.onError(`Round ${chunk.meta.round} of this replay is damaged: ${error.message}. Record it again.`);
      return [];
    } finally {
      this.#loading--;
      this.onChange();
    }
  }

  #keep(chunk) {
    if (!this.#decoded.has(chunk)) this.#decodedFrames += chunk.meta.count;
    this.#decoded.add(chunk);
    for (const old of this.#decoded) {
      if (this.#decodedFrames <= (this.stage.keptFrames ?? KEPT_FRAMES)) break;
      if (this.#wanted.has(old)) continue;
      this.#decoded.delete(old);
      this.#decodedFrames -= old.meta.count;
      delete old.frames;
      if (old.meta.round !== this.#digestedRound?.number) delete old.digest;
    }
  }
}

const chunkIndex = (round, tick) => lastIndexUpTo(round.chunks, (chunk) => chunk.meta.start, tick);

/** The last item of a sorted list whose key is at most `value`, or else the first. */
function lastIndexUpTo(items, key, value) {
  let [low, high] = [0, items.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (key(items[middle]) <= value) low = middle;
    else high = middle - 1;
  }
  return low;
}

function batch(chunks) {
  let bytes = 0;
  return chunks.slice(0, BATCH_CHUNKS).filter((chunk, index) => (bytes += chunk.size) <= BATCH_BYTES || index === 0);
}

async function unpack(base64, inflatedSize) {
  const text = atob(base64);
  const stored = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) stored[at] = text.charCodeAt(at);
  if (!inflatedSize) return stored;
  const inflater = new DecompressionStream("deflate");
  const writer = inflater.writable.getWriter();
  writer
    .write(stored)
    .then(() => writer.close())
    .catch(() => {}); // the reader reports any failure
  const reader = inflater.readable.getReader();
  const bytes = new Uint8Array(inflatedSize);
  for (let at = 0, piece; !(piece = await reader.read()).done; at += piece.value.length) {
    bytes.set(piece.value, at); // throws past the claimed size
  }
  return bytes;
}
