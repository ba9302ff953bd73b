// The picture of one service, with its callers on one side and its callees on the other.
import { groupBy, unique } from '../../../base/collections.ts';
import type { GrantData, ServiceData } from '../data.ts';
import { link } from './address.ts';
import { aside, element, svg } from './dom.ts';
import { givesAccess, serviceAt, type Between } from './model.ts';

const MAX_BOXES = 10;

interface Box {
  readonly content: HTMLElement;
  readonly tone: string;
}

export function neighbours(
  service: ServiceData,
  inbound: readonly GrantData[],
  outbound: readonly GrantData[],
): HTMLElement {
  const [callers, callees] = [boxesOf(inbound, 'from'), boxesOf(outbound, 'to')];
  const column = (boxes: readonly Box[], whenEmpty: string): HTMLElement =>
    element(
      'div',
      { class: 'side' },
      boxes.length === 0 ? aside(whenEmpty) : boxes.map((box) => box.content),
    );
  return element(
    'figure',
    { class: 'neighbours', 'aria-label': `Callers and callees of ${service.id}` },
    element('div', { class: 'half from' }, column(callers, 'No callers'), wires(callers, 'from')),
    element('div', { class: 'box centre' }, element('b', {}, service.name), aside(placeOf(service))),
    element('div', { class: 'half to' }, wires(callees, 'to'), column(callees, 'No callees')),
  );
}

function placeOf({ team, product, stage }: ServiceData): string {
  return `${team}/${product}/${stage}`;
}

function boxesOf(grants: readonly GrantData[], side: keyof Between): Box[] {
  const peers = [...groupBy(grants, (grant) => serviceAt(grant[side]))]
    .flatMap(([peer, between]) => (peer ? [{ peer, active: between.filter(givesAccess) }] : []))
    .sort((left, right) => Number(left.active.length === 0) - Number(right.active.length === 0));
  const shown = peers.length > MAX_BOXES ? peers.slice(0, MAX_BOXES - 1) : peers;
  const boxes = shown.map(({ peer, active }) => toBox(peer, active));
  const rest = peers.slice(shown.length);
  if (rest.length === 0) return boxes;
  const tone = rest.some(({ active }) => active.length > 0) ? '' : 'bad';
  const note = aside(`and ${rest.length} more, in the table below`);
  return [...boxes, { content: element('div', { class: `box ${tone}` }, note), tone }];
}

/** The state is in words too, for whoever cannot tell the colours apart. */
function toBox(peer: ServiceData, active: readonly GrantData[]): Box {
  let [terms, tone] = [unique(active.map(({ ports }) => ports ?? 'references')).join(', '), ''];
  if (active.length === 0) [terms, tone] = ['no access', 'bad'];
  else if (active.every(({ status }) => status === 'expiring'))
    [terms, tone] = [`${terms}, expires soon`, 'warning'];
  const title = element('div', {}, element('b', {}, peer.name), ' ', element('small', {}, terms));
  const attributes = { class: `box ${tone}`, title: `${peer.id}: ${terms}` };
  const content = link({ view: 'services', service: peer.id }, [title, aside(placeOf(peer))], attributes);
  return { content, tone };
}

/** One unit of height is one box, so the curves meet the boxes at any size. */
function wires(boxes: readonly Box[], side: keyof Between): HTMLElement {
  const middle = boxes.length / 2;
  const paths = boxes.map(({ tone }, index) => {
    const [start, end] = side === 'from' ? [index + 0.5, middle] : [middle, index + 0.5];
    return svg('path', { class: tone, d: `M0 ${start} C0.5 ${start} 0.5 ${end} 1 ${end}` });
  });
  return element(
    'div',
    { class: `wires ${side}`, 'aria-hidden': 'true' },
    boxes.length > 0 && svg('svg', { viewBox: `0 0 1 ${boxes.length}`, preserveAspectRatio: 'none' }, paths),
  );
}
