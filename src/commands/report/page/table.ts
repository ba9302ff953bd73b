import { compareText } from '../../../base/text.ts';
import { currentAddress, link } from './address.ts';
import { element, fill, paragraph, partOf, type Child } from './dom.ts';

const PAGE_ROWS = 100;

export interface Column<Row> {
  readonly title: string;
  readonly cell: (row: Row) => Child;
  /** Its name in the address, and what it sorts by. */
  readonly sort?: { readonly key: string; readonly by: (row: Row) => string };
}

/** A long table starts with one page of rows. Printing shows them all. */
export function table<Row>(
  rows: readonly Row[],
  columns: readonly Column<Row>[],
  whenEmpty: string,
): HTMLElement {
  if (rows.length === 0) return paragraph('empty', whenEmpty);
  const sorted = inOrder(rows, columns);
  const body = element('tbody');
  const status = element('span');
  const more = element('button', { type: 'button', class: 'show-more' }, 'Show more');
  const all = element('button', { type: 'button', class: 'show-all' }, 'Show all');
  const footer = paragraph('more', status, more, all);

  const toCell = (row: Row, { title, cell }: Column<Row>): HTMLElement =>
    element('td', { 'data-title': title }, element('div', {}, cell(row)));
  const toRow = (row: Row): HTMLElement => element('tr', {}, ...columns.map((column) => toCell(row, column)));
  const show = (amount: number): HTMLElement | undefined => {
    const shown = body.rows.length;
    const added = sorted.slice(shown, shown + amount).map(toRow);
    fill(body, {}, added);
    const isWhole = body.rows.length === rows.length;
    status.textContent = partOf(body.rows.length, rows.length, 'row');
    more.hidden = all.hidden = isWhole;
    return added[0];
  };
  // Printing and Back click them too, and must not move the focus.
  const onClick = (amount: number) => (event: Event) => {
    const first = show(amount);
    if (event.isTrusted) first?.querySelector('a')?.focus();
  };
  more.onclick = onClick(PAGE_ROWS);
  all.onclick = onClick(Infinity);

  const head = element('thead', {}, element('tr', {}, columns.map(headerOf)));
  const whole = element('div', { class: 'list' }, element('table', { class: 'rows' }, head, body), footer);
  show(PAGE_ROWS);
  return whole;
}

function inOrder<Row>(rows: readonly Row[], columns: readonly Column<Row>[]): readonly Row[] {
  const { sort: wanted = '' } = currentAddress();
  const by = columns.find(({ sort }) => sort?.key === wanted.replace(/^-/, ''))?.sort?.by;
  if (!by) return rows;
  const sign = wanted.startsWith('-') ? -1 : 1;
  return rows.toSorted((left, right) => sign * compareText(by(left), by(right)));
}

function headerOf<Row>({ title, sort }: Column<Row>): HTMLElement {
  if (!sort) return element('th', { scope: 'col' }, title);
  const address = currentAddress();
  const isAscending = address.sort === sort.key;
  const order = isAscending ? 'ascending' : address.sort === `-${sort.key}` && 'descending';
  const toggled = { ...address, sort: isAscending ? `-${sort.key}` : sort.key };
  return element(
    'th',
    { scope: 'col', 'aria-sort': order },
    link(toggled, title, { id: `sort-${sort.key}` }),
  );
}
