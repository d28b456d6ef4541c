// Draws relations as labelled arrows above the lines of a sheet. One that changes line runs out to the margins.

import { spaced } from "./dom.js";

const LEVEL = 15; // pixels between arrows that share a line
const LETTER = 6.2; // a label's width for each letter

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** Where an arrow meets a concept: on the top of its first line. */
function anchor(mark, origin) {
  const box = mark.getClientRects()[0];
  return { x: box.left - origin.left + Math.min(box.width / 2, 48), y: Math.round(box.top - origin.top), mark };
}

/** The level stretches of one arrow. Each end that has no anchor is at a margin. */
function stretches(sheet, relation, origin) {
  const [head, tail] = [relation.head, relation.tail].map((number) => anchor(sheet.marks[number][0], origin));
  if (Math.abs(head.y - tail.y) < 4)
    return [{ relation, line: head, from: head.x, to: tail.x, rises: true, lands: true }];
  const [out, back] = head.y < tail.y ? [origin.width, 0] : [0, origin.width];
  return [
    { relation, line: head, from: head.x, to: out, rises: true },
    { relation, line: tail, from: back, to: tail.x, lands: true },
  ];
}

/** Short stretches lie lowest, and none shares a level with one that it would touch. */
function layOut(sheet, relations) {
  const origin = sheet.element.getBoundingClientRect();
  const all = relations.flatMap((relation) => stretches(sheet, relation, origin));
  const placed = new Map();
  for (const stretch of all.toSorted((a, b) => Math.abs(a.to - a.from) - Math.abs(b.to - b.from))) {
    const half = (stretch.relation.label.length * LETTER) / 2 + 4;
    stretch.middle = Math.min(Math.max((stretch.from + stretch.to) / 2, half - 16), origin.width - half + 16);
    stretch.left = Math.min(stretch.from, stretch.to, stretch.middle - half);
    stretch.right = Math.max(stretch.from, stretch.to, stretch.middle + half);
    const neighbours = placed.get(stretch.line.y) ?? [];
    const touching = neighbours.filter((other) => other.left <= stretch.right && stretch.left <= other.right);
    stretch.level = 1 + Math.max(0, ...touching.map((other) => other.level));
    placed.set(stretch.line.y, [...neighbours, stretch]);
  }
  return all;
}

function arrow({ relation, line, from, to, rises, lands, level, middle }, onChoose) {
  const [y, bend] = [line.y - level * LEVEL, Math.sign(to - from) * Math.min(6, Math.abs(to - from) / 2)];
  const start = rises ? `M${from},${line.y} V${y + 6} q0,-6 ${bend},-6` : `M${from},${y}`;
  const end = lands ? `H${to - bend} q${bend},0 ${bend},6 V${line.y - 1} m-3,-5 l3,5 l3,-5` : `H${to}`;
  const label = svg("text", { x: middle, y: y + 3.5 }, spaced(relation.label));
  const group = svg("g", { "data-relation": relation.label }, svg("path", { d: `${start} ${end}` }), label);
  label.addEventListener("click", () => onChoose(relation));
  return group;
}

export function drawArrows(sheet, relations, onChoose) {
  const drawable = relations.filter(({ head, tail }) => sheet.marks[head].length && sheet.marks[tail].length);
  // Lines wrap the same at any spacing, so a first pass says how much room each paragraph needs.
  const levels = new Map();
  for (const { line, level } of layOut(sheet, drawable)) {
    levels.set(line.mark.parentElement, Math.max(levels.get(line.mark.parentElement) ?? 0, level));
  }
  for (const [paragraph, level] of levels) paragraph.style.setProperty("--room", `${level * LEVEL + 4}px`);
  sheet.element.append(
    svg("svg", { class: "arrows" }, ...layOut(sheet, drawable).map((stretch) => arrow(stretch, onChoose))),
  );
}
