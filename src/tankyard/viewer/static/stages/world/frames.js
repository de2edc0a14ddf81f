// A world's chunks as frames, and the poses between two frames. docs/world.md has the bytes.

const COLUMNS = 5; // x, y, heading, and velocity along x and y
const SENSE_SIZE = 7;

/** Each frame is {cast, collisions, senses, value(column, index)}. The cast lists who is in the chunk's frames. */
export function decodeFrames(bytes, { count, elements, walls, senses = 0 }, units) {
  const castSize = 2 * elements + walls;
  const seriesEnd = castSize + COLUMNS * elements * count;
  if (
    !(elements >= 0 && walls >= 0 && senses >= 0) ||
    bytes.length !== 8 * count + 4 * (seriesEnd + SENSE_SIZE * senses)
  ) {
    throw new Error("a chunk is not of the size that its elements call for");
  }
  const collisions = new Float64Array(bytes.buffer, 0, count);
  const numbers = new Int32Array(bytes.buffer, 8 * count);
  const series = numbers.subarray(castSize, seriesEnd);
  for (let start = 0; start < series.length; start += count) {
    for (let pass = 0; pass < 2; pass++)
      for (let at = start + 1; at < start + count; at++) series[at] += series[at - 1];
  }
  const [identities, looks] = [numbers.subarray(0, elements), numbers.subarray(elements, 2 * elements)];
  const cast = new Cast(identities, looks, numbers.subarray(2 * elements, castSize));
  const sensed = Array.from(collisions, () => []);
  for (let at = seriesEnd; at < numbers.length; at += SENSE_SIZE) {
    const [frame, identity, mark, ...ends] = numbers.subarray(at, at + SENSE_SIZE);
    sensed[frame]?.push({ identity, mark, ends: ends.map((value) => value * units[0]) });
  }
  return Array.from(collisions, (total, offset) => ({
    cast,
    collisions: total,
    senses: sensed[offset],
    value: (column, index) => series[(column * elements + index) * count + offset] * units[column],
  }));
}

class Cast {
  #indices = null;

  constructor(identities, looks, walls) {
    Object.assign(this, { identities, looks, walls });
  }

  /** An element's index, or undefined if it is not here. It is most often `likely`. */
  indexOf(identity, likely) {
    if (this.identities[likely] === identity) return likely;
    this.#indices ??= new Map(Array.from(this.identities, (each, index) => [each, index]));
    return this.#indices.get(identity);
  }
}

export function poseIn(frame, index) {
  const { value } = frame;
  return { x: value(0, index), y: value(1, index), heading: value(2, index), vx: value(3, index), vy: value(4, index) };
}

/** Where a path turned between two poses `seconds` apart, so that slow motion and trails do not cut a bounce short. */
export function corner(from, to, seconds) {
  const [changeX, changeY] = [(from.vx - to.vx) * seconds, (from.vy - to.vy) * seconds];
  const [restX, restY] = [to.x - from.x - to.vx * seconds, to.y - from.y - to.vy * seconds];
  const squared = changeX ** 2 + changeY ** 2;
  const share = (restX * changeX + restY * changeY) / squared;
  // After several bounces in one frame, no single corner fits.
  if (!(share > 0 && share < 1) || Math.abs(restX * changeY - restY * changeX) > 0.1 * squared) return null;
  return { x: from.x + from.vx * seconds * share, y: from.y + from.vy * seconds * share, share };
}

export function poseAt({ frame, next, fraction }, index, seconds) {
  const from = poseIn(frame, index);
  const later = fraction ? next.cast.indexOf(frame.cast.identities[index], index) : undefined;
  if (later === undefined) return from;
  const to = poseIn(next, later);
  const heading = from.heading + (((to.heading - from.heading + 540) % 360) - 180) * fraction;
  const bend = corner(from, to, seconds);
  let [start, end, share] = [from, to, fraction];
  if (bend && fraction < bend.share) [end, share] = [bend, fraction / bend.share];
  else if (bend) [start, share] = [bend, (fraction - bend.share) / (1 - bend.share)];
  return { ...from, x: start.x + (end.x - start.x) * share, y: start.y + (end.y - start.y) * share, heading };
}
